package rollout

import (
	"context"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/decide"
)

// Apply makes the cluster what the spec says, and waits until it is healthy. It tells what it has had to leave alone.
func Apply(ctx context.Context, r *Request) (absence decide.Absence, err error) {
	if err := r.prepare(ctx); err != nil {
		return absence, err
	}
	err = r.WithNewModule(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.Apply, (*change.Report).Text)
		if err != nil {
			return err
		}
		absence = proposal.Absence
		return d.CarryOut(ctx, decide.Apply, proposal, "Apply this?", "yes")
	})
	return absence, err
}

// Reboot restarts the nodes and pools that --only names, or all, as Apply would, and changes nothing else.
func Reboot(ctx context.Context, r *Request) error {
	return r.withModuleHeld(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.RebootNodes, (*change.Report).Table)
		if err != nil {
			return err
		}
		return d.CarryOut(ctx, decide.RebootNodes, proposal, "Reboot these, in turn?", "yes")
	})
}

// Rotate replaces a certificate authority.
func Rotate(ctx context.Context, r *Request) error {
	if err := r.Project.ReadSecrets(ctx); err != nil {
		return err
	}
	return r.WithNewModule(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.Rotate, (*change.Report).Table)
		if err != nil {
			return err
		}
		if err := d.CarryOut(ctx, decide.Rotate, proposal, "Every certificate of the old authority will be refused. Rotate it?", "yes"); err != nil {
			return err
		}
		d.Rotated()
		return nil
	})
}

// Destroy deletes the cluster's VMs and images, and keeps a backup of the state.
func Destroy(ctx context.Context, r *Request) error {
	layout := func(report *change.Report) string {
		if len(report.Nodes)+len(report.Other) == 0 {
			return ""
		}
		return report.Table()
	}
	return r.WithNewModule(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.Destroy, layout)
		if err != nil {
			return err
		}
		if !proposal.HasWork {
			d.Show("There is nothing to destroy.\n")
			return nil
		}
		if err := d.CarryOut(ctx, decide.Destroy, proposal, "This cannot be undone.", r.Project.Cluster.Name); err != nil {
			return err
		}
		d.Destroyed()
		return nil
	})
}

// Forget takes the nodes of a dead host out of etcd, Kubernetes and the state.
func Forget(ctx context.Context, r *Request) error {
	return r.WithNewModule(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.Forget, (*change.Report).Rowwise)
		if err != nil {
			return err
		}
		next := d.AfterForgetting(proposal)
		if err := d.CarryOut(ctx, decide.Forget, proposal, "Forget these?", "yes"); err != nil {
			return err
		}
		d.Show(next)
		return nil
	})
}
