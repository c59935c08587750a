package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// manifestsQuery reads the manifests from a control plane, which has rendered and downloaded them.
func (p *progress) manifestsQuery() snapshot.Query {
	q := healthOf(p.controlPlanes())
	if source := p.Serving(); source != nil {
		q.Manifests = &snapshot.ManifestsQuery{Source: source.At()}
	}
	return q
}

func (p *progress) readManifests() Decision {
	if len(p.approved.Deferred) > 0 {
		return nil
	}
	q := p.manifestsQuery()
	if d := p.look(q); d != nil || q.Manifests != nil && p.Manifests.Known() && p.Kubernetes.Known() {
		return d
	}
	return p.waitOrStop(min(settling, p.Timeout), Wait{Query: q, For: AwaitsManifests}, Violation{Kind: ManifestsUnread})
}

func (p *progress) awaitDownloads() Decision {
	missing := p.Manifests.Value.Missing
	if len(p.approved.Deferred) > 0 || len(missing) == 0 {
		return nil
	}
	if d := p.waitBriefly(Wait{Query: snapshot.Query{Manifests: p.manifestsQuery().Manifests}, For: AwaitsDownloads}); d != nil {
		return d
	}
	return once(p, Notify{Notice{Kind: ManifestsMissing, Names: missing}})
}

// recordObjects comes before a config is sent, and again before the manifests are applied, so that no kill leaves an object unrecorded.
var recordObjects = stage{"record the objects", (*progress).recordObjects}

func (p *progress) recordObjects() Decision {
	_, i := last[RecordObjects](p.past)
	if entries := p.Manifests.Value.Unrecorded; len(entries) > 0 && (i < 0 || p.Manifests.At.After(p.past[i].Ended)) {
		return Do{RecordObjects{entries}}
	}
	return nil
}

// syncManifests lets pass what a chart may yet make room for.
func (p *progress) syncManifests() Decision {
	source := p.Serving()
	if source == nil || len(p.approved.Deferred) > 0 {
		return nil
	}
	sync := SyncManifests{Source: source.At()}
	if len(p.approved.Releases) > 0 && p.Spec.Addons.HasManifests {
		sync.Excuses = ExcusesAll
	}
	return once(p, sync)
}

// confirmManifests gives the objects that lack a kind or a webhook some time, and then has each refusal named.
func (p *progress) confirmManifests() Decision {
	source := p.Serving()
	if source == nil || !p.Spec.Addons.HasManifests || len(p.approved.Deferred) > 0 || did[SyncManifests](p.inStage) {
		return nil
	}
	q := snapshot.Query{Manifests: &snapshot.ManifestsQuery{Source: source.At(), Compare: true}}
	if d := p.lookAgain(q); d != nil {
		return d
	}
	seen := &p.Manifests.Value
	isDoubtful := !p.Manifests.Known() || seen.Incomplete || len(seen.Unplaced) > 0
	if d := p.waitUpTo(min(settling, p.Timeout), Wait{Query: q, For: AwaitsKinds}); isDoubtful && d != nil {
		return d
	}
	if isDoubtful || len(seen.Stale) > 0 {
		return Do{SyncManifests{Source: source.At(), Excuses: ExcusesNone}}
	}
	return nil
}

// isPruned holds for an object that has left the manifests, and is deleted for that. Any other is only forgotten.
func (c *Cluster) isPruned(e snapshot.Entry) bool {
	return !e.Stays && !e.HoldsData() && !slices.Contains(c.Spec.Addons.HandedOver, e.Manifest)
}

func (c *Cluster) sortLeft() (pruned, forgotten []snapshot.Entry) {
	for _, e := range c.Manifests.Value.Left {
		if c.isPruned(e) {
			pruned = append(pruned, e)
		} else {
			forgotten = append(forgotten, e)
		}
	}
	return pruned, forgotten
}

func hasRef(entries []snapshot.Entry, ref snapshot.Ref) bool {
	return slices.ContainsFunc(entries, func(e snapshot.Entry) bool { return e.Ref == ref })
}

// prune comes once every control plane runs the new config, since one that did not would make the objects again.
// It deletes only what the plan has shown, and what has still left.
func (p *progress) prune() Decision {
	shown := slices.Concat(p.approved.Pruned, p.approved.Forgotten)
	if len(p.approved.Deferred) > 0 || len(shown)+len(p.Manifests.Value.Left) == 0 || did[Prune](p.inStage) {
		return nil
	}
	q := snapshot.Query{Manifests: p.manifestsQuery().Manifests}
	// Once a config is sent, no plan has it any more, and only the state does.
	if d := p.look(snapshot.Query{State: true, Manifests: q.Manifests, Configs: names(p.controlPlanes())}); d != nil {
		return d
	}
	isBehind := func(n *Node) bool { return !p.Configs[n.Name].Known() || len(p.Configs[n.Name].Value.Fields) > 0 }
	if len(p.Manifests.Value.Missing) > 0 || slices.ContainsFunc(p.controlPlanes(), isBehind) { // either may have the objects
		return nil
	}
	// A node takes a moment to publish the manifests of a new config.
	if slices.ContainsFunc(shown, func(e snapshot.Entry) bool { return !hasRef(p.Manifests.Value.Left, e.Ref) }) {
		if d := p.waitBriefly(Wait{Query: q, For: AwaitsManifests}); d != nil {
			return d
		}
	}
	var action Prune
	action.Deleted, action.Forgotten = p.sortLeft()
	action.Deleted = slices.DeleteFunc(action.Deleted, func(e snapshot.Entry) bool { return !hasRef(p.approved.Pruned, e.Ref) })
	if len(action.Deleted)+len(action.Forgotten) == 0 {
		return nil
	}
	return Do{action}
}

// tellOfUnshown names what the plan could not show: Kubernetes did not answer then, or a manifest had yet to be downloaded.
var tellOfUnshown = stage{"tell of what was not shown", func(p *progress) Decision {
	source := p.Serving()
	if !p.approved.MissedKubernetes && len(p.Manifests.Value.Left) == 0 || source == nil || len(p.approved.Deferred) > 0 {
		return nil
	}
	if d := p.lookAgain(snapshot.Query{Manifests: &snapshot.ManifestsQuery{Source: source.At(), Compare: true}, Releases: true}); d != nil {
		return d
	}
	left := &Proposal{Stale: p.Manifests.Value.Stale, Unchanged: len(p.Spec.Nodes)}
	left.Pruned, left.Forgotten = p.sortLeft()
	if left.Releases = p.releaseJobs(); !left.changesObjects() {
		return nil
	}
	return once(p, Notify{Notice{Kind: WorkLeft, Left: left}})
}}
