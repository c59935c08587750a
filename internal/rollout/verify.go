package rollout

import (
	"context"
	"fmt"
	"slices"
)

// waitForControlPlanes does not wait for them to be Ready, which can take the manifests.
func (r *run) waitForControlPlanes(ctx context.Context) error {
	// The endpoint that counts from here on is the one in the new kubeconfig.
	if err := r.connectKubernetes(); err != nil {
		return err
	}
	return r.waitFor(ctx, filter(r.nodes, (*node).isControlPlane), r.problemButReady)
}

// waitUntilHealthy checks what the provider's own health check would, without blocking a plan.
func (r *run) waitUntilHealthy(ctx context.Context) error {
	err := r.waitFor(ctx, r.nodes, r.problem)
	if err == nil && r.created {
		return r.release(ctx, r.nodes)
	}
	return err
}

func (r *run) waitFor(ctx context.Context, nodes []*node, problem func(*node) string) error {
	nodes = filter(nodes, func(n *node) bool { return n.want != nil && r.isSelected(n) })
	if !r.applied && !slices.ContainsFunc(nodes, func(n *node) bool { return problem(n) != "" }) {
		return nil // what was observed still holds
	}
	if left := r.watch(ctx, nodes, nodes, r.Timeout, problem); left != "" {
		return fmt.Errorf("everything is applied, but after %s the cluster is not healthy:%s%s Run apply again to wait longer, or with --replace for a node that is beyond help", r.Timeout, left, lookAtIt)
	}
	return nil
}

// verify looks once more, as the next plan would. Proxmox can hold back a change that the provider
// takes for live, and a node may have booted an image of the user's own.
func (r *run) verify(ctx context.Context) (err error) {
	if !r.applied || len(r.deferred) > 0 {
		return nil
	}
	if err := r.observe(ctx); err != nil {
		return err
	}
	if r.plan = r.rest; r.plan != nil && r.plan.Empty {
		err = r.describe(ctx)
	} else {
		err = r.planAll(ctx)
	}
	if err == nil && (len(r.report.Nodes) > 0 || !r.plan.Empty) {
		r.ui.Warnf("This is left for another apply:\n\n%s", r.report.Table())
	}
	return err
}
