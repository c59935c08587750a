package rollout

import (
	"context"
	"errors"

	"github.com/talosgen/talosgen/internal/charts"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/workspace"
)

// prepare finds all that is wrong with the secrets and charts, before plan or apply looks at the cluster.
func (r *Request) prepare(ctx context.Context) error {
	if err := workspace.CheckRoot(r.Project.Module); err != nil {
		return err
	}
	if err := r.Project.ReadSecrets(ctx); err != nil {
		return err
	}
	r.charts = charts.New(ctx, r.Helm)
	if err := r.moveAddons(); err != nil {
		return err
	}
	err := r.charts.Prepare(ctx, r.Project)
	for _, reason := range r.charts.Unchecked {
		r.UI.Warnf("The %s\nIt may still install, but that shows only after the nodes are done.", reason)
	}
	return err
}

// moveAddons leaves them where they are for a run that may not get to every control plane, or that has no Helm.
func (r *Request) moveAddons() (err error) {
	inline := r.Project.Cluster.InlineAddons
	if len(inline) == 0 || len(r.Choices.Only) > 0 {
		return nil
	}
	if _, err = r.charts.Helm(); errors.Is(err, helm.ErrMissing) {
		r.UI.Warnf("The machine config still has %s, which makes the state large. talosgen would move that to Helm, but %s.", diag.Join(inline, "and"), err)
		return nil
	} else if err == nil {
		r.Files, err = r.Project.MoveAddons()
	}
	return err
}

// addons reduces the spec's for the rules.
func (r *Request) addons() snapshot.Addons {
	c, set := r.Project.Cluster, r.Project.Configs.Addons
	addons := snapshot.Addons{HandedOver: set.HandedOver, InstallsCloudController: set.InstallsCloudController, CallsProxmox: len(set.Access) > 0}
	if r.charts != nil {
		addons.Releases = r.charts.Releases()
	}
	if c.Addons.ProxmoxCSI.Exists() {
		addons.CSIRegion = c.Proxmox.Region.String()
	}
	for _, m := range set.Manifests {
		if addons.HasManifests = addons.HasManifests || !m.Frozen; m.Chart != nil && !m.Frozen {
			addons.Inline = append(addons.Inline, m.Chart.Owner)
		}
	}
	return addons
}
