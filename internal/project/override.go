package project

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var overrideFile = regexp.MustCompile(`(^|_)override\.(tf|tofu)(\.json)?$`)

// hasOverride reports whether the module has a file by which tofu changes its resources.
func (p Paths) hasOverride() bool {
	entries, _ := os.ReadDir(filepath.FromSlash(p.Module)) // it may not exist yet
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return overrideFile.MatchString(e.Name()) })
}
