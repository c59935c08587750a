package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/talosgen/talosgen/internal/tofu"
)

// openToRead is open and readState for a command that needs a cluster, and changes no file.
func (r *run) openToRead(ctx context.Context) (err error) {
	if r.module, err = openAsItIs(ctx, r.project.Module, r.Options); err != nil {
		return err
	}
	if err := r.readState(ctx); err != nil || r.records.hasSecrets() {
		return err
	}
	return fmt.Errorf(`the state of %s has no cluster. "talosgen apply" builds one. %s`, r.project.Module, r.restoreAdvice())
}

// hold keeps other runs away from a module that was opened to read.
func (r *run) hold(context.Context) (err error) {
	r.folder, err = holdFolder(r.project.Module)
	return err
}

// openAsItIs readies tofu to read the state of a module, which it neither writes nor holds.
func openAsItIs(ctx context.Context, dir string, opts Options) (*tofu.Module, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf(`there is no module at %s: check -o, or run "talosgen apply" for a new cluster and "talosgen restore" for a lost state`, dir)
	}
	binary, err := tofu.Find(ctx, opts.Binary)
	if err != nil {
		return nil, err
	}
	module, err := openModule(dir, binary, opts.BackendConfig)
	if err != nil || !module.NeedsInit() {
		return module, err
	}
	folder, err := holdFolder(dir)
	if err != nil {
		return nil, err
	}
	return module, errors.Join(module.Init(ctx), folder.Close())
}
