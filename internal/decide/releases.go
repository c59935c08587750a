package decide

import (
	"cmp"
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// ReleaseJob is what may be done to a Helm release.
type ReleaseJob struct {
	snapshot.ReleaseID
	// Owner is the label of its chart or add-on.
	Owner string
	Verb  ReleaseVerb
}

// ReleaseVerb says what a release needs. The zero value is nothing.
type ReleaseVerb string

// The verbs.
const (
	Installs   ReleaseVerb = "install"
	Upgrades   ReleaseVerb = "upgrade"
	Moves      ReleaseVerb = "move" // from the machine config
	HandsOver  ReleaseVerb = "hand over"
	Uninstalls ReleaseVerb = "uninstall"
	// Reconciles is any of the others but Uninstalls, for a release that could not be seen.
	Reconciles ReleaseVerb = "reconcile"
)

// verbFor takes nil for a release that the spec, or the cluster, does not have.
func verbFor(want *snapshot.SpecRelease, have *snapshot.Release, isUnowned bool) ReleaseVerb {
	switch {
	case want == nil && have != nil && have.Managed:
		return Uninstalls
	case want == nil:
		return ""
	case want.Manage != spec.Always:
		return verbForOthers(want, have, isUnowned)
	case want.IsAddon && isUnowned, have != nil && have.Moving && !have.Status.IsGoing():
		return Moves
	case have == nil || have.Deployed == 0 || have.Status.IsGoing():
		return Installs
	case have.Status != snapshot.Deployed || have.Hash != want.Hash || !have.Managed:
		return Upgrades
	}
	return ""
}

// verbForOthers is for what is left to GitOps. Argo CD keeps no release, so its objects alone show that it is there.
func verbForOthers(want *snapshot.SpecRelease, have *snapshot.Release, isUnowned bool) ReleaseVerb {
	isUnfinished := have != nil && have.Hash != "" && !have.Moving && (have.Deployed == 0 || have.Managed && have.Status.IsGoing())
	switch {
	case want.Manage == spec.Bootstrap && (have == nil && !isUnowned || isUnfinished):
		return Installs
	case have != nil && have.Managed:
		return HandsOver
	}
	return ""
}

func (c *Cluster) verbOf(id snapshot.ReleaseID) ReleaseVerb {
	seen := &c.Releases.Value
	return verbFor(c.Spec.Addons.Release(id), seen.Find(id), slices.Contains(seen.Unowned, id))
}

// releaseJobs puts first those that go, each before what it needs, since a renamed chart may have the same objects.
func (c *Cluster) releaseJobs() (jobs []ReleaseJob) {
	found := slices.SortedStableFunc(slices.Values(c.Releases.Value.Found), func(a, b snapshot.Release) int { return cmp.Compare(b.Depth, a.Depth) })
	for _, have := range found {
		if c.verbOf(have.ReleaseID) == Uninstalls {
			jobs = append(jobs, ReleaseJob{have.ReleaseID, have.Owner, Uninstalls})
		}
	}
	for _, want := range c.Spec.Addons.Releases {
		verb := c.verbOf(want.ReleaseID)
		if c.Exists() && !c.Releases.Known() && want.Manage != spec.Never {
			verb = Reconciles
		}
		if verb != "" {
			jobs = append(jobs, ReleaseJob{want.ReleaseID, want.Owner, verb})
		}
	}
	return jobs
}

// isCertain is false for a job that may turn out to be nothing.
func (j ReleaseJob) isCertain() bool { return j.Verb != Reconciles }

// releasesAreNamed lets a release go only when the user has named it.
func releasesAreNamed(p *Proposal, opts *Options) []Violation {
	var unnamed []string
	for _, job := range p.Releases {
		if job.Verb == Uninstalls && !slices.Contains(opts.AllowDestroy, NodeName(job.Owner)) {
			unnamed = append(unnamed, job.Owner)
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	return []Violation{{Kind: ChartNotNamed, Names: unnamed, AllowedBy: AllowDestroy}}
}

func (c *Cluster) hasHelm(p *Proposal) []Violation {
	if c.Releases.Value.LacksHelm && slices.ContainsFunc(p.Releases, func(j ReleaseJob) bool { return j.Verb != HandsOver }) {
		return []Violation{{Kind: HelmMissing}}
	}
	return nil
}

// leaseForReleases is for a run that began without an API. Two runs would take each other's Helm for a killed one.
func (p *progress) leaseForReleases() Decision {
	if len(p.approved.Releases) == 0 {
		return nil
	}
	return p.takeLease()
}

// changeReleases does the approved jobs in turn, each by a new look.
func (p *progress) changeReleases() Decision {
	for _, job := range p.approved.Releases {
		if p.didTo(job.ReleaseID, func(a ReleaseAction) bool { return a.Step == Deploy || a.Step == HandOver || job.Verb == Uninstalls }) {
			continue
		}
		q := snapshot.Query{Releases: true}
		if d := p.lookAgain(q); d != nil {
			return d
		}
		if !p.Releases.Known() {
			return p.waitOrStop(min(settling, p.Timeout), Wait{Query: q, For: AwaitsManifests}, Violation{Kind: ManifestsUnread})
		}
		if d := p.changeRelease(job); d != nil {
			return d
		}
	}
	return nil
}

func (p *progress) didTo(id snapshot.ReleaseID, holds func(ReleaseAction) bool) bool {
	return slices.ContainsFunc(p.inStage, func(attempt Attempt) bool {
		action, ok := attempt.Action.(ReleaseAction)
		return ok && action.Seen.ReleaseID == id && holds(action)
	})
}

func (p *progress) changeRelease(job ReleaseJob) Decision {
	verb := p.verbOf(job.ReleaseID)
	if verb == "" {
		return nil
	}
	action := ReleaseAction{Owner: job.Owner, Seen: snapshot.Release{ReleaseID: job.ReleaseID}, Moves: verb == Moves, Timeout: p.Timeout}
	if have := p.Releases.Value.Find(job.ReleaseID); have != nil {
		action.Seen = *have
	}
	action.Step = stepFor(verb, &action.Seen)
	if p.didTo(job.ReleaseID, func(a ReleaseAction) bool { return a.Step == action.Step }) {
		return stop(Violation{Kind: ReleaseBusy, Name: job.Owner})
	}
	if action.Step == Deploy {
		if d := p.awaitWorkloads(p.Spec.Addons.Release(job.ReleaseID).After); d != nil {
			return d
		}
	}
	return Do{action}
}

// stepFor first repairs what a killed Helm has left. An uninstall whose edit is undone is not finished, since it may not have deleted anything yet.
func stepFor(verb ReleaseVerb, have *snapshot.Release) ReleaseStep {
	switch {
	case verb == HandsOver:
		return HandOver
	case verb == Uninstalls:
		return Uninstall
	case have.Status.IsPending() && have.Deployed == 0, have.Status.IsGoing():
		return MarkFailed
	case have.Status.IsPending():
		return RollBack
	}
	return Deploy
}

// awaited are the add-ons and charts that talosgen keeps up to date, or installs in this run.
func (p *progress) awaited() []string {
	owners := slices.Clone(p.Spec.Addons.Inline)
	for _, r := range p.Spec.Addons.Releases {
		isInstalledNow := slices.ContainsFunc(p.past, func(attempt Attempt) bool {
			action, ok := attempt.Action.(ReleaseAction)
			return ok && action.Step == Deploy && action.Owner == r.Owner
		})
		if r.Manage == spec.Always || isInstalledNow {
			owners = append(owners, r.Owner)
		}
	}
	return owners
}

// awaitWorkloads waits until the pods of some add-ons and charts are ready.
func (p *progress) awaitWorkloads(owners []string) Decision {
	if len(owners) == 0 || len(p.approved.Deferred) > 0 {
		return nil
	}
	q := snapshot.Query{Workloads: true}
	if d := p.look(q); d != nil {
		return d
	}
	if !p.Workloads.Known() {
		return p.waitOrStop(min(settling, p.Timeout), Wait{Query: q, For: AwaitsManifests}, Violation{Kind: ManifestsUnread})
	}
	unready := slices.DeleteFunc(slices.Clone(p.Workloads.Value), func(w snapshot.Workload) bool { return !slices.Contains(owners, w.Owner) })
	if len(unready) == 0 {
		return nil
	}
	return p.waitOrStop(p.Timeout, Wait{Query: q, For: AwaitsWorkloads, Workloads: unready}, Violation{Kind: AddonsNotReady, Workloads: unready})
}
