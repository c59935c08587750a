package rollout

import (
	"context"
	"errors"
	"fmt"

	"filippo.io/age"

	"github.com/talosgen/talosgen/internal/archive"
	"github.com/talosgen/talosgen/internal/backups"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/report"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/tfmodule"
	"github.com/talosgen/talosgen/internal/workspace"
)

// look surveys the cluster for a command that only reads.
func (d *Driver) look(ctx context.Context, c decide.Command) error {
	proposal, err := d.Review(ctx, c)
	if err != nil {
		return err
	}
	return report.Refuse(d.Violations(proposal.Violations))
}

// Status asks Proxmox, the nodes and Kubernetes once, and gives each only seconds. It runs no plan
// and takes no lock, so it works during an apply and with a host down.
func Status(ctx context.Context, r *Request) (status *report.Status, err error) {
	err = r.withModuleAsItIs(ctx, func(d *Driver) error {
		d.Observer.Hurried = true
		if err := d.look(ctx, decide.Status); err != nil {
			return err
		}
		if d.Notes.Proxmox != nil {
			d.Warnf("The VMs' state is not known: %v.", d.Notes.Proxmox)
		}
		status = d.Status()
		return nil
	})
	return status, err
}

// Backup gives one archive of the state, the cluster's secrets, the lock and, if withEtcd, a snapshot.
// It is encrypted for the recipients, or without any with the passphrase of an encrypted state.
func Backup(ctx context.Context, r *Request, recipients []age.Recipient, withEtcd bool) (content []byte, encrypted bool, err error) {
	err = r.withModuleAsItIs(ctx, func(d *Driver) error {
		if content, err = d.archive(ctx, withEtcd); err != nil {
			return err
		}
		if encrypted = len(recipients) > 0 || d.Workspace.Module.Encrypted; encrypted && len(recipients) == 0 {
			content, err = backups.Seal(content)
		} else {
			content, err = archive.Encrypt(content, recipients...)
		}
		return err
	})
	return content, encrypted, err
}

func (d *Driver) archive(ctx context.Context, withEtcd bool) ([]byte, error) {
	if !withEtcd {
		if err := d.look(ctx, decide.ReadState); err != nil {
			return nil, err
		}
		return d.Workspace.Archive(ctx, nil)
	}
	if err := d.look(ctx, decide.Backup); err != nil {
		return nil, err
	}
	const skip = "--skip-etcd backs up the rest"
	source := decide.See(d.Snapshot).Serving()
	if source == nil {
		return nil, errors.New("cannot take a snapshot of etcd, since no control plane has a healthy one; " + skip)
	}
	etcd, err := d.Executor.Clients.Talos(source.Address).Snapshot(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot take a snapshot of etcd on %s: %w; %s", source.Name, err, skip)
	}
	return d.Workspace.Archive(ctx, etcd)
}

// RecordsWithOutput reads a state that has one of the module's outputs. It needs no valid spec. cluster is the name that the state
// must have, or "" if that is not known.
func RecordsWithOutput(ctx context.Context, paths project.Paths, opts workspace.Options, cluster, name string) (*tfmodule.Records, error) {
	records, err := workspace.RecordsWithOutput(ctx, cluster, paths.Module, opts, name)
	if err != nil {
		return nil, err
	}
	s := snapshot.New(snapshot.Spec{Name: cluster})
	if state := records.Reduce(s.Spec.VIP); cluster != "" && state.Cluster != "" {
		violations := report.NewPrinter(nil, paths, s).Violations(decide.StateIsThisClusters(&state, &s.Spec))
		if err := report.Refuse(violations); err != nil {
			return nil, err
		}
	}
	return records, nil
}
