package rollout

import (
	"context"
	"errors"

	"github.com/talosgen/talosgen/internal/tofu"
)

// approve asks once. From here on the new lock and module stay.
func (r *run) approve(ctx context.Context) error {
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	if r.approved = r.hasWork(); r.approved {
		if err := r.ui.Confirm(ctx, "Apply this?", "yes"); err != nil {
			return err
		}
		if err := r.recheckIDs(ctx); err != nil {
			return err
		}
	}
	return r.keepFiles()
}

func (r *run) createsTokens() bool {
	for address, action := range r.plan.Actions {
		if resourceOf(address) == tokenResource && (action == tofu.Create || action == tofu.Replace) {
			return true
		}
	}
	return false
}

// secretsFirst records a new cluster's keys before any node has them. A killed tofu can leave an
// empty state, and nodes whose keys are lost are lost with them. The add-ons' tokens go first too:
// Proxmox shows each only once, and the Talos provider cannot update a config that is unknown.
// So does a renewed certificate, which every later step needs.
func (r *run) secretsFirst(ctx context.Context) error {
	if !r.approved {
		return nil
	}
	var targets []string
	if r.planned(secretsResource) != nil {
		targets = append(targets, secretsResource)
	}
	if r.createsTokens() {
		targets = append(targets, tokenResource)
	}
	if len(targets) > 0 {
		if err := r.applySecrets(ctx, targets); err != nil {
			return err
		}
	}
	_, err := r.backUp("before-apply")
	return err
}

func (r *run) applySecrets(ctx context.Context, targets []string) error {
	approved := r.plan
	secrets, err := r.module.Plan(ctx, tofu.Request{Targets: targets, Brief: true})
	if err != nil {
		return err
	}
	if err := r.carryOut(ctx, secrets); err != nil {
		return err
	}
	if err := r.readState(ctx); err != nil {
		return err
	}
	// Only now are the configs known, and with them whether they restart a node.
	if err := r.planAll(ctx); err != nil {
		return err
	}
	if err := errors.Join(within(r.plan, approved), r.guard(ctx)); err != nil {
		return err
	}
	return r.refusal.orNil()
}

// applyRest applies what no node's step has: all of a new cluster, and otherwise what the nodes
// are done with, the outputs, and the user's own resources.
func (r *run) applyRest(ctx context.Context) (err error) {
	if !r.approved {
		return nil
	}
	r.created = !r.exists()
	switch {
	case r.created && !r.importsVMs():
		err = r.applyPlan(ctx, r.plan)
	case r.created:
		err = r.do(ctx, (*run).prepare, (*run).importVMs, (*run).planAndApplyRest)
	case len(r.deferred) == 0:
		err = r.planAndApplyRest(ctx)
	}
	if err != nil {
		return err
	}
	if r.created {
		r.nodes = filter(r.nodes, func(n *node) bool { return n.want != nil })
		each(r.nodes, r.noteBuilt)
	}
	r.imports, r.Replace = nil, nil
	path, err := r.backUpAnew(ctx, "after-apply")
	if err == nil {
		r.ui.Notef("The state holds the cluster's keys. A backup is at %s.", path)
	}
	return err
}

func (r *run) planAndApplyRest(ctx context.Context) (err error) {
	request := r.request()
	request.Brief = true
	if r.rest, err = r.planWith(ctx, request, r.imports); err != nil {
		return err
	}
	return r.carryOut(ctx, r.rest)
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
