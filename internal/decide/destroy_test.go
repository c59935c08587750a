package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestDestroy(t *testing.T) {
	const destroyed = "ApplyPlan -vm/cp1 -vm/w1"
	made := func(is bool) func(*snapshot.VM) { return func(vm *snapshot.VM) { vm.Creating, vm.Tagged = !is, is } }
	small := never(cp2, cp3, w2)
	verifyAll(t, runOf(Destroy), []scenario{
		{"between two backups", with(small, housekeeping), steps("TakeLease", "BackUpState before-destroy", destroyed, "BackUpState after-destroy")},
		{"a cluster that is off", with(small, off(cp1, w1)), destroyed},
		{"nothing", newCluster, ""},
		{"an earlier one has deleted the keys", with(small, noSecrets), destroyed},
		{"an orphan goes too", with(small, orphaned(w3)), steps("DeleteVM w3", destroyed)},
		{"so does a node that the state lacks", with(small, notInState(w1)), "DeleteVM w1, ApplyPlan -vm/cp1"},
		{"so does a template that the state lacks", with(small, templateWanted, templateMade), steps("DeleteVM pve1", destroyed)},
		{"a VM that is still being made turns out to be an orphan", with(small, orphaned(w3), vmOf(w3, made(false)), in(10*time.Second, vmOf(w3, made(true)))),
			steps("DeleteVM w3", destroyed)},
		{"a copy stays", with(small, copyOfW1), destroyed},
		{"the state is lost", emptyState, "refused: state_lost"},
		{"a stranger has a node's ID", idReused(w1), "refused: recorded_id_taken w1"},
		{"a VM is protected", isProtected(w1), "refused: vm_protected w1"},
		{"the plan fails", noAnswerFrom(tofuPlan), "refused: plan_failed"},
		{"an ID changes hands while the question waits", after(theQuestion, idReused(w1)), "STOP id_changed_hands w1"},
		{"Proxmox stops telling of an orphan", with(orphaned(w3), after(theQuestion, noAnswerFrom(proxmoxAPI))), "STOP proxmox_unreachable w3"},
		{"an orphan's ID changes hands", with(orphaned(w3), after(theQuestion, vmOf(w3, anotherUUID))), "STOP id_changed_hands w3"},
		{"a template's ID changes hands", with(templateMade, templateRecorded, after(theQuestion, vanished("pve1"), guest(templateID, "database"))), "STOP recorded_id_taken"},
		{"a VM is protected while the question waits", after(theQuestion, isProtected(w1)), "STOP vm_protected w1"},
		{"an ID changes hands while an orphan goes", with(orphaned(w3), after("DeleteVM", idReused(w1))), "DeleteVM w3, STOP id_changed_hands w1"},
	})
}
