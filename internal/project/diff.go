package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// ErrInvalidBase means that the earlier spec is the one with errors.
var ErrInvalidBase = errors.New("the base revision's spec has the errors above, so there is nothing to compare with: choose another with --base")

// Diff compares the project as read gives it with an earlier state, which may lack the spec.
// When both can be loaded it gives a report, even of a change that diags says cannot work.
func Diff(paths Paths, earlier, read spec.ReadFunc, diags *diag.List) (*Project, *change.Report, error) {
	var before change.Side
	baseDiags := diag.List{Lenient: true}
	lock, baseLocked := filepath.Base(paths.Lock), false
	base, baseErr := Load(paths, func(name string) ([]byte, error) {
		data, err := earlier(name)
		baseLocked = baseLocked || name == lock && err == nil
		return data, err
	}, &baseDiags)
	if baseErr == nil {
		before = change.Side{Cluster: base.Cluster, Configs: base.Configs}
	}
	p, err := Load(paths, func(name string) ([]byte, error) {
		data, err := read(name)
		// Where no lock was ever kept, judge the edit as if one had been.
		if name == lock && errors.Is(err, fs.ErrNotExist) && baseErr == nil && !baseLocked {
			return base.Cluster.Lock(), nil
		}
		return data, err
	}, diags)
	switch {
	case err != nil:
		return nil, nil, err
	case errors.Is(baseErr, ErrInvalid):
		*diags = baseDiags
		return nil, nil, ErrInvalidBase
	case baseErr != nil && !errors.Is(baseErr, ErrNoSpec):
		return nil, nil, fmt.Errorf("in the base revision: %w", baseErr)
	}
	report, err := change.Compare(before, change.Side{Cluster: p.Cluster, Configs: p.Configs}, diags)
	return p, report, err
}

// Nearest finds the default spec in the current folder or one above it, within a git repository.
func Nearest() string {
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, DefaultSpec)); err == nil {
			return filepath.Join(dir, DefaultSpec)
		}
		abs, absErr := filepath.Abs(dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || absErr != nil || abs == filepath.Dir(abs) {
			return DefaultSpec
		}
	}
}
