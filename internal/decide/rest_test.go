package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// notBootstrapped has a control plane and a worker with their configs, and no etcd.
var notBootstrapped = with(never(cp2, cp3, w2), bootstrapUnrecorded, etcdIs(snapshot.EtcdEmpty, cp1), func(w *world) { w.members = nil })

func TestBootstrapNeedsProof(t *testing.T) {
	const healthy = lastly + ", Notify nodes healthy cp1 w1"
	verifyAll(t, runOf(Apply), []scenario{
		{"the control plane shows an empty etcd", notBootstrapped, steps("ApplyPlan +bootstrap", healthy)},
		{"it is silent", with(notBootstrapped, mute(cp1)), "STOP may_have_etcd (cp1 unreachable)"},
		{"it falls silent while the question waits", with(notBootstrapped, after(theQuestion, mute(cp1))), "STOP may_have_etcd (cp1 unreachable)"},
		{"it does not tell of its etcd", with(notBootstrapped, etcdIs(snapshot.EtcdUnknown, cp1)), "STOP may_have_etcd (cp1 etcd unknown)"},
		{"etcd shows only during the wait, and nodes have jobs", with(bootstrapUnrecorded, hung(cp1, cp2, cp3), replacing(cp2, cp3), in(80*time.Second, back(cp1, cp2, cp3))),
			"STOP outside_approval"},
		{"etcd runs already", bootstrapUnrecorded, steps("Import bootstrap", lastly)},
	})
}

func TestTheRestOfANewCluster(t *testing.T) {
	const healthy = lastly + ", Notify nodes healthy cp1 w1"
	verifyAll(t, runOf(Apply), []scenario{
		{"an orphan goes before the bootstrap", with(orphaned(w3), destroying(w3), notBootstrapped), steps("DeleteVM w3", "ApplyPlan +bootstrap", healthy)},
		{"not if its ID has changed hands", with(orphaned(w3), destroying(w3), notBootstrapped, after("BackUpState", vmOf(w3, anotherUUID))), "STOP id_changed_hands w3"},
		{"a worker that waits for etcd comes after the bootstrap", with(notBootstrapped, unrecordedNode(w1), mute(w1), after("ApplyPlan +bootstrap", back(w1))),
			steps("Import vm/w1", "CompleteRecords w1", "ApplyPlan +bootstrap", "ApplyPlan +config/w1", healthy)},
		{"a worker that is replaced comes before it", with(built(w3), notBootstrapped, destroying(w3), planned(snapshot.Replace, snapshot.PartVM, w3), planned(snapshot.Replace, snapshot.PartFirstConfig, w3),
			unrecordedNode(w1), mute(w1), after("ApplyPlan +bootstrap", back(w1))),
			steps("Import vm/w1", "CompleteRecords w1", "ApplyPlan +bootstrap -+vm/w3", "ApplyPlan +config/w1", healthy+" w3")},
		{"a node that was reset gets its config again", with(notBootstrapped, answersAs(w1, snapshot.Maintenance)), steps("ApplyPlan +bootstrap -+config/w1", healthy)},
		{"an ID is taken while the keys are made", with(newCluster, after("ApplyPlan", guest(121, "database"))), "ApplyPlan +secrets, STOP id_taken w1"},
	})
}

func TestTheEndOfAnApply(t *testing.T) {
	const tag = "ApplyPlan ~vm/w1"
	missing := func(names ...string) edit { return func(w *world) { w.manifests.Missing = names } }
	own := planned(snapshot.Create, snapshot.PartUsers, "dns")
	verifyAll(t, runOf(Apply), []scenario{
		{"the user's own resources come after the nodes", with(own, retagged(w1)), steps(tag, "ApplyPlan +user's own/dns", lastly)},
		{"they wait while nodes are left out", with(own, retagged(w1, w2), only("w1")), tag},
		{"stale manifests alone", staleManifest, lastly},
		{"the manifests cannot be read", with(retagged(w1), noAnswerFrom(manifestList)), steps(tag, "STOP manifests_unread")},
		{"a download arrives", with(staleManifest, missing("url"), in(20*time.Second, missing())), lastly},
		{"a node that waits for a cloud controller is named", with(staleManifest, objectOf(w1, func(n *snapshot.KubeNode) { n.Uninitialized = true })), "SyncManifests, Notify await cloud w1"},
		{"a download does not", with(staleManifest, missing("url")), steps("Notify manifests missing url", lastly)},
		{"a control plane is down", with(staleManifest, after(theQuestion, off(cp2))), "STOP not_healthy (cp2 unreachable)"},
		{"a control plane needs the manifests to be Ready", with(staleManifest, notReady(cp1), after(lastly, objectOf(cp1, func(o *snapshot.KubeNode) { o.Ready = true }))), lastly},
		{"a worker does not survive them", with(staleManifest, after(lastly, notReady(w2))), steps(lastly, "STOP not_healthy (w2 not ready)")},
		{"Proxmox holds a change back", with(retagged(w1), after(tag, vmOf(w1, func(vm *snapshot.VM) { vm.Pending = []string{"cpu"} }))),
			steps(tag, lastly, "Notify work left")},
		{"the last plan fails", with(own, after(lastly, noAnswerFrom(tofuPlan))), steps("ApplyPlan +user's own/dns", lastly, "STOP plan_failed")},
	})
}
