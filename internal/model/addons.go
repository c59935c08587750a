package model

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// A spec can have two charts, of which the second comes after the first, and one manifest with one object.
const maxCharts = 2

var (
	chartNames    = [maxCharts]string{"operator", "app"}
	manifestEntry = snapshot.Entry{Ref: snapshot.Ref{Kind: "ConfigMap", Namespace: "default", Name: "note"}, Manifest: "note"}
)

// addons is what a spec puts into Kubernetes.
type addons struct {
	// Charts count their values from 1, and are 0 where the spec lacks one.
	Charts   [maxCharts]int
	Manifest bool
}

// AddonEdit changes a chart's values or, with Toggles, adds or removes it. Past the charts, it adds or removes the manifest.
type AddonEdit struct {
	Chart   int
	Toggles bool
}

// drawAddons adds edits of them, and faults at the moments that only they have.
func drawAddons(d Dice, h *History) {
	for i := range h.Turns {
		t := &h.Turns[i]
		for range d(4) {
			t.AddonEdits = append(t.AddonEdits, AddonEdit{d(maxCharts + 1), d.oneIn(2)})
		}
		if d.oneIn(2) {
			t.Faults = append(t.Faults, Fault{Kind: pick(d, KilledAfter, KilledAfter, KilledBefore, ActionFails, AnswerLost), When: InHelm, Skip: d(2), Choice: d(maxChoice)})
		}
	}
}

func (m *module) editAddons(e AddonEdit) {
	switch a := &m.Addons; {
	case e.Chart == maxCharts:
		a.Manifest = !a.Manifest
		for n := range perRole {
			m.Nodes[n].Config.Manifest = a.Manifest
		}
	case e.Toggles && a.Charts[e.Chart] > 0:
		a.Charts[e.Chart] = 0
	default:
		a.Charts[e.Chart]++
	}
}

func releaseID(chart int) snapshot.ReleaseID {
	return snapshot.ReleaseID{Namespace: "default", Name: chartNames[chart]}
}

func (a *addons) seen() snapshot.Addons {
	seen := snapshot.Addons{HasManifests: a.Manifest}
	var after []string
	for chart, values := range a.Charts {
		if values > 0 {
			seen.Releases = append(seen.Releases, snapshot.SpecRelease{
				ReleaseID: releaseID(chart), Owner: chartNames[chart], Hash: strconv.Itoa(values), After: after, Manage: spec.Always,
			})
			after = []string{chartNames[chart]}
		}
	}
	return seen
}

// release is Helm's records of one, and its objects.
type release struct {
	revision, deployed int
	status             snapshot.ReleaseStatus
	// labelled are the values that the latest record's labels name, and deployedWith those of the deployed revision.
	labelled, deployedWith int
	// running are the values that its objects have, or 0 if there are none.
	running int
	// readyAt is when its latest pods are up.
	readyAt time.Duration
}

// manifestObject is the one of the manifest.
type manifestObject struct{ exists, isRecorded bool }

// settleManifest is Talos, which makes what is missing.
func (w *world) settleManifest(m *machine) {
	if m.active.Manifest && w.serves(m) {
		w.kubernetes.manifest.exists = true
	}
}

func (r *run) lookAtAddons(s *snapshot.Snapshot, q snapshot.Query, answers bool) {
	if q.Manifests != nil {
		s.Manifests = snapshot.NoAnswer[snapshot.Manifests](s, snapshot.Failed)
		if source := r.at(q.Manifests.Source.Address); source.isConfigured() {
			s.Manifests = snapshot.Answer(s, r.inventory(source, q.Manifests.Planned))
		}
	}
	var found snapshot.Releases
	var unready []snapshot.Workload
	for chart, rel := range r.kubernetes.releases {
		if rel.revision > 0 {
			found.Found = append(found.Found, snapshot.Release{
				ReleaseID: releaseID(chart), Revision: rel.revision, Deployed: rel.deployed, Status: rel.status,
				Owner: chartNames[chart], Managed: true, Hash: strconv.Itoa(rel.labelled), Depth: chart,
			})
		}
		if rel.running > 0 && r.now < rel.readyAt {
			unready = append(unready, snapshot.Workload{Owner: chartNames[chart]})
		}
	}
	if q.Releases {
		s.Releases = answerIf(s, answers, found)
	}
	if q.Workloads {
		s.Workloads = answerIf(s, answers, unready)
	}
}

