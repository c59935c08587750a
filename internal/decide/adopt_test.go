package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// givenTheState begins the snapshot with the state that the adoption would write.
func givenTheState(outcomeIn outcome) outcome {
	return func(t *testing.T, w *world) string {
		w.startsWithState = true
		return outcomeIn(t, w)
	}
}

func TestReviewOfAnAdoption(t *testing.T) {
	preview := Adopt([]snapshot.Import{{Address: snapshot.PartVM.Of(w1)}})
	verifyAll(t, givenTheState(jobsOf(preview)), []scenario{
		{"an import that changes nothing is no job", asItIs, ""},
		{"the first config is", adopted(w1), "w1 Configure (config unrecorded: live)"},
		{"so is a difference from the spec", resized(w2), "w2 ChangeVM PowerCycle Disturbs (memory: reboot)"},
	})
	verifyAll(t, givenTheState(refusalsOf(preview)), []scenario{
		{"no flag is offered for a loss", planned(snapshot.Replace, snapshot.PartVM, w2), ""},
		{"the guard holds", vmUpdated(w2, diskAttr("scsi0", "size", "20", "10")), "disk_shrinks w2"},
		{"a new node's ID is taken", with(added(w3), guest(123, "database")), "id_taken w3"},
		{"a host is silent", silentHost("pve3"), "host_unreachable cp3"},
		{"the plan fails", noAnswerFrom(tofuPlan), "plan_failed"},
	})
}

func TestAdoption(t *testing.T) {
	adoption := Adopt([]snapshot.Import{
		{Address: snapshot.Address{Part: snapshot.PartSecrets}}, {Address: snapshot.Address{Part: snapshot.PartBootstrap}},
		{Address: snapshot.PartVM.Of(cp1)}, {Address: snapshot.PartVM.Of(w1)},
	})
	const vms = "Import vm/cp1 vm/w1, CompleteRecords cp1 w1"
	handMade := with(never(cp2, cp3, w2), adopted(cp1, w1), planned(snapshot.Create, snapshot.PartIdentity, cp1))
	verifyAll(t, givenTheState(runOf(adoption)), []scenario{
		{"no node changes, and the secrets go last", with(handMade, relabelled(w1)), steps(vms, "Import bootstrap", "ApplyPlan +identity/cp1", "Import secrets")},
		{"a failure leaves the state without them", with(handMade, failing("CompleteRecords")), steps(vms, "STOP failed")},
		{"an identity pulls in a VM", with(handMade, func(w *world) {
			w.pulledIn = []snapshot.Change{{Address: snapshot.PartVM.Of(w1), Verb: snapshot.Update}}
		}), steps(vms, "Import bootstrap", "STOP pulled_in")},
	})
}
