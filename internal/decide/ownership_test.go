package decide

import (
	"net/netip"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func stateOfCluster(name string) edit { return func(w *world) { w.state.Cluster = name } }
func noSecrets(w *world)              { w.state.HasSecrets = false }

var emptyState = with(notInState(cp1, cp2, cp3, w1, w2), noSecrets, stateOfCluster(""))

func TestEveryCommandRefusesTheWrongState(t *testing.T) {
	otherIDs := func(w *world) {
		for i := range w.spec.Nodes {
			w.spec.Nodes[i].VMID += 100
		}
	}
	for name, c := range map[string]Command{
		"apply": Apply, "reboot": RebootNodes, "destroy": Destroy, "forget": Forget, "recover": Recover,
		"status": Status, "backup": Backup, "read": ReadState,
	} {
		t.Run(name, func(t *testing.T) {
			verifyAll(t, refusalsOf(c), []scenario{
				{"unreadable", noAnswerFrom(stateFile), "state_unreadable"},
				{"of another name", stateOfCluster("staging"), "state_of_other_cluster staging"},
				{"without a name and with other VMs", with(stateOfCluster(""), otherIDs), "state_of_other_cluster"},
			})
		})
	}
}

func TestStateIsThisClusters(t *testing.T) {
	onlyARecord := func(w *world) { w.state.Nodes[w3] = snapshot.Record{Parts: []snapshot.Part{snapshot.PartIdentity}} }
	otherName := talosOf(cp2, func(t *snapshot.Talos) { t.Config.Cluster = "staging" })
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"its own", asItIs, ""},
		{"its name in other letters", stateOfCluster("HOME"), ""},
		{"no name, and the spec's VMs", stateOfCluster(""), ""},
		{"no name and no VM", with(newCluster, onlyARecord), ""},
		{"no name, and nodes that tell another", with(stateOfCluster(""), otherName), "state_of_other_cluster staging"},
		{"its name, and another module's VMs", func(w *world) { w.state.Foreign = []string{"proxmox_virtual_environment_vm.talos"} }, "state_of_other_module"},
		{"its name, and a patch that renames a node's cluster", otherName, ""},
	})
}

func TestWhatMustAnswerBeforeAPlan(t *testing.T) {
	for name, c := range map[string]Command{"apply": Apply, "reboot": RebootNodes, "destroy": Destroy} {
		t.Run(name, func(t *testing.T) {
			verifyAll(t, refusalsOf(c), []scenario{
				{"all answer", asItIs, ""},
				{"Proxmox does not", noAnswerFrom(proxmoxAPI), "proxmox_unreachable"},
				{"a host does not", silentHost("pve2"), "host_unreachable cp2 w2"},
				{"a host without nodes does not", silentHost("pve9"), ""},
			})
		})
	}
}

func TestNamesAreKnown(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a node and a pool", only("w1", "cp"), ""},
		{"neither a node nor a pool", only("w9"), "no_such_node_or_pool w9"},
		{"an empty name", with(orphaned(w3), only("")), "no_such_node_or_pool"},
		{"replace a node", replacing(w1), ""},
		{"replace an unknown node", replacing(w3), "no_such_node_in_spec w3"},
		{"replace a node that the spec has lost", with(dropped(w2), replacing(w2)), "no_such_node_in_spec w2"},
		{"replace a node that is left out", with(replacing(w1), only("cp")), "replace_left_out w1"},
		{"a part of a new cluster", with(newCluster, only("cp")), "built_as_a_whole"},
	})
}

func TestStateIsNotLost(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"no state and no VMs", newCluster, ""},
		{"no state, and the cluster's VMs", emptyState, "state_lost"},
		{"no keys, and the VMs of an interrupted adoption", with(noSecrets, func(w *world) {
			for _, m := range w.machines {
				m.vm.Tagged = false
			}
		}), "state_lost"},
		{"no state, and the cluster's template", with(newCluster, templateMade), "state_lost"},
		{"no state, and somebody else's VM", with(newCluster, guest(500, "database")), ""},
	})
}

