package rollout

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// isMending holds for a job that can only help: the node is down already, or its new config may be
// what brings its API server back. To wait for a healthy cluster first would be to wait for ever.
func (r *run) isMending(ctx context.Context, n *node) bool {
	if n.fate == added && !n.configured && n.guest == nil {
		return false
	}
	return r.isDown(n) || r.kubeErr != nil && n.isControlPlane() && n.isLive() && !talosapi.Listening(ctx, n.apiServer())
}

// gate waits until the cluster can do without the nodes of a step.
func (r *run) gate(ctx context.Context, step []*node) error {
	// Nothing is expected of the nodes that are still to be built, or are down and about to go.
	others := filter(r.nodes, func(n *node) bool {
		return !slices.Contains(step, n) && (n.fate == kept || !r.isDown(n)) && (n.guest != nil || n.configured)
	})
	first, problem := step[0], r.problem
	mending := !slices.ContainsFunc(step, func(n *node) bool { return !r.isMending(ctx, n) })
	switch {
	case mending && (!first.isControlPlane() || first.isLive() || first.fate == added):
		return nil
	case mending:
		others = filter(others, (*node).isControlPlane)
		problem = func(n *node) string {
			if etcd := n.status.Etcd(); etcd.Healthy || etcd.State == talosapi.Running && first.status.Etcd().State != talosapi.Running {
				return ""
			}
			return r.problem(n)
		}
	case first.fate == added: // a worker that is down is no reason not to add one
		others = filter(others, (*node).isControlPlane)
	}
	// Kubernetes tells of the workers, but some 40 seconds late.
	each(others, func(n *node) {
		if !n.isControlPlane() && !talosapi.Listening(ctx, netip.AddrPortFrom(n.address, constants.ApidPort)) {
			n.status = talosapi.Status{}
		}
	})
	stopped := "stopped before " + change.Abridge(names(step))
	if left := r.watch(ctx, others, filter(others, (*node).isControlPlane), r.nodeTimeout(), problem); left != "" {
		return fmt.Errorf("%s, since after %s (node_timeout) the rest of the cluster is not healthy:%s%s Mend it, as with \"talosgen reboot NODE\" or \"talosgen apply --only NODE\", and run the command again. For a node that is beyond help, add --replace NODE",
			stopped, r.cluster.Rollout.NodeTimeout.Val, left, lookAtIt)
	}
	for _, m := range r.members() {
		if !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.is(m) }) && !mending {
			return fmt.Errorf(`%s, since etcd counts %s for its quorum, which is no node of this cluster. Remove it with "talosctl etcd remove-member %x"`, stopped, m.Hostname, m.ID)
		}
	}
	if !first.isControlPlane() && slices.Contains(first.fields, endpointField) {
		if err := r.awaitEndpoint(ctx); err != nil {
			return fmt.Errorf("%s, which would lose the cluster: the new endpoint does not answer (%w). Mend its name, route or certificate, or undo the edit", stopped, err)
		}
	}
	// The step of a held node has begun, and the check may well fail until it is over.
	if mending || first.isHeld() {
		return nil
	}
	if err := r.check(ctx, step); err != nil {
		return fmt.Errorf("%s, since %w", stopped, err)
	}
	return nil
}
