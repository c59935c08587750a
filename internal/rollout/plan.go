package rollout

import (
	"context"
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/tofu"
)

// checkNames holds the flags to the nodes that there are.
func (r *run) checkNames(context.Context) error {
	nodes, all := names(r.nodes), names(r.nodes)
	for _, n := range r.nodes {
		all = append(all, n.pool)
	}
	for _, name := range r.Only {
		if !slices.Contains(all, name) || name == "" {
			return fmt.Errorf("there is no node or pool %q. %s", name, diag.Suggest(name, all, `"talosgen nodes" lists them.`))
		}
	}
	for _, name := range r.Replace {
		if n := r.node(name); n == nil || n.want == nil {
			return fmt.Errorf("--replace names %q, which is no node of the spec. %s", name, diag.Suggest(name, nodes, `"talosgen nodes" lists them.`))
		} else if !r.isSelected(n) {
			return fmt.Errorf("--replace names %s, which --only leaves out: add it there", name)
		}
	}
	for _, name := range r.AllowDestroy {
		if !slices.Contains(nodes, name) {
			r.ui.Warnf("--allow-destroy names %q, which is no node. %s", name, diag.Suggest(name, nodes, "It allows nothing."))
		}
	}
	if len(r.Only) > 0 && !r.exists() {
		return fmt.Errorf("%s is not built yet, and is built as a whole: leave --only out", r.cluster.Name)
	}
	return nil
}

func (r *run) isSelected(n *node) bool {
	return len(r.Only) == 0 || slices.Contains(r.Only, n.name) || slices.Contains(r.Only, n.pool)
}

// makePlan has tofu plan, and shows the plan by node.
func (r *run) makePlan(ctx context.Context) error {
	if err := r.findUnrecorded(ctx); err != nil {
		return err
	}
	if err := r.planAll(ctx); err != nil {
		return err
	}
	r.ui.Show(r.report.Text())
	if len(r.deferred) > 0 {
		r.ui.Show(fmt.Sprintf("\nLeft for an apply without --only: %s.\n", change.Abridge(r.deferred)))
	}
	r.warn(r.plan.Warnings)
	return nil
}

// planAll plans the whole module, and gives each node its job.
func (r *run) planAll(ctx context.Context) (err error) {
	if r.plan, err = r.planWith(ctx, r.request(), r.imports); err != nil {
		return err
	}
	return r.describe(ctx)
}

func (r *run) planWith(ctx context.Context, request tofu.Request, imports []adoption) (plan *tofu.Plan, err error) {
	err = r.withImports(imports, func() error {
		plan, err = r.module.Plan(ctx, request)
		return err
	})
	return plan, err
}

// request names what tofu would not replace by itself.
func (r *run) request() (request tofu.Request) {
	if r.records.contract != "" && r.records.contract != r.cluster.ConfigContract.String() {
		request.Replace = []tofu.Address{contractResource.Address()} // the spec states it, or checkLock has refused
	}
	for _, a := range r.imports {
		if a.address.Resource() == templateResource { // it may be half made, and holds nothing
			request.Replace = append(request.Replace, a.address)
		}
	}
	for _, name := range r.Replace {
		request.Replace = append(request.Replace, vmResource.Instance(name))
	}
	return request
}

// planned finds the change of a resource's instance. It is nil when there is none, or none left.
func (r *run) planned(address tofu.Address) *tfjson.ResourceChange { return r.changes[address] }

func (r *run) hasWork() bool {
	return len(r.report.Nodes) > 0 || slices.ContainsFunc(r.nodes, (*node).hasJob) || r.module.Converting ||
		len(r.deferred) == 0 && (!r.plan.Empty || len(r.stale)+len(r.leftovers) > 0)
}
