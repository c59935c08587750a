package observe

import (
	"net/netip"
	"reflect"
	"testing"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestReduceVM(t *testing.T) {
	got := reduceVM(811, "pve-1", proxmox.Config{Pending: []string{"memory"}, Values: map[string]string{
		"name": "worker-01", "tags": "a;talosgen-homelab", "protection": "1", "smbios1": "family=x,uuid=1234", "cipassword": "hunter2",
		"cores": "4", "cpu": "cputype=host,flags=+aes", "memory": "current=8192", "hostpci0": "mapping=gpu",
		"net0": "virtio=02:AB:00:00:00:01,bridge=vmbr0", "ipconfig0": "gw=10.0.0.1,ip=10.0.0.5/24,ip6=fd00::5/64",
		"net1": "e1000,bridge=vmbr1,mtu=9000,macaddr=02:AB:00:00:00:02", "ipconfig1": "ip=dhcp",
		"scsi0": "tank:vm-811-disk-0,size=1T", "scsi1": "file=local:811/vm-811-disk-1.qcow2,size=10752M", "scsi9": "tank:vm-9999-pvc-a,size=1073741824",
		"scsi2": "", "sata0": "local:iso/a.iso,media=cdrom", "scsihw": "virtio-scsi-single", "tpmstate0": "tank:vm-811-disk-2,version=v2.0",
	}}, "talosgen-homelab")
	want := snapshot.VM{
		Exists: true, Guest: snapshot.Guest{ID: 811, Host: "pve-1", Name: "worker-01", Tagged: true},
		UUID: "1234", MACs: []spec.MAC{"02:ab:00:00:00:01", "02:ab:00:00:00:02"},
		Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.5"), netip.MustParseAddr("fd00::5")},
		Disks: []snapshot.Disk{
			{Slot: "scsi0", GiB: 1024, Volume: "tank:vm-811-disk-0", Own: true},
			{Slot: "scsi1", GiB: 10, Volume: "local:811/vm-811-disk-1.qcow2", Own: true},
			{Slot: "scsi9", GiB: 1, Volume: "tank:vm-9999-pvc-a"},
		},
		TPM: "tank", BIOS: "seabios", HasPCI: true, Protected: true, Bridges: map[spec.ProxmoxID]int{"vmbr0": 0, "vmbr1": 9000}, Pending: []string{"memory"},
		Hardware: snapshot.Hardware{snapshot.Cores: "4", snapshot.Sockets: "1", snapshot.CPUType: "host", snapshot.Memory: "8192"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}
