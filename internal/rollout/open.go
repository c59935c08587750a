package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// open takes the module's folder, writes the module, and readies tofu.
func (r *run) open(ctx context.Context) (err error) {
	binary, err := tofu.Find(ctx, r.Binary)
	if err != nil {
		return err
	}
	if r.cluster.State.Encrypt.Val {
		if err := tofu.CheckEncryption(binary); err != nil {
			return err
		}
	}
	for _, name := range r.project.Configs.Addons.Variables() {
		value := doctor.SecretValue(name)
		if value == "" && r.needsValues {
			return fmt.Errorf("a secret takes its value from %s, which is not set: export it", name)
		}
		if err := os.Setenv("TF_VAR_"+addon.ModuleVariable(name), value); err != nil {
			return err
		}
	}
	dir := r.project.Module
	if r.folder, err = holdFolder(dir); err != nil {
		return err
	}
	edits, err := r.project.Edits(r.files)
	if err != nil {
		return err
	}
	for len(edits) > 0 && edits[0].Precious {
		r.lock, edits = append(r.lock, edits[0]), edits[1:]
	}
	if err := r.folder.Apply(edits); err != nil {
		return fmt.Errorf("cannot write the module: %w", err)
	}
	// A module that is all new stays: its .gitignore has to cover what tofu leaves beside it.
	if len(edits) < len(r.files) || slices.ContainsFunc(edits, func(e render.Edit) bool { return e.Old != nil }) {
		r.undo = render.Undo(edits)
	}
	if r.module, err = openModule(dir, binary, r.BackendConfig); err != nil {
		return err
	}
	r.module.StopOrphans()
	if err := r.restoreEmptyState(); err != nil {
		return err
	}
	if !r.module.NeedsInit() {
		return nil
	}
	r.ui.Notef("Initialising %s with %s.", dir, binary)
	return r.module.Init(ctx)
}

// holdFolder keeps other runs away from a module.
func holdFolder(dir string) (*render.Folder, error) {
	folder, err := render.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", dir, err)
	}
	return folder, nil
}

func openModule(dir string, binary tofu.Binary, backendConfig []string) (*tofu.Module, error) {
	_, err := os.Stat(filepath.Join(dir, render.EncryptionFile))
	return tofu.Open(dir, tofu.Options{Binary: binary, Work: filepath.Join(dir, render.WorkDir), BackendConfig: backendConfig, Encrypted: err == nil})
}

// keepFiles makes the new module and lock the project's.
func (r *run) keepFiles(context.Context) error {
	r.undo = nil
	return r.folder.Apply(r.lock)
}

// close takes back a module that was not approved, so that a plain tofu cannot apply it.
func (r *run) close() error {
	if r.folder == nil {
		return nil
	}
	if r.module != nil {
		r.module.Close()
	}
	return errors.Join(r.folder.Apply(r.undo), r.folder.Close())
}
