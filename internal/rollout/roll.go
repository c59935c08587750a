package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/talosgen/talosgen/internal/talos"
)

// roll does the nodes' jobs in a running cluster: the control planes' singly, then the workers'.
func (r *run) roll(ctx context.Context) error {
	if !r.exists() {
		return nil
	}
	if err := r.do(ctx, (*run).prepare, (*run).importVMs, (*run).revive, (*run).deleteLeftovers); err != nil {
		return err
	}
	return r.walk(ctx)
}

// revive starts the VMs that are off, and finishes those that the state has just taken back.
func (r *run) revive(ctx context.Context) error {
	nodes := filter(r.nodes, func(n *node) bool { return n.vm && n.fate <= added && n.guest != nil && (!n.running || n.stray) })
	if err := r.take(ctx, stepOf(nodes, vmParts)); err != nil || len(nodes) == 0 {
		return err
	}
	started := filter(nodes, func(n *node) bool { return !n.running })
	for _, n := range nodes {
		n.stray, n.running, n.guest.Host = false, true, n.want.Host
	}
	if err := r.comeBack(ctx, started, func(n *node) string {
		if n.answers() && n.status.Err == nil {
			return ""
		}
		return r.problem(n)
	}); err != nil {
		return err
	}
	return together(nodes, func(n *node) error { return r.reconsider(ctx, n) })
}

// reconsider derives a node's job again, since a step may come hours after the plan.
func (r *run) reconsider(ctx context.Context, n *node) error {
	if n.fate != kept {
		return nil
	}
	approved := n.job
	if r.examine(ctx, n); n.hostErr != nil {
		return fmt.Errorf("cannot ask the host of %s: %w", n.name, n.hostErr)
	}
	if known := n.answers() && n.status.Err == nil; r.plan == nil || !known {
		return nil
	}
	if _, err := r.describeNode(ctx, n); err != nil {
		return err
	}
	if n.restarts() && !approved.restarts() {
		return fmt.Errorf("%s turns out to need a restart, which the plan did not show: run apply again to see the new one", n.name)
	}
	return nil
}

func (r *run) deleteLeftovers(ctx context.Context) error {
	for _, name := range r.leftovers {
		if err := r.deleteNode(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// walk takes one step after another until no node has a job.
func (r *run) walk(ctx context.Context) error {
	for {
		nodes := r.next(ctx)
		if len(nodes) == 0 {
			return nil
		}
		if err := r.gate(ctx, nodes); err != nil {
			return err
		}
		if err := r.snapshotOnce(ctx, nodes); err != nil {
			return err
		}
		var err error
		switch nodes[0].fate {
		case kept:
			err = r.change(ctx, nodes)
		case added, replaced:
			err = r.build(ctx, nodes)
		case removed:
			err = r.remove(ctx, nodes)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		for _, n := range nodes {
			n.job = job{}
		}
	}
}

// turn orders the jobs. Nodes with the same turn may share a step.
type turn struct {
	// late is set for workers, but for one that the control planes' gate would wait for.
	late, worker bool
	// A node that is down comes first, since the gate would wait for it. Then one that a run has left.
	urgency int
	fate    fate
	quiet   bool
}

func (r *run) turnOf(ctx context.Context, n *node) turn {
	t := turn{worker: !n.isControlPlane() && (n.want == nil || n.want.Role == talos.Worker), urgency: 2, fate: n.fate, quiet: n.isQuiet()}
	if r.isMending(ctx, n) {
		t.urgency = 0
	} else if n.isHeld() {
		t.urgency = 1
	}
	t.late = t.worker && (t.urgency > 0 || n.fate != kept || slices.Contains(n.fields, kubeletField))
	return t
}

func (t turn) compare(o turn) int {
	rank := func(later bool) int {
		if later {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(t.late)-rank(o.late), t.urgency-o.urgency, rank(t.worker)-rank(o.worker), int(t.fate-o.fate), rank(!t.quiet)-rank(!o.quiet))
}

// next chooses the nodes of the next step.
func (r *run) next(ctx context.Context) (nodes []*node) {
	var first turn
	for _, n := range r.nodes {
		if !n.hasJob() && (!n.isHeld() || !r.isSelected(n)) {
			continue
		}
		if t := r.turnOf(ctx, n); nodes == nil || t.compare(first) < 0 {
			first, nodes = t, []*node{n}
		} else if t == first {
			nodes = append(nodes, n)
		}
	}
	limit := 1
	if first.worker && (first.quiet || first.fate == added) {
		limit = len(nodes)
	} else if first.worker {
		limit = r.cluster.Rollout.MaxUnavailableWorkers.Val
	}
	return slices.Clip(nodes[:min(limit, len(nodes))])
}
