package rollout

import (
	"context"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/doctor"
)

// preflight runs doctor's checks for the VMs that are created or changed, so that a missing
// datastore, bridge or privilege does not leave half a cluster.
func (r *run) preflight(ctx context.Context) error {
	var touched, created []*cluster.Node
	for _, n := range r.cluster.Nodes {
		if vm := r.planned(vmResource.Instance(n.Name)); vm != nil && r.isSelected(r.node(n.Name)) {
			if touched = append(touched, n); vm.Change.Actions.Create() || vm.Change.Actions.Replace() {
				created = append(created, n)
			}
		}
	}
	if len(touched) == 0 {
		return nil
	}
	for _, f := range doctor.Before(ctx, r.cluster, r.project.Configs.Addons, r.api, touched, created) {
		if f.Verdict == doctor.Fail {
			r.refusal.hazard("%s: %s", f.Subject, f.Text)
		} else {
			r.ui.Warnf("%s: %s", f.Subject, f.Text)
		}
	}
	return nil
}
