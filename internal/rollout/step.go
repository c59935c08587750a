package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/tofu"
)

// A step is one targeted plan and its apply.
type step struct {
	targets []tofu.Address
	// replace names instances to make anew, though the approved plan may not have known.
	replace []tofu.Address
	// starts is set when VMs have been shut down since the approved plan.
	starts bool
}

// stepOf targets some resources of some nodes.
func stepOf(nodes []*node, parts ...[]tofu.Resource) (s step) {
	for _, n := range nodes {
		for _, resource := range slices.Concat(parts...) {
			s.targets = append(s.targets, resource.Instance(n.name))
		}
	}
	return s
}

// fences keep a step to its own instances. A target pulls in all instances of each resource that
// it depends on, unless an instance of that resource is a target too: so each gets one that cannot exist.
func fences() (targets []tofu.Address) {
	for _, resource := range slices.Concat(vmParts, configParts, sharedParts) {
		targets = append(targets, resource.Instance("-"))
	}
	return targets
}

// take plans a step, holds it to what was approved, and applies it.
func (r *run) take(ctx context.Context, s step) error {
	if len(s.targets) == 0 {
		return nil
	}
	later := slices.DeleteFunc(slices.Clone(r.imports), func(a adoption) bool { return slices.Contains(s.targets, a.address) })
	imports := slices.DeleteFunc(slices.Clone(r.imports), func(a adoption) bool { return slices.Contains(later, a) })
	request := r.request()
	request.Replace = append(slices.DeleteFunc(request.Replace, func(address tofu.Address) bool { return !slices.Contains(s.targets, address) }), s.replace...)
	request.Targets, request.Brief = append(fences(), s.targets...), true
	plan, err := r.planWith(ctx, request, imports)
	if err != nil {
		return err
	}
	for address, action := range plan.Actions {
		if !slices.Contains(s.targets, address) {
			return fmt.Errorf("a step would also %s %s, on which an override file makes a node depend: apply that with tofu's -target first", action, address)
		}
		if slices.Contains(s.replace, address) || s.starts && action == tofu.Update && address.Resource() == vmResource {
			delete(plan.Actions, address)
		}
	}
	if err := r.carryOut(ctx, plan); err != nil {
		return err
	}
	r.imports = later
	for _, address := range s.targets {
		// The same update can be needed twice, as to start a VM. Nothing else may happen again.
		if delete(r.changes, address); r.plan.Actions[address] != tofu.Update {
			delete(r.plan.Actions, address)
		}
	}
	return r.backUpStep()
}

// carryOut applies a plan that was made after the approved one.
func (r *run) carryOut(ctx context.Context, plan *tofu.Plan) error {
	if err := within(plan, r.plan); err != nil {
		return err
	}
	if i := slices.IndexFunc(plan.Warnings, func(w tofu.Diagnostic) bool { return w.Summary == dryRunFailed }); i >= 0 {
		return fmt.Errorf("stopped, since the provider cannot tell whether a config reboots its node, and would let it: %s\nRun apply again once the node answers", plan.Warnings[i].Detail)
	}
	return r.applyPlan(ctx, plan)
}

func (r *run) applyPlan(ctx context.Context, plan *tofu.Plan) error {
	if plan.Empty && !r.module.Converting {
		return nil
	}
	converting := r.module.Converting
	r.applied = true
	warnings, err := r.module.Apply(ctx, plan, r.Parallelism, r.progress)
	r.warn(warnings)
	if converting && err == nil {
		r.ui.Warnf("The state is encrypted now. Earlier backups are not: delete them from %s.", r.backupDir())
	}
	return err
}

// within makes sure that a later plan does nothing that the approved one did not.
func within(plan, approved *tofu.Plan) error {
	for _, address := range slices.Sorted(maps.Keys(plan.Actions)) {
		if action := plan.Actions[address]; approved.Actions[address] != action {
			return fmt.Errorf("something changed after you approved the plan, which did not %s %s: run apply again to see the new one", action, address)
		}
	}
	return nil
}

// prepare makes what nodes share, such as images. What they are done with goes at the very end.
func (r *run) prepare(ctx context.Context) error {
	var s step
	for address, c := range r.changes {
		if slices.Contains(sharedParts, address.Resource()) && !c.Change.Actions.Delete() {
			s.targets = append(s.targets, address)
		}
	}
	return r.take(ctx, s)
}