func answerIf[T any](s *snapshot.Snapshot, answers bool, value T) snapshot.Seen[T] {
	if !answers {
		return snapshot.NoAnswer[T](s, snapshot.Failed)
	}
	return snapshot.Answer(s, value)
}

func (r *run) inventory(source *machine, isPlanned bool) (seen snapshot.Manifests) {
	object, isWanted := r.kubernetes.manifest, source.active.Manifest
	if isPlanned {
		isWanted = r.shown.Addons.Manifest
	}
	entry := manifestEntry
	entry.Stays = !isWanted && (!object.exists || !object.isRecorded)
	if (isWanted || source.active.Manifest) && !object.isRecorded {
		seen.Unrecorded = []snapshot.Entry{entry}
	}
	if !isWanted && object.isRecorded {
		seen.Left = []snapshot.Entry{entry}
	}
	return seen
}

func (w *world) changeInventory(action decide.Action) error {
	if !w.hasAPI() {
		return errNoAPI
	}
	switch object := &w.kubernetes.manifest; a := action.(type) {
	case decide.RecordObjects:
		object.isRecorded = !a.Entries[0].Stays
	case decide.Prune:
		object.exists, object.isRecorded = object.exists && len(a.Deleted) == 0, false
	}
	return nil
}

var errHelmRefuses = errors.New("the release is not in a state for that")

// runHelm writes a record, changes the objects, and then completes the record. A kill can come after each.
func (r *run) runHelm(a decide.ReleaseAction, fault *Fault) error {
	if fault != nil && !fault.takesEffect() {
		return r.befall(fault)
	}
	chart := slices.Index(chartNames[:], a.Owner)
	parts, err := r.helmParts(a, &r.kubernetes.releases[chart], r.shown.Addons.Charts[chart])
	if fault != nil && fault.Kind == KilledAfter && len(parts) > 1 {
		parts = parts[:1+fault.Choice%(len(parts)-1)]
		r.count(ReleaseLeftPending)
	}
	for _, part := range parts {
		part()
	}
	if fault != nil {
		return r.befall(fault)
	}
	return err
}

func (w *world) helmParts(a decide.ReleaseAction, rel *release, values int) ([]func(), error) {
	begin := func(status snapshot.ReleaseStatus, labelled int) func() {
		return func() { rel.revision, rel.status, rel.labelled = rel.revision+1, status, labelled }
	}
	run := func(values int) func() {
		return func() {
			if rel.running != values {
				rel.running, rel.readyAt = values, w.now+podTime
				w.after(podTime, func() {}) // so that a wait ends then
			}
		}
	}
	complete := func() { rel.status, rel.deployed, rel.deployedWith = snapshot.Deployed, rel.revision, rel.running }
	switch isInstall := a.Seen.Deployed == 0; {
	case !w.hasAPI():
		return nil, errNoAPI
	case a.Step == decide.Uninstall:
		return []func(){func() { rel.status = snapshot.Uninstalling }, run(0), func() { *rel = release{} }}, nil
	case a.Step == decide.MarkFailed:
		return []func(){func() { rel.status = snapshot.ReleaseFailed }}, nil
	case a.Step == decide.RollBack:
		return []func(){begin(snapshot.PendingRollback, 0), run(rel.deployedWith), complete}, nil
	case isInstall && (rel.revision == 0 || rel.status == snapshot.ReleaseFailed):
		return []func(){begin(snapshot.PendingInstall, values), run(values), complete}, nil
	case !isInstall && rel.deployed > 0 && !rel.status.IsPending() && !rel.status.IsGoing():
		return []func(){begin(snapshot.PendingUpgrade, values), run(values), complete}, nil
	}
	return nil, errHelmRefuses
}
