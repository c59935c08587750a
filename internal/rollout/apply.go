package rollout

import (
	"context"
	"errors"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
)

// untilPlan touches no VM or node. It writes the module's files, which are taken back, and mends a
// state that a kill has left empty, or with the record of a VM that was since replaced.
var untilPlan = []phase{
	(*run).open,
	(*run).readState,
	(*run).observe,
	(*run).checkNames,
	(*run).checkOwnership,
	(*run).makePlan,
	(*run).guard,
	(*run).preflight,
}

// Plan shows what Apply would do, and reports whether that is anything. What only lacks the user's
// consent is a warning here.
func Plan(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI) (differs bool, err error) {
	r := newRun(p, files, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.do(ctx, untilPlan...); err != nil {
		return false, err
	}
	for _, reason := range r.refusal.Withheld {
		ui.Warnf("apply would refuse this. %s", reason)
	}
	r.refusal.Withheld = nil
	return r.hasWork(), r.refusal.orNil()
}

// Apply makes the cluster what the spec says, and waits until it is healthy.
func Apply(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI) (err error) {
	r := newRun(p, files, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.do(ctx, untilPlan...); err != nil {
		return err
	}
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	if !r.hasWork() {
		return r.do(ctx, (*run).keepFiles, (*run).waitForControlPlanes, (*run).waitUntilHealthy)
	}
	return r.do(ctx,
		(*run).approve,
		(*run).keepFiles,
		(*run).secretsFirst,
		(*run).roll,
		(*run).applyRest,
		(*run).waitForControlPlanes,
		(*run).syncManifests,
		(*run).waitUntilHealthy,
		(*run).verify,
	)
}

// approve asks once, for the whole plan.
func (r *run) approve(ctx context.Context) error {
	if err := r.ui.Confirm(ctx, "Apply this?", "yes"); err != nil {
		return err
	}
	return r.recheckIDs(ctx)
}
