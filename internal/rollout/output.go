package rollout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/tofu"
)

// Output reads one of the module's outputs. It needs no valid spec, and no tofu for a plain state
// on disk, so that nobody is locked out of their cluster by a typing mistake.
func Output(ctx context.Context, paths project.Paths, opts Options, name string) (string, error) {
	state, err := tofu.ReadStateFile(filepath.Join(paths.Module, tofu.StateFile))
	if _, statErr := os.Stat(paths.Module); statErr == nil && (err != nil || state.Output(name) == "") {
		state, err = pullState(ctx, paths.Module, opts)
	}
	if err != nil {
		return "", err
	}
	if state.Output(name) == "" {
		return "", fmt.Errorf(`the state of %s has no %s: run "talosgen apply" first`, paths.Module, name)
	}
	return state.Output(name), nil
}

func pullState(ctx context.Context, dir string, opts Options) (*tofu.State, error) {
	module, err := openAsItIs(ctx, dir, opts)
	if err != nil {
		return nil, err
	}
	return module.State(ctx)
}
