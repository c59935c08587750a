package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestVMCanChange(t *testing.T) {
	migrated := vmUpdated(w1, attr(snapshot.AttributeHost, "pve1", "pve2"))
	hasPCI := vmOf(w1, func(vm *snapshot.VM) { vm.HasPCI = true })
	poolDeleted := with(vmRecordOf(w1, func(r *snapshot.VMRecord) { r.Pool = "lab" }),
		vmUpdated(w1, attr("pool_id", "lab", "")), planned(snapshot.Delete, snapshot.PartPool, "lab"))
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a disk grows", diskGrown(w1), ""},
		{"a disk shrinks", vmUpdated(w1, diskAttr("scsi0", "size", "20", "9")), "disk_shrinks w1"},
		{"a disk changes beside a volume, which a drain frees", with(diskGrown(w1), hasVolume(w1)), ""},
		{"a disk changes beside a volume of a stopped node", with(diskGrown(w1), hasVolume(w1), off(w1)), "volume_would_detach w1"},
		{"the memory changes beside a volume of a stopped node", with(resized(w1), hasVolume(w1), off(w1)), ""},
		{"the CD drive goes", vmUpdated(w1, attr(snapshot.AttributeCDROM, "ide0", "")), "leaves_iso"},
		{"the CD drive moves", vmUpdated(w1, attr(snapshot.AttributeCDROM, "ide0", "ide2")), ""},
		{"its pool is deleted", poolDeleted, "leaves_pool lab"},
		{"its pool makes way for another", with(poolDeleted, func(w *world) { w.spec.HasPool = true }), ""},
		{"it migrates", migrated, ""},
		{"it migrates with a PCI device", with(migrated, hasPCI), "cannot_migrate w1"},
		{"it migrates with a PCI device while it is off", with(migrated, hasPCI, off(w1)), ""},
		{"it migrates with an ISO of its host", with(migrated, func(w *world) { w.spec.HasLocalISO = true }), "cannot_migrate w1"},
	})
}
