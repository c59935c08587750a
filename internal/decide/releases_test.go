package decide

import (
	"slices"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func releaseID(name string) snapshot.ReleaseID {
	return snapshot.ReleaseID{Namespace: "ns", Name: name}
}

// chartWanted puts a chart into the spec.
func chartWanted(name string, edits ...func(*snapshot.SpecRelease)) edit {
	return func(w *world) {
		want := snapshot.SpecRelease{ReleaseID: releaseID(name), Owner: name, Hash: "wanted", Manage: spec.Always}
		for _, e := range edits {
			e(&want)
		}
		w.spec.Addons.Releases = append(w.spec.Addons.Releases, want)
	}
}

// chartFound puts into the cluster the release that talosgen would have made of it.
func chartFound(name string, edits ...func(*snapshot.Release)) edit {
	return func(w *world) {
		have := snapshot.Release{ReleaseID: releaseID(name), Owner: name, Hash: "wanted", Managed: true, Revision: 1, Deployed: 1, Status: snapshot.Deployed}
		for _, e := range edits {
			e(&have)
		}
		w.dropRelease(have.ReleaseID)
		w.releases.Found = append(w.releases.Found, have)
	}
}

func (w *world) dropRelease(id snapshot.ReleaseID) {
	w.releases.Found = slices.DeleteFunc(slices.Clone(w.releases.Found), func(r snapshot.Release) bool { return r.ReleaseID == id })
}

func (w *world) changeRelease(a ReleaseAction) {
	switch a.Step {
	case Deploy:
		chartFound(a.Owner, func(r *snapshot.Release) { r.Managed = w.spec.Addons.Release(r.ReleaseID).Manage == spec.Always })(w)
	case RollBack:
		chartFound(a.Owner, byOthers)(w)
	case MarkFailed:
		chartFound(a.Owner, left(snapshot.ReleaseFailed, 0))(w)
	case HandOver:
		chartFound(a.Owner, handedOver)(w)
	case Uninstall:
		w.dropRelease(a.Seen.ReleaseID)
	}
}

func left(status snapshot.ReleaseStatus, deployed int) func(*snapshot.Release) {
	return func(r *snapshot.Release) { r.Status, r.Deployed, r.Revision = status, deployed, deployed+1 }
}

func outdated(r *snapshot.Release)    { r.Hash = "old" }
func byOthers(r *snapshot.Release)    { r.Hash = "" }
func handedOver(r *snapshot.Release)  { r.Managed = false }
func isAddon(r *snapshot.SpecRelease) { r.IsAddon = true }

func managed(how spec.Manage) func(*snapshot.SpecRelease) {
	return func(r *snapshot.SpecRelease) { r.Manage = how }
}

func comesAfter(owner string) func(*snapshot.SpecRelease) {
	return func(r *snapshot.SpecRelease) { r.After = []string{owner} }
}

func objectsExist(name string) edit {
	return func(w *world) { w.releases.Unowned = append(w.releases.Unowned, releaseID(name)) }
}

func unready(owners ...string) edit {
	return func(w *world) {
		w.workloads = nil
		for _, owner := range owners {
			w.workloads = append(w.workloads, snapshot.Workload{Owner: owner})
		}
	}
}

func TestWhatAReleaseNeeds(t *testing.T) {
	a, bootstrap := chartWanted("a"), chartWanted("a", managed(spec.Bootstrap))
	verifyAll(t, runOf(Apply), []scenario{
		{"a new one", a, steps(lastly, "ReleaseAction deploy a")},
		{"one that is up to date", with(a, chartFound("a")), ""},
		{"new values", with(a, chartFound("a", outdated)), steps(lastly, "ReleaseAction deploy a")},
		{"another program has upgraded it", with(a, chartFound("a", byOthers)), steps(lastly, "ReleaseAction deploy a")},
		{"it was left to others, and no longer is", with(a, chartFound("a", handedOver)), steps(lastly, "ReleaseAction deploy a")},
		{"an install was killed", with(a, chartFound("a", left(snapshot.PendingInstall, 0))), steps(lastly, "ReleaseAction mark failed a", "ReleaseAction deploy a")},
		{"an upgrade was killed", with(a, chartFound("a", left(snapshot.PendingUpgrade, 1))), steps(lastly, "ReleaseAction roll back a", "ReleaseAction deploy a")},
		{"an upgrade has failed", with(a, chartFound("a", left(snapshot.ReleaseFailed, 1))), steps(lastly, "ReleaseAction deploy a")},
		{"an uninstall was killed, and its edit undone", with(a, chartFound("a", left(snapshot.Uninstalling, 0))), steps(lastly, "ReleaseAction mark failed a", "ReleaseAction deploy a")},
		{"something keeps it pending", with(a, chartFound("a", left(snapshot.PendingUpgrade, 1)), ignored("ReleaseAction")), steps(lastly, "ReleaseAction roll back a", "STOP release_busy a")},
		{"Helm fails", with(a, chartWanted("b"), failing("ReleaseAction")), steps(lastly, "ReleaseAction deploy a", "STOP failed")},

		{"an add-on whose objects Talos has made", with(chartWanted("a", isAddon), objectsExist("a")), steps(lastly, "ReleaseAction deploy a moving")},
		{"its move was killed", with(chartWanted("a", isAddon), chartFound("a", func(r *snapshot.Release) { r.Moving = true })), steps(lastly, "ReleaseAction deploy a moving")},

		{"one for GitOps is installed", bootstrap, steps(lastly, "ReleaseAction deploy a")},
		{"not where its objects are", with(bootstrap, objectsExist("a")), ""},
		{"nor where they appear after the question", with(bootstrap, after(theQuestion, objectsExist("a"))), lastly},
		{"it is not upgraded", with(bootstrap, chartFound("a", handedOver, outdated)), ""},
		{"its killed install is finished", with(bootstrap, chartFound("a", handedOver, left(snapshot.PendingInstall, 0))), steps(lastly, "ReleaseAction mark failed a", "ReleaseAction deploy a")},
		{"that of another program is not", with(bootstrap, chartFound("a", handedOver, byOthers, left(snapshot.PendingInstall, 0))), ""},
		{"one that is left to others from now on", with(chartWanted("a", managed(spec.Never)), chartFound("a")), steps(lastly, "ReleaseAction hand over a")},

		{"--only leaves them for later", with(a, retagged(w1, w2), only("w1")), "ApplyPlan ~vm/w1"},
		{"they cannot be seen at first, and nothing else is to do", with(a, noAnswerFrom(releaseList), after(theQuestion, answerFrom(releaseList))), "Notify work left"},
		{"they can be seen only later", with(a, chartFound("gone"), retagged(w1), noAnswerFrom(releaseList), after("ApplyPlan", answerFrom(releaseList))),
			steps("ApplyPlan ~vm/w1", lastly, "ReleaseAction deploy a", "Notify work left")},
		{"they cannot be seen in the end", with(a, after(theQuestion, noAnswerFrom(releaseList))), steps(lastly, "STOP manifests_unread")},
		{"a new cluster takes the Lease for them", with(newCluster, a, showing("TakeLease"), hiding("ApplyPlan", "Notify")), steps(lastly, "TakeLease", "ReleaseAction deploy a")},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"they cannot be seen", with(a, noAnswerFrom(releaseList)), "releases not compared"},
		{"--allow-destroy names a chart", with(chartFound("a"), destroying("a")), ""},
	})
}

