package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestAVMIsStillOurs(t *testing.T) {
	const changedHands = "id_changed_hands w1"
	lookalike := vmOf(w1, anotherUUID)
	duringCheck := func(edits ...edit) edit { return with(withCheck, after("RunCheck", edits...)) }
	appears := guest(123, w3, tagged)
	verifyAll(t, runOf(Apply), []scenario{
		{"a stranger has its ID after the question", with(removed(w1), after(theQuestion, idReused(w1))), "STOP " + changedHands},
		{"after the check", with(removed(w1), duringCheck(idReused(w1))), "RunCheck w1, STOP " + changedHands},
		{"after the drain", with(removed(w1), after("Drain", idReused(w1))), stoppedAfterDrain("w1", changedHands)},
		{"a VM with all its marks has its ID", with(removed(w1), after("Drain", lookalike)), stoppedAfterDrain("w1", changedHands)},
		{"a guest that may not be seen has its ID", with(removed(w1), after("Drain", hiddenID(121))), stoppedAfterDrain("w1", changedHands)},
		{"an orphan's ID changes hands", with(orphaned(w3), destroying(w3), after("Drain", vmOf(w3, anotherUUID))),
			stoppedAfterDrain("w3", "id_changed_hands w3")},
		{"it is merely gone", with(removed(w1), duringCheck(vanished(w1))), steps("RunCheck w1", "Cordon w1", "ApplyPlan -vm/w1", "DeleteNode w1", lastly)},
		{"before a live change", with(relabelled(w1), duringCheck(idReused(w1))), "RunCheck w1, STOP " + changedHands},
		{"before a change of taints", with(retainted(w1), duringCheck(idReused(w1))), "RunCheck w1, STOP " + changedHands},
		{"between its taints and its config", with(retainted(w2), after("SwapTaints", vmOf(w2, anotherUUID))), "SwapTaints w2, STOP id_changed_hands w2"},
		{"before a member leaves etcd", with(removed(cp3), after("Drain", idReused(cp3))), stoppedAfterDrain("cp3", "id_changed_hands cp3")},
		{"while it is off for a resize", with(resized(w1), after("ShutDown", idReused(w1))), "Cordon w1, Drain w1, ShutDown w1, STOP " + changedHands},
		{"before it is started", with(off(w1), after(theQuestion, lookalike)), "STOP " + changedHands},
		{"a stranger takes a new node's ID", with(added(w3), duringCheck(guest(123, "database"))), "RunCheck w3, STOP id_taken w3"},
		{"a VM with a new node's marks appears", with(added(w3), duringCheck(appears)), "RunCheck w3, STOP id_taken w3"},
	})
}

func anotherUUID(vm *snapshot.VM) { vm.UUID = "another" }
