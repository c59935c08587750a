package rollout

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/diag"
)

// vacate cordons nodes, and drains those whose pods would suffer. If one cannot be drained, all are
// given back: nothing else has happened to them, and the cluster may need the room.
func (r *run) vacate(ctx context.Context, nodes []*node) error {
	if r.kubeErr != nil { // the gate lets only nodes that are down get here
		return nil
	}
	nodes = filter(nodes, func(n *node) bool { return n.object != nil })
	fresh := filter(nodes, func(n *node) bool { return !n.isHeld() })
	// All are cordoned first, or pods would move from one to the next.
	err := together(nodes, func(n *node) error {
		if err := r.kube().Cordon(ctx, n.name); err != nil {
			return fmt.Errorf("cannot cordon %s: %w", n.name, err)
		}
		n.object.Held = true
		return nil
	})
	if err == nil {
		err = together(nodes, func(n *node) error { return r.drain(ctx, n) })
	}
	if err != nil {
		cleanUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		return errors.Join(err, r.uncordon(cleanUp, fresh))
	}
	return nil
}

func (r *run) drain(ctx context.Context, n *node) error {
	if n.detaches {
		r.askHost(ctx, n) // now that no pod can come
	}
	if n.object.Lost || !n.running && n.hostErr == nil || n.fate == kept && !n.restarts() && len(r.volumes(n)) == 0 {
		return nil
	}
	r.ui.Step(n.name, "draining")
	limit := r.cluster.Rollout.DrainTimeout.Val
	if err := r.kube().Drain(ctx, n.name, limit.Duration); err != nil {
		return fmt.Errorf("stopped, since %s cannot be drained, and nothing is forced:\n\n  %s\n\nLet these pods go, or raise drain_timeout (%s), and run the command again",
			n.name, strings.ReplaceAll(err.Error(), "\n", "\n  "), limit)
	}
	return r.awaitVolumes(ctx, n, limit.Duration)
}

// awaitVolumes makes sure that a change of disks pulls out no volume. The driver detaches them
// some time after their pods have gone.
func (r *run) awaitVolumes(ctx context.Context, n *node, limit time.Duration) error {
	if !n.detaches || poll(ctx, limit, func() bool { r.askHost(ctx, n); return n.hostErr == nil && len(r.volumes(n)) == 0 }) {
		return nil
	}
	if n.hostErr != nil {
		return fmt.Errorf("cannot ask the host of %s for its volumes: %w", n.name, n.hostErr)
	}
	return fmt.Errorf(`stopped, since %s is drained and still has a volume at %s, which this change would detach. Look at "kubectl get volumeattachments" and at DaemonSets with volumes, or detach it in Proxmox if it is your own. Then run apply again`,
		n.name, diag.Join(r.volumes(n), "and"))
}

func (r *run) uncordon(ctx context.Context, nodes []*node) error {
	return together(filter(nodes, (*node).isHeld), func(n *node) error {
		if err := r.kube().Release(ctx, n.name); err != nil {
			return fmt.Errorf(`cannot uncordon %s, which the next apply will do: %w`, n.name, err)
		}
		n.object.Held = false
		return nil
	})
}

// release ends the step of nodes that are healthy.
func (r *run) release(ctx context.Context, nodes []*node) error {
	if err := r.uncordon(ctx, nodes); err != nil {
		return err
	}
	for _, n := range nodes {
		r.ui.Step(n.name, "healthy")
	}
	return nil
}
