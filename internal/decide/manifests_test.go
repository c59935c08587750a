package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func entry(group, kind, name string) snapshot.Entry {
	return snapshot.Entry{Ref: snapshot.Ref{Group: group, Kind: kind, Name: name}, Manifest: "m"}
}

func haveLeft(entries ...snapshot.Entry) edit { return func(w *world) { w.manifests.Left = entries } }

func TestPruning(t *testing.T) {
	one, two, stays := entry("", "ConfigMap", "one"), entry("", "ConfigMap", "two"), entry("", "ConfigMap", "stays")
	stays.Stays = true
	verifyAll(t, runOf(Apply), []scenario{
		{"an object is deleted after the nodes", with(haveLeft(one), patchedLive(cp1)), steps("ApplyPlan ~config/cp1", lastly, "Prune -one")},
		{"what holds data is only forgotten", haveLeft(entry("", "Namespace", "n"), entry("", "PersistentVolumeClaim", "v"), entry("apiextensions.k8s.io", "CustomResourceDefinition", "d")),
			steps(lastly, "Prune n v d")},
		{"so is what others have", haveLeft(stays, one), steps(lastly, "Prune -one stays")},
		{"and what the spec leaves to them", with(haveLeft(one), func(w *world) { w.spec.Addons.HandedOver = []string{"m"} }), steps(lastly, "Prune one")},
		{"what the plan did not show stays for the next", with(haveLeft(one), after(theQuestion, haveLeft(one, two))), steps(lastly, "Prune -one", "Notify work left")},
		{"what a config still has is not deleted", with(haveLeft(one), after(theQuestion, haveLeft())), lastly},
		{"a node is slow to tell of its new config", with(haveLeft(one), after(theQuestion, haveLeft()), in(20*time.Second, haveLeft(one))), steps(lastly, "Prune -one")},
		{"a control plane turns out to run another config", with(haveLeft(one), after(lastly, configOf(cp3, func(c *snapshot.ConfigChange) { c.Fields = []string{"cluster.inlineManifests"} }))),
			steps(lastly, "Notify work left")},
		{"a download may have it", with(haveLeft(one), after(theQuestion, func(w *world) { w.manifests.Missing = []string{"url"} })), steps("Notify manifests missing url", lastly, "Notify work left")},
		{"nothing goes while a control plane is left out", with(haveLeft(one), patchedLive(cp1), patchedLive(cp2), only("cp1")), "ApplyPlan ~config/cp1"},
	})
}

func TestObjectsAreRecordedFirst(t *testing.T) {
	unrecorded := with(showing("RecordObjects"), func(w *world) { w.manifests.Unrecorded = []snapshot.Entry{entry("", "ConfigMap", "one")} })
	verifyAll(t, runOf(Apply), []scenario{
		{"before a config is sent", with(unrecorded, patchedLive(cp1)), steps("RecordObjects", "ApplyPlan ~config/cp1", lastly)},
		{"before a download is applied", with(patchedLive(cp1), after("ApplyPlan", unrecorded)), steps("ApplyPlan ~config/cp1", "RecordObjects", lastly)},
		{"also with --only", with(unrecorded, patchedLive(cp1), patchedLive(cp2), only("cp1")), steps("RecordObjects", "ApplyPlan ~config/cp1")},
		{"also with nothing else to do", unrecorded, "RecordObjects"},
	})
}

func TestEveryObjectIsConfirmed(t *testing.T) {
	has := with(staleManifest, func(w *world) { w.spec.Addons.HasManifests = true })
	unplaced := func(names ...string) edit { return func(w *world) { w.manifests.Unplaced = names } }
	verifyAll(t, runOf(Apply), []scenario{
		{"all are there", has, lastly},
		{"a chart brings the kind of one", with(has, chartWanted("a"), unplaced("x"), after("ReleaseAction", unplaced(), staleManifest)), steps(lastly+" all", "ReleaseAction deploy a", lastly+" none")},
		{"Talos makes it meanwhile", with(has, unplaced("x"), in(20*time.Second, unplaced())), lastly},
		{"its kind never comes", with(has, unplaced("x"), failing(lastly+" none")), steps(lastly, lastly+" none", "STOP failed")},
	})
}
