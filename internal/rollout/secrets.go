package rollout

import (
	"context"
	"errors"

	"github.com/talosgen/talosgen/internal/tofu"
)

// secretsFirst records a new cluster's keys before any node has them. A killed tofu can leave an
// empty state, and nodes whose keys are lost are lost with them. The add-ons' tokens go first too:
// Proxmox shows each only once, and the Talos provider cannot update a config that is unknown.
// So does a renewed certificate, which every later step needs.
func (r *run) secretsFirst(ctx context.Context) error {
	var targets []tofu.Address
	if r.planned(secretsResource.Address()) != nil {
		targets = append(targets, secretsResource.Address())
	}
	if r.createsTokens() {
		targets = append(targets, tokenResource.Address())
	}
	if len(targets) > 0 {
		if err := r.applySecrets(ctx, targets); err != nil {
			return err
		}
	}
	_, err := r.backUp("before-apply")
	return err
}

func (r *run) applySecrets(ctx context.Context, targets []tofu.Address) error {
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

func (r *run) createsTokens() bool {
	for address, action := range r.plan.Actions {
		if address.Resource() == tokenResource && (action == tofu.Create || action == tofu.Replace) {
			return true
		}
	}
	return false
}
