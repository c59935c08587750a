package rollout

import (
	"cmp"
	"context"
	"fmt"

	"github.com/talosgen/talosgen/internal/talosapi"
)

func (r *run) shutDown(ctx context.Context, n *node) error {
	if err := r.order(ctx, n, "shutting down", r.talos(n).Shutdown); err != nil {
		return err
	}
	if !poll(ctx, r.nodeTimeout(), func() bool { r.askHost(ctx, n); return n.hostErr == nil && !n.running }) {
		return fmt.Errorf("%s has not powered off after %s (node_timeout): stop its VM in Proxmox, and run apply again", n.name, r.cluster.Rollout.NodeTimeout.Val)
	}
	return nil
}

// upgrade installs the wanted image, and makes sure that it is the one that boots.
func (r *run) upgrade(ctx context.Context, nodes []*node) error {
	nodes = filter(nodes, func(n *node) bool { return n.upgrade })
	if len(nodes) == 0 {
		return nil
	}
	pair := len(r.members()) == 2 && r.AllowDowntime
	if err := r.restart(ctx, nodes, func(n *node) error {
		return r.order(ctx, n, "upgrading to Talos "+tagOf(n.installer), func(ctx context.Context) error {
			return r.talos(n).Upgrade(ctx, n.installer, pair && n.isControlPlane())
		})
	}); err != nil {
		return err
	}
	for _, n := range nodes {
		if !imageOf(n.installer).isRunBy(n.status) {
			return fmt.Errorf("stopped before the next node, since %s came back with Talos %s from its old image: the new one did not install or boot. %s Then run apply again, or undo the edit", n.name, n.status.Version, lookAtIt)
		}
		// The new Talos has its own view of a config that is still to come.
		n.upgrade, n.reboot = false, n.configure && r.needsReboot(ctx, n)
	}
	return nil
}

func (r *run) reboot(ctx context.Context, nodes []*node) error {
	return r.restart(ctx, filter(nodes, func(n *node) bool { return n.reboot }), func(n *node) error {
		return r.order(ctx, n, "rebooting", r.talos(n).Reboot)
	})
}

// restart has nodes go down, and waits until they are healthy on another boot.
func (r *run) restart(ctx context.Context, nodes []*node, order func(*node) error) error {
	if len(nodes) == 0 {
		return nil
	}
	boots := map[*node]string{}
	for _, n := range nodes {
		boots[n] = n.status.BootID
	}
	if err := together(nodes, order); err != nil {
		return err
	}
	return r.comeBack(ctx, nodes, func(n *node) string {
		if n.status.BootID == boots[n] && n.isOurs() {
			return goingDown
		}
		return r.problem(n)
	})
}

// order tells a node to go down. The answer can be lost as it does.
func (r *run) order(ctx context.Context, n *node, doing string, call func(context.Context) error) error {
	r.ui.Step(n.name, doing)
	limited, cancel := context.WithTimeout(ctx, r.nodeTimeout())
	defer cancel()
	err := call(limited)
	if err == nil {
		return nil
	}
	if now := r.talos(n).Probe(ctx); now.Leaving || now.Mode == talosapi.Silent || cmp.Or(now.BootID, n.status.BootID) != n.status.BootID {
		return nil
	}
	return fmt.Errorf("stopped, since %s failed at %s: %w.\nIt stays cordoned. Run the command again when that is mended, or undo the edit and apply", n.name, doing, err)
}
