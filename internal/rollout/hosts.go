package rollout

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/spec"
)

// DrainHost makes a Proxmox host safe to reboot.
func DrainHost(ctx context.Context, r *Request) error {
	return r.maintain(ctx, decide.DrainHost, "Drain it?", nil)
}

// ReturnHost brings the nodes of a drained host back.
func ReturnHost(ctx context.Context, r *Request) error {
	return r.maintain(ctx, decide.ReturnHost, "Bring these back?", nil)
}

// RollHosts drains each host in turn, runs a command for it if there is one, reboots it, and returns it.
func RollHosts(ctx context.Context, r *Request, command []string) error {
	r.Choices.HasCommand = len(command) > 0
	return r.maintain(ctx, decide.RollHosts, "Go through these hosts, in turn?", command)
}

func (r *Request) maintain(ctx context.Context, c decide.Command, question string, command []string) error {
	return r.withModuleHeld(ctx, func(d *Driver) error {
		d.Executor.HostCommand = command
		proposal, err := d.Propose(ctx, c, (*change.Report).Rowwise)
		if err != nil {
			return err
		}
		if err := d.CarryOut(ctx, c, proposal, question, "yes"); err != nil {
			d.WarnOfDrainedHost()
			return err
		}
		d.Maintained(proposal)
		return nil
	})
}

// Stop powers the cluster off within the time limit, of which only a wait for the user's answer is no part.
// It does not hold the module's folder, since another run must not keep it from that.
func Stop(ctx context.Context, r *Request) error {
	began, limit := time.Now(), r.Choices.Timeout
	survey, cancel := context.WithTimeout(ctx, limit/2)
	defer cancel()
	err := r.withModuleAsItIs(survey, func(d *Driver) error {
		d.Observer.Hurried, d.Executor.Limit = true, limit/8
		proposal, err := d.Propose(survey, decide.StopCluster, (*change.Report).Rowwise)
		if err != nil {
			return err
		}
		d.loop.Options.Timeout = limit - time.Since(began)
		if err := d.CarryOut(ctx, decide.StopCluster, proposal, "Stop the whole cluster?", "yes"); err != nil {
			return err
		}
		d.Show(fmt.Sprintf("\n%s is off. \"talosgen start\" brings it back.\n", r.Project.Cluster.Name))
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("--timeout is over (%s), and not every node was seen to be off. Run the command again, with more time if there is any", spec.Duration{Duration: limit})
	}
	return err
}

// Start powers the cluster on, and waits until it is healthy.
func Start(ctx context.Context, r *Request) error {
	return r.withModuleHeld(ctx, func(d *Driver) error {
		proposal, err := d.Propose(ctx, decide.StartCluster, (*change.Report).Rowwise)
		if err != nil {
			return err
		}
		if err := d.CarryOut(ctx, decide.StartCluster, proposal, "Start the cluster?", "yes"); err != nil {
			return err
		}
		d.Started(proposal)
		return nil
	})
}
