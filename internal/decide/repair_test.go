package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestRepairOfTheState(t *testing.T) {
	attached := func(own bool) edit {
		return vmOf(w1, func(vm *snapshot.VM) { vm.Disks = append(vm.Disks, snapshot.Disk{Slot: "scsi1", Own: own}) })
	}
	wanted := wantOf(w1, func(n *snapshot.SpecNode) { n.Disks = append(n.Disks, snapshot.Disk{Slot: "scsi1"}) })
	tpm := with(wantOf(w1, func(n *snapshot.SpecNode) { n.TPM = true }), vmOf(w1, func(vm *snapshot.VM) { vm.TPM = "local" }))
	replacedUnrecorded := vmRecordOf(w1, func(r *snapshot.VMRecord) { r.ID = 300 })
	repairs := func(t *testing.T, w *world) string {
		showing("BackUpState")(w)
		w.survey(t, Apply)
		return steps(w.log...)
	}
	const copied = "BackUpState before-repair, "
	verifyAll(t, repairs, []scenario{
		{"nothing is amiss", asItIs, ""},
		{"the VM's own disk is where the spec wants one", with(wanted, attached(true)), copied + "CompleteRecords w1 scsi1"},
		{"somebody else's volume is there", with(wanted, attached(false)), ""},
		{"the spec wants no disk there", attached(true), ""},
		{"a TPM", tpm, copied + "CompleteRecords w1"},
		{"the record is of the VM that this one replaced", replacedUnrecorded, copied + "ForgetRecords vm/w1"},
		{"a refused state is left as it is", with(replacedUnrecorded, answersAs(w2, snapshot.OtherCA)), ""},
	})
}

func TestWhatIsImported(t *testing.T) {
	halfImported := with(retagged(w1), vmRecordOf(w1, func(r *snapshot.VMRecord) { r.RawImport = true }))
	verifyAll(t, runOf(Apply), []scenario{
		{"a VM that the state lacks", unrecordedNode(w1), steps("Import vm/w1", "CompleteRecords w1", "ApplyPlan +config/w1", lastly)},
		{"a stopped one, which then starts", with(unrecordedNode(cp3), off(cp3)), steps("Import vm/cp3", "CompleteRecords cp3", "ApplyPlan ~vm/cp3", "ApplyPlan +config/cp3", lastly)},
		{"not if its ID has changed hands", with(unrecordedNode(w1), after(theQuestion, vmOf(w1, anotherUUID))), "STOP id_changed_hands w1"},
		{"not one that is left out", with(unrecordedNode(w1), retagged(w2), only("w2")), "ApplyPlan ~vm/w2"},
		{"an import that was not completed", halfImported, steps("CompleteRecords w1", "ApplyPlan ~vm/w1", lastly)},
		{"a template, which may be half made", with(templateWanted, templateMade), steps("ApplyPlan -+template/pve1", lastly)},
	})
}

func TestUnreferencedDisksAreSpared(t *testing.T) {
	takesThem := vmRecordOf(w1, func(vm *snapshot.VMRecord) { vm.DeletesUnreferenced = true })
	verifyAll(t, runOf(Apply), []scenario{
		{"the VM goes", with(takesThem, removed(w1)), steps("SpareDisks, Cordon w1, Drain w1, ApplyPlan -vm/w1, DeleteNode w1", lastly)},
		{"the VM stays", with(takesThem, retagged(w1)), steps("ApplyPlan ~vm/w1", lastly)},
	})
}

func TestMovedChartsLeaveTheState(t *testing.T) {
	moved := func(w *world) {
		record := w.state.Nodes[cp1]
		record.HasMovedCharts = true
		w.state.Nodes[cp1] = record
	}
	verifyAll(t, runOf(Apply), []scenario{
		{"at the end of the move", with(patchedLive(cp1), after("ApplyPlan", moved)), steps("ApplyPlan ~config/cp1", lastly, "ShrinkRecords")},
		{"or by the next apply", moved, "ShrinkRecords"},
	})
}
