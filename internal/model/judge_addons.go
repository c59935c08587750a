package model

import (
	"slices"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
)

func (r *run) judgeRelease(a decide.ReleaseAction) {
	chart := slices.Index(chartNames[:], a.Owner)
	first := &r.kubernetes.releases[0]
	switch {
	case !slices.ContainsFunc(r.approved.Releases, func(j decide.ReleaseJob) bool { return j.Owner == a.Owner }):
		r.breaks(NoSurprise, "%s changes a release that it did not show: %s", r, a.Owner)
	case a.Step == decide.Uninstall && !slices.Contains(r.options.AllowDestroy, snapshot.NodeName(a.Owner)):
		r.breaks(KeepsData, "%s uninstalls a chart that was not named: %s", r, a.Owner)
	case a.Step == decide.Deploy && chart > 0 && r.shown.Addons.Charts[0] > 0 && first.running > 0 && r.now < first.readyAt:
		r.breaks(NoSurprise, "%s installs a chart before the one that it needs is ready", r)
	}
}

func (r *run) judgePrune(a decide.Prune) {
	isInAConfig := slices.ContainsFunc(r.vms[:perRole], func(m *machine) bool { return m.isOurs() && m.active.Manifest })
	switch {
	case len(a.Deleted) == 0:
	case len(r.approved.Pruned) == 0:
		r.breaks(NoSurprise, "%s deletes an object that it did not show", r)
	case isInAConfig:
		r.breaks(KeepsData, "%s deletes an object that a control plane's config still has", r)
	}
}

func (w *world) judgeAddons(a *addons) {
	for chart, values := range a.Charts {
		if rel := &w.kubernetes.releases[chart]; rel.running != values || values > 0 && (rel.status != snapshot.Deployed || w.now < rel.readyAt) || values == 0 && rel.revision > 0 {
			w.breaks(Finishes, "the plan is empty, and a release is not as the spec says: %s", chartNames[chart])
		}
	}
	if object := w.kubernetes.manifest; object.isRecorded != a.Manifest || a.Manifest && !object.exists {
		w.breaks(Finishes, "the plan is empty, and the inventory is not as the spec says")
	}
}
