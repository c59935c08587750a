package rollout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"filippo.io/age"

	"github.com/talosgen/talosgen/internal/archive"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// Source is the backup to restore: an archive or a copy of the state. An empty Path means the latest copy.
type Source struct {
	Path       string
	Identities []age.Identity
}

// Restore brings back a lost state and lock and, with etcd, a lost control plane.
func Restore(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI, from Source, etcd bool) (err error) {
	r := newRun(p, files, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	r.needsValues = etcd
	backup, err := r.readBackup(&from, etcd)
	if err != nil {
		return err
	}
	if err := r.restoreLock(backup); err != nil {
		return err
	}
	if err := r.open(ctx); err != nil {
		return err
	}
	restored, err := r.restoreState(ctx, backup)
	switch {
	case err != nil:
		return fmt.Errorf("cannot restore %s: %w", from.Path, err)
	case restored:
		ui.Show(fmt.Sprintf("Restored the state of %s from %s.\n", r.cluster.Name, from.Path))
	case !etcd:
		return errors.New("the state is not lost, so it was left as it is. To go back to the backup's, move it aside first; to restore the cluster's data, add --etcd")
	}
	if !etcd {
		ui.Show("\"talosgen plan\" shows what has changed since.\n")
		return nil
	}
	return r.do(ctx, (*run).observe, (*run).checkNames, (*run).checkOwnership, (*run).findUnrecorded, (*run).planAll,
		func(r *run, ctx context.Context) error { return r.recoverEtcd(ctx, backup) })
}

func (r *run) readBackup(from *Source, etcd bool) (*archive.Archive, error) {
	if copies := r.backups(stateCopies); from.Path == "" && etcd {
		return nil, fmt.Errorf("name the backup. %s", r.recoveryAdvice())
	} else if from.Path == "" && len(copies) == 0 {
		return nil, fmt.Errorf("this folder has no backup on this machine. %s", r.restoreAdvice())
	} else if from.Path == "" {
		from.Path = copies[len(copies)-1]
	}
	data, err := os.ReadFile(from.Path)
	if err != nil {
		return nil, err
	}
	if passphrase, err := age.NewScryptIdentity(os.Getenv(tofu.PassphraseVariable)); err == nil {
		from.Identities = append(from.Identities, passphrase)
	}
	var backup *archive.Archive
	if data, err = archive.Decrypt(data, from.Identities...); errors.Is(err, archive.ErrLocked) {
		err = fmt.Errorf("%w: name your age key with --identity, or set %s", err, tofu.PassphraseVariable)
	} else if err == nil {
		backup, err = archive.Unpack(data)
	}
	if errors.Is(err, archive.ErrNotArchive) && bytes.HasPrefix(bytes.TrimSpace(spec.PlainText(data)), []byte("{")) {
		backup, err = &archive.Archive{State: spec.PlainText(data)}, nil
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", from.Path, err)
	case backup.Cluster != "" && backup.Cluster != r.cluster.Name:
		return nil, fmt.Errorf("%s is a backup of %s, and this spec is of %s: check the file and -f", from.Path, backup.Cluster, r.cluster.Name)
	case etcd && len(backup.Etcd) == 0:
		return nil, fmt.Errorf("%s has no snapshot of etcd. %s", from.Path, r.recoveryAdvice())
	}
	return backup, nil
}

// restoreLock puts a missing lock back, and renders again with it.
func (r *run) restoreLock(backup *archive.Archive) (err error) {
	paths := r.project.Paths
	if _, err := os.Stat(paths.Lock); !errors.Is(err, fs.ErrNotExist) || len(backup.Lock) == 0 {
		return nil
	}
	if err := render.WriteFile(paths.Lock, backup.Lock); err != nil {
		return err
	}
	r.ui.Show(fmt.Sprintf("Restored %s.\n", paths.Lock))
	if r.project, r.files, err = project.Render(paths, paths.Disk, new(diag.List)); err != nil {
		return errors.New(`the spec does not fit that lock: run "talosgen validate", and then this again`)
	}
	r.cluster = r.project.Cluster
	return nil
}

// restoreState never writes over a state that has a cluster's keys.
func (r *run) restoreState(ctx context.Context, backup *archive.Archive) (restored bool, err error) {
	saved, err := tofu.ParseState(backup.State)
	if err != nil {
		return false, fmt.Errorf("its state %w", tofu.ErrDamagedState)
	}
	theirs, err := readRecords(saved)
	local, stillSealed := r.module.LocalState(), saved.EncryptedData != ""
	switch {
	case err != nil:
		return false, err
	case stillSealed && (local == "" || !r.module.Encrypted):
		return false, errors.New("it is a copy of an encrypted local state, so the spec's state block must have encrypt = true and no backend")
	case !stillSealed && !theirs.hasSecrets():
		return false, errors.New("it has no cluster's keys: name an earlier backup")
	case !stillSealed && backup.Cluster == "" && !r.isOwnState(theirs):
		return false, fmt.Errorf("it is not a state of %s: check the file and -f", r.cluster.Name)
	}
	if err := r.readState(ctx); errors.Is(err, tofu.ErrDamagedState) {
		aside := local + time.Now().UTC().Format(".20060102-150405.damaged")
		if err := os.Rename(local, aside); err != nil {
			return false, err
		}
		r.ui.Notef("The damaged state is kept as %s.", aside)
	} else if err != nil {
		return false, err
	} else if r.records.hasSecrets() {
		if !stillSealed && !bytes.Equal(theirs.secrets.Machine.Certs.OS.Cert, r.records.secrets.Machine.Certs.OS.Cert) {
			return false, errors.New("it has other keys than the module's state, so one of them is of an earlier cluster. If that is the module's, move it aside")
		}
		return false, nil
	}
	if stillSealed {
		err = render.WritePrivate(local, backup.State)
	} else {
		err = r.module.Push(ctx, backup.State)
	}
	if err == nil {
		_, err = r.backUpAnew(ctx, "after-restore")
	}
	return true, err
}

// isOwnState goes by the state's VMs, if it has any yet. An adopted one has no tag at first.
func (r *run) isOwnState(state records) bool {
	for name, vm := range state.vms {
		if n := r.cluster.Node(name); slices.Contains(vm.Tags, r.cluster.Tag()) || n != nil && n.VMID == vm.ID {
			return true
		}
	}
	return len(state.vms) == 0
}