func TestRemovingARelease(t *testing.T) {
	deeper := func(r *snapshot.Release) { r.Depth = 1 }
	verifyAll(t, runOf(Apply), []scenario{
		{"it must be named", chartFound("a"), "refused: chart_not_named unless --allow-destroy"},
		{"it takes Helm", with(chartFound("a"), destroying("a"), func(w *world) { w.releases.LacksHelm = true }), "refused: helm_missing"},
		{"each goes before what it needs, and before any is installed", with(chartFound("a"), chartFound("b", deeper), chartWanted("c"), destroying("a", "b")),
			steps(lastly, "ReleaseAction uninstall b", "ReleaseAction uninstall a", "ReleaseAction deploy c")},
		{"one that is left to others stays", chartFound("a", handedOver), ""},
		{"so does one that becomes that after the question", with(chartFound("a"), destroying("a"), after(theQuestion, chartFound("a", handedOver))), lastly},
	})
}

func TestApplyEndsWhenTheAddonsAreReady(t *testing.T) {
	both := with(chartWanted("a"), chartWanted("b", comesAfter("a")))
	uninitialised := func(is bool) edit { return objectOf(w1, func(n *snapshot.KubeNode) { n.Uninitialized = is }) }
	ownController := func(w *world) { w.spec.Addons.InstallsCloudController = true }
	verifyAll(t, runOf(Apply), []scenario{
		{"a chart waits for the one that it needs", with(both, unready("a")), steps(lastly, "ReleaseAction deploy a", "STOP addons_not_ready")},
		{"and then goes on", with(both, unready("a"), in(30*time.Second, unready())), steps(lastly, "ReleaseAction deploy a", "ReleaseAction deploy b")},
		{"an apply with nothing to do waits too", with(chartWanted("a"), chartFound("a"), unready("a")), "STOP addons_not_ready"},
		{"so it does for an inline add-on", with(func(w *world) { w.spec.Addons.Inline = []string{"cilium"} }, unready("cilium")), "STOP addons_not_ready"},
		{"not for what GitOps has taken over", with(chartWanted("a", managed(spec.Bootstrap)), chartFound("a", handedOver), unready("a")), ""},
		{"but for what it has just installed for that", with(chartWanted("a", managed(spec.Bootstrap)), unready("a")), steps(lastly, "ReleaseAction deploy a", "STOP addons_not_ready")},
		{"the pods cannot be seen", with(chartWanted("a"), chartFound("a"), after(theQuestion, noAnswerFrom(releaseList))), "STOP manifests_unread"},
		{"the spec's cloud controller leaves a node", with(ownController, uninitialised(true)), "STOP awaits_cloud_controller w1"},
		{"it gets to it", with(ownController, uninitialised(true), in(30*time.Second, uninitialised(false))), ""},
	})
}
