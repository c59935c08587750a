package rollout

import "context"

// applyRest applies what no node's step has: all of a new cluster, and otherwise what the nodes
// are done with, the outputs, and the user's own resources.
func (r *run) applyRest(ctx context.Context) (err error) {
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