func TestStateFitsVMs(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a deleted VM's ID is free", deletedByHand(w1), ""},
		{"a deleted VM's ID is a stranger's", idReused(w1), "recorded_id_taken w1"},
		{"a recorded VM may not be seen", hiddenID(121), "recorded_vm_hidden w1"},
		{"nobody tells whether a deleted VM's ID is free", with(dropped(w1), vanished(w1), silentHost("")), "proxmox_unreachable w1"},
		{"a node has other keys", answersAs(w1, snapshot.OtherCA), "state_has_other_keys w1"},
		{"an unrecorded VM answers to our keys", unrecordedNode(w1), ""},
		{"an unrecorded VM is in maintenance mode", with(unrecordedNode(w1), answersAs(w1, snapshot.Maintenance)), ""},
		{"an unrecorded VM is off", with(unrecordedNode(w1), off(w1)), ""},
		{"an unrecorded VM is silent", with(unrecordedNode(w1), mute(w1)), "stray_unproven w1"},
		{"an unrecorded VM has other keys", with(unrecordedNode(w1), answersAs(w1, snapshot.OtherCA)), "stray_unproven w1"},
		{"an unrecorded worker is silent while no control plane runs", with(unrecordedNode(w1), mute(w1), off(cp1, cp2, cp3)), ""},
		{"an orphan is silent", with(orphaned(w3), mute(w3), destroying(w3)), ""},
		{"an orphan has other keys", with(orphaned(w3), answersAs(w3, snapshot.OtherCA), destroying(w3)), "stray_unproven w3"},
		{"a recorded template is there", with(templateWanted, templateMade, templateRecorded), ""},
		{"a recorded template is gone", with(templateWanted, templateRecorded), ""},
		{"a recorded template's ID is a stranger's", with(templateRecorded, guest(templateID, "database")), "recorded_id_taken"},
	})
}

func TestLockRemembers(t *testing.T) {
	otherContract := func(w *world) { w.spec.Contract = "1.13" }
	unlocked := func(e func(*snapshot.SpecNode)) edit {
		return with(wantOf(w1, e), wantOf(w1, func(n *snapshot.SpecNode) { n.Locked = false }))
	}
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"the contract differs", otherContract, "lock_lost_contract"},
		{"the spec states another contract", with(otherContract, func(w *world) { w.spec.StatesContract = true }), ""},
		{"a node that the lock lacks stays in its place", unlocked(func(*snapshot.SpecNode) {}), ""},
		{"it gets another ID", unlocked(func(n *snapshot.SpecNode) { n.VMID = 300 }), "lock_lost_places w1"},
		{"it gets another host", unlocked(func(n *snapshot.SpecNode) { n.Host = "pve3" }), "lock_lost_places w1"},
		{"it gets another MAC", unlocked(func(n *snapshot.SpecNode) { n.MAC = "02:00:00:00:00:01" }), "lock_lost_places w1"},
		{"it gets another address", unlocked(func(n *snapshot.SpecNode) { n.Address = n.Address.Next().Next() }), "lock_lost_places w1"},
		{"a node that the lock has is moved", wantOf(w1, func(n *snapshot.SpecNode) { n.Host = "pve3" }), ""},
	})
}

func TestIDsAreFree(t *testing.T) {
	recordedForOtherHost := func(w *world) { w.state.Templates["pve2"] = snapshot.VMRecord{ID: templateID} }
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a new node's is", added(w3), ""},
		{"a stranger has it", with(added(w3), guest(123, "database")), "id_taken w3"},
		{"a guest that may not be seen has it", with(added(w3), hiddenID(123)), "id_taken w3"},
		{"nobody tells", with(added(w3), silentHost("")), "proxmox_unreachable"},
		{"another node has it", with(added(w3), wantOf(w3, func(n *snapshot.SpecNode) { n.VMID = 122 }), dropped(w2)), "id_of_other_node w3 w2"},
		{"a new template's is", templateWanted, ""},
		{"an unrecorded template of ours has it", with(templateWanted, templateMade), ""},
		{"another cluster's template has it", with(templateWanted, guest(templateID, templateName)), "id_taken"},
		{"the template of another host has it", with(templateWanted, templateMade, recordedForOtherHost), "id_taken"},
	})
}

func TestAddressesAreFree(t *testing.T) {
	newVIP := func(w *world) {
		w.spec.VIP = netip.MustParseAddr("192.0.2.200")
		for name, record := range w.state.Nodes {
			record.HasVIP = false
			w.state.Nodes[name] = record
		}
	}
	runsWithIt := talosOf(cp1, func(t *snapshot.Talos) { t.Config.VIP = "192.0.2.200" })
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a Talos answers where a new node will", with(added(w3), listener("192.0.2.23:50000")), "address_taken w3"},
		{"a Talos answers where a stopped node will", with(off(w1), listener("192.0.2.21:50000")), "address_taken w1"},
		{"a node is given another's address", wantOf(w1, func(n *snapshot.SpecNode) { n.Address = n.Address.Next() }), "address_taken w1 w2"},
		{"a new VIP is free", newVIP, ""},
		{"an API answers at a new VIP", with(newVIP, listener("192.0.2.200:6443")), "vip_taken"},
		{"an API answers at a new cluster's VIP", with(newCluster, listener("192.0.2.100:6443")), "vip_taken"},
		{"a control plane has the new VIP already", with(newVIP, runsWithIt, listener("192.0.2.200:6443")), ""},
		{"our API answers at our VIP", listener("192.0.2.100:6443"), ""},
		{"there is no VIP", func(w *world) { w.spec.VIP = netip.Addr{} }, ""},
	})
}
