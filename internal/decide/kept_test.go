package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestKeptDisks(t *testing.T) {
	const disk NodeName = "w1/data"
	kept, quiet := keptDisk(w1), hiding("Cordon", "Drain", "Uncordon", "DeleteNode", "ForgetRecords", lastly)
	dropsDisk := with(vmUpdated(w1, diskAttr("scsi1", "size", "10", "")), andThatChange(func(c *snapshot.Change) { c.Slots = []string{"scsi0", "scsi1"} }),
		wantOf(w1, func(n *snapshot.SpecNode) { n.Disks, n.DataDisks = n.Disks[:1], nil }))
	released := planned(snapshot.Delete, snapshot.PartHolder, disk)
	verifyAll(t, runOf(Apply), []scenario{
		{"nothing to do", kept, ""},
		{"a disk that exists is handed over while its VM is off", with(quiet, ownDiskToKeep(w1), showing("Import")), "ShutDown w1, HandOverDisk w1, AttachDisk w1, Import holder/w1/data, ApplyPlan ~vm/w1"},
		{"a kill has left it with its holder alone", with(quiet, kept, noVolume(w1), off(w1), vmUpdated(w1, diskAttr("scsi1", "size", "", "10"))), "AttachDisk w1, ApplyPlan ~vm/w1"},
		{"but not while its VM is replaced", with(ownDiskToKeep(w1), replacing(w1)), "refused: disk_not_kept_yet w1 w1/data"},
		{"it grows through its node", with(quiet, kept, wantOf(w1, func(n *snapshot.SpecNode) { n.Disks[1].GiB = 20 }), retagged(w1)), "GrowDisk w1, ApplyPlan ~vm/w1"},
		{"a removed node's disk has to be named", with(kept, removed(w1), released), "refused: kept_disk_not_named unless --allow-destroy"},
		{"and goes after its node", with(quiet, kept, dropped(w1), released, destroying(w1, disk)), "ApplyPlan -vm/w1, DeleteHolder w1/data"},
		{"also before there is an etcd", with(quiet, hiding("Notify"), never(cp2, cp3, w2), kept, notBootstrapped, dropped(w1), released, destroying(w1, disk)), "ApplyPlan -vm/w1, DeleteHolder w1/data, ApplyPlan +bootstrap"},
		{"not while it is attached", with(quiet, kept, released, destroying(disk), wantOf(w1, func(n *snapshot.SpecNode) { n.DataDisks = nil })), "STOP kept_disk_in_use w1 w1/data"},
		{"it does not shrink, even for a new VM", with(kept, wantOf(w1, func(n *snapshot.SpecNode) { n.Disks[1].GiB = 5 }), replacing(w1)), "refused: kept_disk_shrinks w1/data"},
		{"naming it is enough to detach it", with(quiet, kept, dropsDisk, released, destroying(disk), after("ApplyPlan", noVolume(w1))), "ApplyPlan ~vm/w1, DeleteHolder w1/data"},
		{"while its holder stays, the node has to be named", with(kept, dropsDisk), "refused: disk_not_named w1 unless --allow-destroy"},
		{"keep cannot be undone", with(kept, wantOf(w1, func(n *snapshot.SpecNode) { n.DataDisks[0].Keep = false })), "refused: disk_stays_kept w1/data"},
		{"its holder is never replaced", with(kept, planned(snapshot.Replace, snapshot.PartHolder, disk)), "refused: holder_tainted w1/data"},
		{"node and holder each have a volume", with(kept, vmOf(w1, func(vm *snapshot.VM) { vm.Disks[1].Own = true })), "refused: disk_has_two_volumes w1 w1/data"},
		{"a stranger has the holder's ID", with(ownDiskToKeep(w1), guest(keptDiskOf(w1).HolderID, "database")), "refused: id_taken w1/data"},
		{"a holder that has outlived the state is recorded", with(quiet, kept, func(w *world) { w.state.Holders = nil }), "ApplyPlan holder/w1/data"},
	})
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a rebuild says that it stays", with(kept, replacing(w1)), "w1 Replace (replace asked: replace; disk is kept scsi1: none)"},
	})
	small := with(never(cp2, cp3, w2), quiet, kept, func(w *world) { w.state.Resources = []snapshot.Address{{Part: snapshot.PartVM}} })
	verifyAll(t, runOf(Destroy), []scenario{
		{"destroy leaves it", small, "ApplyPlan -vm/cp1 -vm/w1"},
		{"unless it is named", with(small, destroying(disk)), "ApplyPlan -vm/cp1 -vm/w1, DeleteHolder w1/data"},
	})
}

func TestWhereTheNextVMsUUIDComesFrom(t *testing.T) {
	source := func(t *testing.T, w *world) string {
		request := w.survey(t, Apply).Plan.Value.Request
		return phrase(map[int]string{specNodeOf(w1).VMID: "the VM", keptDiskOf(w1).HolderID: "the holder"}[request.Found.UUIDs[w1]], listed(request.Replace, addressWords))
	}
	recorded := func(r snapshot.UUIDRecord) edit { return func(w *world) { w.state.UUIDs[w1] = r } }
	kept, gone, lost := keptDisk(w1), deletedByHand(w1), func(w *world) { w.state.UUIDs = nil }
	verifyAll(t, source, []scenario{
		{"the state has it", kept, ""},
		{"it lacks it", with(kept, lost), "the VM"},
		{"it has another", with(kept, recorded(snapshot.UUIDRecord{Digest: "old"})), "the VM uuid/w1"},
		{"the VM is gone", with(kept, gone), ""},
		{"and so is the record", with(kept, gone, lost), "the holder"},
		{"or that was made up while the host was down", with(kept, gone, recorded(snapshot.UUIDRecord{Digest: "new", Guessed: true})), "the holder uuid/w1"},
	})
}
