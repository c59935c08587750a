package render

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// WriteFile replaces a file at one stroke, and so that it survives a power cut. A link stays a link.
func WriteFile(path string, content []byte) error { return replace(path, content, 0o644) }

// Rewrite is WriteFile for a file of the user's, whose mode stays.
func Rewrite(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return replace(path, content, info.Mode().Perm())
}

// WritePrivate is WriteFile for a file that only its owner may read.
func WritePrivate(path string, content []byte) error { return replace(path, content, 0o600) }

func replace(path string, content []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content, mode)
}
