package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func leaseFrom(checkout string) edit {
	return func(w *world) {
		w.lease = snapshot.Lease{Holder: snapshot.Holder{Run: "other", Checkout: checkout}, Version: "1"}
	}
}

func leaseRenewed(w *world) { w.lease.Version += "1" }
func newSerial(w *world)    { w.state.Serial++ }

func TestTakingTheLease(t *testing.T) {
	taking := func(t *testing.T, w *world) string {
		start, waited := w.now, time.Duration(0)
		with(only("w1"), showing("TakeLease"), hiding("Cordon", "Drain", "Uncordon"), after("TakeLease", func(w *world) { waited = w.now.Sub(start) }))(w)
		return phrase(runOf(RebootNodes)(t, w), wordIf(waited >= time.Second, "after "+waited.Truncate(time.Second).String()))
	}
	verifyAll(t, taking, []scenario{
		{"nobody has it", asItIs, "TakeLease, Reboot w1"},
		{"a killed run in this checkout has it", leaseFrom("here"), "TakeLease, Reboot w1"},
		{"a run elsewhere has it and is silent", leaseFrom("there"), "TakeLease, Reboot w1 after 1m0s"},
		{"a run elsewhere renews it", with(leaseFrom("there"), in(50*time.Second, leaseRenewed)), "STOP lease_held"},
		{"a run elsewhere gives it up", with(leaseFrom("there"), in(8*time.Second, func(w *world) { w.lease = snapshot.Lease{} })), "TakeLease, Reboot w1 after 10s"},
		{"its holder may be restarting the API", with(leaseFrom("there"), in(8*time.Second, noAnswerFrom(kubernetesAPI))), "STOP lease_held"},
		{"it cannot be written", failing("TakeLease"), "TakeLease, TakeLease, TakeLease, STOP failed"},
		{"the API comes back before the step", with(noAnswerFrom(kubernetesAPI), in(8*time.Second, answerFrom(kubernetesAPI))), "TakeLease, Reboot w1 after 10s"},
	})
}

func TestEveryChangingCommandRespectsOtherRuns(t *testing.T) {
	for name, c := range map[string]struct {
		Command
		given edit
	}{
		"apply": {Apply, resized(w1)}, "reboot": {RebootNodes, asItIs}, "destroy": {Destroy, asItIs},
		"forget": {Forget, lostWithHost(cp3)}, "recover": {Recover, destroying(cp1, cp2, cp3)},
	} {
		t.Run(name, func(t *testing.T) {
			verifyAll(t, runOf(c.Command), []scenario{
				{"another run is alive", with(c.given, leaseFrom("there"), in(10*time.Second, leaseRenewed)), "STOP lease_held"},
				{"the state changes while the question waits", with(c.given, after(theQuestion, newSerial)), "STOP state_changed"},
				{"the state changes while the Lease is watched", with(c.given, leaseFrom("there"), in(10*time.Second, newSerial)), "STOP state_changed"},
				{"the state can no longer be read", with(c.given, after(theQuestion, noAnswerFrom(stateFile))), "STOP state_unreadable"},
			})
		})
	}
}
