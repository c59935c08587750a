package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// Destroy deletes the cluster's VMs and images, and keeps a backup of the state.
func Destroy(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI) (err error) {
	r := newRun(p, files, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	r.needsValues = false
	return r.do(ctx, (*run).open, (*run).readState, (*run).observe, (*run).destroy)
}

// destroy deletes what the state has, and the VMs that an interrupted run left out of it.
func (r *run) destroy(ctx context.Context) (err error) {
	if err := r.checkState(ctx); err != nil {
		return err
	}
	if err := r.findUnrecorded(ctx); err != nil {
		return err
	}
	if r.plan, err = r.module.Plan(ctx, tofu.Request{Destroy: true}); err != nil {
		return err
	}
	if r.plan.Empty {
		r.ui.Show("There is nothing to destroy.\n")
		return nil
	}
	r.leftovers = nil
	report := &change.Report{Other: r.describeOthers()}
	for _, n := range r.nodes {
		if n.guest != nil {
			report.Nodes = append(report.Nodes, change.Node{Name: n.name, Role: n.role, Causes: note("cluster", "destroyed", spec.Destroy)})
		}
	}
	r.ui.Show(report.Table())
	if err := r.ui.Confirm(ctx, "This cannot be undone.", r.cluster.Name); err != nil {
		return err
	}
	backup, err := r.backUp(beforeDestroy)
	if err != nil {
		return err
	}
	if err := r.takeBackStrays(ctx); err != nil {
		return err
	}
	r.applied = true
	if _, err := r.module.Apply(ctx, r.plan, r.Parallelism, r.progress); err != nil {
		return err
	}
	// The latest backup is the one that mends an empty file, and must not bring this cluster back.
	if _, err := r.backUpAnew(ctx, "after-destroy"); err != nil {
		return err
	}
	r.ui.Show(fmt.Sprintf("%s is destroyed. Its last state is kept at %s.\n", r.cluster.Name, backup))
	return nil
}
