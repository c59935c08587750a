package tfmodule

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/tfstate"
)

func TestReduceState(t *testing.T) {
	records := recordedState(t)
	vip := netip.MustParseAddrPort(strings.TrimPrefix(records.kubeconfig.Host, "https://")).Addr()
	state := records.Reduce(vip)
	expectNoSecret(t, state)
	if state.Cluster != "homelab" || !state.HasSecrets || !state.Bootstrapped || state.Contract != "1.13" || state.Serial == 0 {
		t.Errorf("the cluster is %+v", state)
	}
	if state.KubeconfigExpires.IsZero() || state.TalosconfigExpires.IsZero() || len(state.HostFiles) != 1 || len(state.Schematics) != 1 {
		t.Errorf("the certificates and images are %+v", state)
	}
	if cp := state.Nodes["cp-01"]; cp.Role != talos.ControlPlane || !cp.HasVIP || cp.Address != vip.Next() {
		t.Errorf("the control plane is %+v", cp)
	}
	node := state.Nodes[worker]
	if node.Role != talos.Worker || node.Pool != "worker" || !node.Configured || node.HasVIP {
		t.Errorf("the worker is %+v", node)
	}
	want := snapshot.VMRecord{ID: 811, Host: "pve-1", Name: "worker-01", MAC: node.VM.MAC, Disks: []snapshot.Disk{{Slot: "scsi0", GiB: 100}, {Slot: "scsi1", GiB: 10}}}
	want.DeletesUnreferenced = true // as the first release has left it
	if !reflect.DeepEqual(*node.VM, want) || !strings.HasPrefix(string(want.MAC), "02:") {
		t.Errorf("its VM is %+v", *node.VM)
	}
}

func TestAStateThatIsCutShortStillTellsItsClusterAndRoles(t *testing.T) {
	state := recordedState(t).State
	for i, record := range state.Resources {
		if record.Type == "talos_machine_configuration_apply" {
			state.Resources[i].Instances = nil
		}
	}
	records, err := ReadRecords(state)
	if err != nil {
		t.Fatal(err)
	}
	reduced := records.Reduce(netip.Addr{})
	if cp := reduced.Nodes["cp-01"]; reduced.Cluster != "homelab" || cp.Role != talos.ControlPlane || cp.Configured {
		t.Errorf("the cluster is %q, and its control plane %+v", reduced.Cluster, cp)
	}
	for _, address := range records.Recorded() {
		if address.Part == snapshot.PartConfig || address.Part == snapshot.PartUsers {
			t.Errorf("%v counts as recorded", address)
		}
	}
}

func TestDisksAndATPMAreAddedToARecord(t *testing.T) {
	vm := &snapshot.VM{TPM: "tank", Disks: []snapshot.Disk{{Slot: "scsi2", GiB: 7, Volume: "tank:vm-811-disk-2"}, {Slot: "scsi9", Volume: "tank:vm-9999-pvc"}}}
	before := recordedState(t)
	text, err := before.Edited(ResourceOf(snapshot.PartVM), func(key string, record tfstate.Attributes) {
		if key == string(worker) {
			AddDisks(record, vm, []string{"scsi1", "scsi2"})
			AddTPM(record, vm)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	state, _ := tfstate.Parse(text)
	after, err := ReadRecords(state)
	if err != nil {
		t.Fatal(err)
	}
	got := after.Reduce(netip.Addr{}).Nodes[worker].VM
	if len(got.Disks) != 3 || got.Disks[2] != (snapshot.Disk{Slot: "scsi2", GiB: 7}) || !got.TPM {
		t.Errorf("the record is %+v", got)
	}
	if after.Serial != before.Serial+1 || !after.IsOfSameCluster(before) {
		t.Errorf("the serial went from %d to %d, or the keys have changed", before.Serial, after.Serial)
	}
}

func TestAnotherModulesState(t *testing.T) {
	state, err := tfstate.Parse([]byte(`{"version": 4, "resources": [
		{"mode": "data", "module": "module.talos", "type": "talos_machine_configuration", "name": "cp", "instances": [{"attributes": {"cluster_name": "old"}}]},
		{"mode": "managed", "type": "talos_machine_secrets", "name": "this", "instances": [{"attributes": {}}]},
		{"mode": "managed", "type": "local_file", "name": "notes", "instances": [{"attributes": {}}]},
		{"mode": "managed", "module": "module.talos", "type": "proxmox_virtual_environment_vm", "name": "node", "instances": [{"attributes": {}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	records, err := ReadRecords(state)
	if err != nil {
		t.Fatal(err)
	}
	got := records.Reduce(netip.Addr{})
	if want := []string{"module.talos.proxmox_virtual_environment_vm.node"}; got.Cluster != "old" || !reflect.DeepEqual(got.Foreign, want) {
		t.Errorf("the cluster is %q, and foreign are %q", got.Cluster, got.Foreign)
	}

	own := recordedState(t)
	own.Resources = append(own.Resources, state.Resources[3])
	if foreign := own.Reduce(netip.Addr{}).Foreign; foreign != nil {
		t.Errorf("a VM of the user's own beside the cluster makes it foreign: %q", foreign)
	}
}

func TestASecretInAKernelArgumentIsHidden(t *testing.T) {
	got := ReadSchematic("customization:\n  extraKernelArgs: [quiet, 'siderolink.api=https://omni.example?jointoken=0123456789abcdef']\n").KernelArgs
	if len(got) != 2 || got[0] != "quiet" || strings.Contains(got[1], "0123") || !strings.HasPrefix(got[1], "siderolink.api=") {
		t.Errorf("got %q", got)
	}
}
