package decide

import (
	"net/netip"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestWhichVMIsTheRecordedOne(t *testing.T) {
	const taken = "recorded_id_taken w1"
	renamed := vmOf(w1, func(vm *snapshot.VM) { vm.Name = "other" })
	untagged := vmOf(w1, func(vm *snapshot.VM) { vm.Tagged = false })
	otherMAC := vmOf(w1, func(vm *snapshot.VM) { vm.MACs = nil })
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"the MAC is enough", with(renamed, untagged), ""},
		{"the tag and the name are enough", otherMAC, ""},
		{"the tag and the name that the spec now gives", with(otherMAC, renamed, wantOf(w1, func(n *snapshot.SpecNode) { n.VMName = "other" })), ""},
		{"the name alone is not", with(otherMAC, untagged), taken},
		{"the tag alone is not", with(otherMAC, renamed), taken},
		{"a container never is", vmOf(w1, func(vm *snapshot.VM) { vm.Container = true }), taken},
	})
}

// copyOfW1 has the tag and the cloud-init drive of its original, and a MAC from Proxmox.
var copyOfW1 = guest(500, "copy", tagged, func(vm *snapshot.VM) { vm.Addresses = []netip.Addr{specNodeOf(w1).Address} })

func TestStraysOrphansAndCopies(t *testing.T) {
	statedMAC := func(name NodeName) edit {
		return vmOf(name, func(vm *snapshot.VM) { vm.MACs = []spec.MAC{"52:54:00:00:00:01"} })
	}
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a node's VM that the state lacks", unrecordedNode(w1), "w1 ChangeVM Configure Revives (unrecorded: create)"},
		{"the same under an ID that the spec has changed since", with(unrecordedNode(w1), wantOf(w1, func(n *snapshot.SpecNode) { n.VMID = 300 })),
			"w1 ChangeVM Configure Revives (unrecorded: create)"},
		{"an addition that was killed and undone", orphaned(w3), "w3 Remove (orphaned: destroy)"},
		{"an orphan that only its MAC gives away", with(orphaned(w3), unregistered(w3)), "w3 Remove (orphaned: destroy)"},
		{"an orphan that only its Node gives away", with(orphaned(w3), statedMAC(w3)), "w3 Remove (orphaned: destroy)"},
		{"an orphan that only etcd gives away", with(orphaned(cp4), statedMAC(cp4), unregistered(cp4)), "cp4 Remove (orphaned: destroy)"},
		{"a stopped VM with the name of a Node may be a copy", with(orphaned(w3), statedMAC(w3), off(w3)), ""},
		{"a tagged VM of which nothing else knows", with(orphaned(w3), statedMAC(w3), unregistered(w3)), ""},
		{"an untagged VM with a node's marks", with(orphaned(w3), vmOf(w3, func(vm *snapshot.VM) { vm.Tagged = false })), ""},
		{"a copy", copyOfW1, ""},
		{"a copy with its original's name", with(copyOfW1, vmOf("copy", func(vm *snapshot.VM) { vm.Name = "w1" })), ""},
		{"a backup that is restored under another ID, and stopped", with(deletedByHand(w1), copyOfW1, vmOf("copy", func(vm *snapshot.VM) {
			vm.Name, vm.MACs = "w1", []spec.MAC{specNodeOf(w1).MAC}
		})), "w1 Add (VM deleted: create)"},
		{"a running copy whose original is gone", with(deletedByHand(w1), copyOfW1, back("copy"), vmOf("copy", func(vm *snapshot.VM) { vm.Name = "w1" })),
			"w1 Add (VM deleted: create)"},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"a copy is named in a warning", copyOfW1, "VMs left alone copy"},
		{"a stranger's VM is not", guest(500, "database"), ""},
		{"nor is a template", templateMade, ""},
	})
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a VM with a new node's ID and name, but no tag", with(added(w3), guest(123, w3)), "id_taken w3"},
		{"a copy with a new node's ID", with(added(w3), guest(123, "copy", tagged)), "id_taken w3"},
	})
}
