package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestASurveyWaitsOnlyForWhatIsUnderWay(t *testing.T) {
	waits := func(t *testing.T, w *world) string {
		start := w.now
		w.survey(t, Apply)
		return wordIf(w.now.Sub(start) > time.Second, "waits")
	}
	creating := func(vm *snapshot.VM) { vm.Creating = true }
	verifyAll(t, waits, []scenario{
		{"a healthy cluster", asItIs, ""},
		{"a node's VM is being made", with(added(w3), guest(123, "", creating)), "waits"},
		{"somebody else's VM is being made", guest(500, "", creating), ""},
		{"a node is going down", talosOf(w1, func(t *snapshot.Talos) { t.Leaving = true }), "waits"},
		{"a held node is silent", with(heldByEarlierRun(w1), mute(w1)), "waits"},
		{"a held node is silent, and to be replaced", with(heldByEarlierRun(w1), mute(w1), replacing(w1)), ""},
		{"a node that no run has touched is silent", mute(w1), ""},
		{"a control plane is silent, and nobody knows whether it is held", with(mute(cp1), noAnswerFrom(kubernetesAPI)), "waits"},
		{"a new VM is silent", with(blankVM(w3), mute(w3)), "waits"},
		{"a new VM is off", with(blankVM(w3), off(w3)), ""},
	})
}

func TestTofuDoesNotPlanAgainstWhatIsRefused(t *testing.T) {
	for name, c := range map[string]Command{"apply": Apply, "destroy": Destroy, "recover": Recover} {
		plans := func(t *testing.T, w *world) string { return wordIf(w.survey(t, c).Plan.Known(), "plans") }
		t.Run(name, func(t *testing.T) {
			verifyAll(t, plans, []scenario{
				{"a healthy cluster", asItIs, "plans"},
				{"another cluster's state", stateOfCluster("staging"), ""},
				{"a stranger's VM", idReused(w1), ""},
			})
		})
	}
}
