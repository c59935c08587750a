package rollout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"filippo.io/age"
	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/archive"
	"github.com/talosgen/talosgen/internal/origin"
	"github.com/talosgen/talosgen/internal/project"
)

// Backup gives one archive of the state, the cluster's secrets, the lock and, if withEtcd, a snapshot.
// It is encrypted for the recipients, or without any with the passphrase of an encrypted state.
func Backup(ctx context.Context, p *project.Project, opts Options, ui UI, recipients []age.Recipient, withEtcd bool) (content []byte, encrypted bool, err error) {
	r := newRun(p, nil, opts, ui)
	if err := r.openToRead(ctx); err != nil {
		return nil, false, err
	}
	var snapshot []byte
	if withEtcd {
		// The state knows where the control planes are, so Proxmox is not needed.
		if err := r.survey(ctx); err != nil {
			return nil, false, err
		}
		if snapshot, err = r.snapshot(ctx); err != nil {
			return nil, false, fmt.Errorf("%w; --skip-etcd backs up the rest", err)
		}
	}
	if content, err = r.pack(snapshot); err != nil {
		return nil, false, err
	}
	if len(recipients) == 0 && r.module.Encrypted {
		content, err = sealed(content)
	} else {
		content, err = archive.Encrypt(content, recipients...)
	}
	return content, len(recipients) > 0 || r.module.Encrypted, err
}

func (r *run) snapshot(ctx context.Context) ([]byte, error) {
	source := r.member(nil)
	if source == nil {
		return nil, errors.New("cannot take a snapshot of etcd, since no control plane has a healthy one")
	}
	snapshot, err := r.talos(source).Snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot of etcd on %s: %w", source.name, err)
	}
	return snapshot, nil
}

// pack archives the state as it was last read.
func (r *run) pack(snapshot []byte) (_ []byte, err error) {
	a := archive.Archive{Header: archive.Header{Cluster: r.cluster.Name, Made: time.Now().UTC().Truncate(time.Second)}, State: r.state.Plain, Etcd: snapshot}
	if a.Lock, err = os.ReadFile(r.project.Lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	bundle := r.records.secrets.Bundle()
	if err := origin.Check(bundle); err != nil {
		return nil, fmt.Errorf("cannot back up the state: %w", err)
	}
	if a.Secrets, err = yaml.Marshal(bundle); err != nil {
		return nil, err
	}
	return a.Pack()
}

// snapshotOnce keeps an archive from before the first step that takes a node down or changes Kubernetes.
func (r *run) snapshotOnce(ctx context.Context, step []*node) error {
	harmless := func(n *node) bool { return n.isQuiet() || n.fate == added && !n.isControlPlane() }
	if r.snapshotted || r.member(nil) == nil || !slices.ContainsFunc(step, func(n *node) bool { return !harmless(n) }) {
		return nil
	}
	snapshot, err := r.snapshot(ctx)
	if err != nil {
		return fmt.Errorf("stopped before %s: %w. Run the command again", step[0].name, err)
	}
	content, err := r.pack(snapshot)
	if err != nil {
		return err
	}
	path, err := r.keep(archives, "", content, r.module.Encrypted)
	if r.snapshotted = true; err == nil {
		r.ui.Notef("A backup with a snapshot of etcd is at %s.", path)
	}
	return err
}
