// Package helm finds, installs and runs Helm, and reads the records that it keeps of releases.
package helm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/talosgen/talosgen/internal/tofu"
)

// Tested is the version that talosgen's tests run with. Any of the same major version will do.
const (
	Tested = "4.2.0"
	major  = "4"
)

// Helm is a program that is new enough.
type Helm struct{ Path, Version string }

func (h Helm) String() string { return fmt.Sprintf("Helm %s (%s)", h.Version, h.Path) }

// ErrMissing means that no Helm was named, and none that will do was found.
var ErrMissing = errors.New(`there is no Helm ` + major + ` on the PATH: run "talosgen install helm", or name one with --helm`)

func binaryName() string {
	if runtime.GOOS == "windows" {
		return "helm.exe"
	}
	return "helm"
}

// Find gives the binary at path or, without one, the first on the PATH or in the cache that will do.
func Find(ctx context.Context, path string) (Helm, error) {
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return Helm{}, fmt.Errorf("--helm does not name a program: %w", err)
		}
		return inspect(ctx, found)
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if cache, err := tofu.CacheDir(); err == nil {
		dirs = append(dirs, cache)
	}
	for _, dir := range dirs {
		if found, err := exec.LookPath(filepath.Join(dir, binaryName())); err == nil && filepath.IsAbs(found) {
			if h, err := inspect(ctx, found); err == nil {
				return h, nil
			}
		}
	}
	return Helm{}, ErrMissing
}

var versionLine = regexp.MustCompile(`^v((\d+)\.\d+\.\d+)`)

func inspect(ctx context.Context, path string) (Helm, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Helm{}, err
	}
	out, _ := Helm{Path: path}.run(ctx, call{args: []string{"version", "--short"}})
	switch m := versionLine.FindSubmatch(out); {
	case m == nil:
		return Helm{}, fmt.Errorf(`%s is not Helm: name another with --helm, or run "talosgen install helm"`, path)
	case string(m[2]) != major:
		return Helm{}, fmt.Errorf(`%s is Helm %s, and talosgen needs Helm %s: run "talosgen install helm"`, path, m[1], major)
	default:
		return Helm{path, string(m[1])}, nil
	}
}
