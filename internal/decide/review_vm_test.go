package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestCausesInAVM(t *testing.T) {
	const address = "initialization.ip_config.ipv4.address"
	pending := vmOf(w1, func(vm *snapshot.VM) { vm.Pending = []string{"cpu"} })
	newEFIDisk := snapshot.Attribute{Path: "efi_disk.0.type", Name: "efi_disk.type", After: "4m", Reference: "efi_disk"}
	cache := func(slot string) snapshot.Attribute { return diskAttr(slot, "cache", "none", "writeback") }
	verifyAll(t, jobsOf(Apply), []scenario{
		{"memory", resized(w1), "w1 ChangeVM PowerCycle Disturbs (memory: reboot)"},
		{"memory of a stopped VM", with(resized(w1), off(w1)), "w1 ChangeVM Disturbs Revives (memory: reboot; power: live)"},
		{"a tag", retagged(w1), "w1 ChangeVM (tags: live)"},
		{"a value that stays", vmUpdated(w1, attr("memory.dedicated", "1", "1")), "w1 ChangeVM"},
		{"a bridge", vmUpdated(w1, attr("network_device.bridge", "a", "b")), "w1 ChangeVM Disturbs (bridge: live)"},
		{"the host", vmUpdated(w1, attr(snapshot.AttributeHost, "pve1", "pve2")), "w1 ChangeVM Detaches Disturbs (host: live)"},
		{"an override stops it", vmUpdated(w1, attr(snapshot.AttributeStarted, "true", "false")), "w1 ChangeVM PowerCycle (power: reboot)"},
		{"settings wait for a start", pending, "w1 PowerCycle (settings pending: reboot)"},
		{"an attribute that no row names", vmUpdated(w1, attr("unheard_of", "a", "b")), "w1 ChangeVM PowerCycle Disturbs (attribute unheard_of: reboot)"},
		{"drift is shown beside a worse setting", vmUpdated(w1, moreMemory, attr("hotplug", "usb", "")),
			"w1 ChangeVM PowerCycle Disturbs (memory: reboot; attribute hotplug: live)"},
		{"what follows from a setting is not", vmUpdated(w1, attr("bios", "seabios", "ovmf"), newEFIDisk),
			"w1 ChangeVM PowerCycle Disturbs (bios: reboot)"},
		{"nor is the rest of a new device", vmUpdated(w1, attr("hostpci.mapping", "", "gpu"), attr("hostpci.device", "", "true")),
			"w1 ChangeVM PowerCycle Disturbs (pci: reboot)"},
		{"drift within a setting's block is", vmUpdated(w1, attr("startup.order", "1", "2"), attr("startup.up_delay", "30", "-1")),
			"w1 ChangeVM (startup_order: live; attribute startup.up_delay: live)"},
		{"only the mask of an address", vmUpdated(w1, attr(address, "192.0.2.21/24", "192.0.2.21/23")), "w1 ChangeVM PowerCycle Disturbs (cidr: reboot)"},
		{"a value that the spec spells alike", vmUpdated(w1, attr("network_device.vlan_id", "", "0")),
			"w1 ChangeVM Disturbs (attribute network_device.vlan_id: live)"},

		{"the system disk grows", diskGrown(w1), "w1 ChangeVM Detaches Disturbs (disk: live)"},
		{"a data disk grows", vmUpdated(w1, diskAttr("scsi1", "size", "10", "20")), "w1 ChangeVM Detaches Disturbs (data_disk scsi1: live)"},
		{"a new data disk", vmUpdated(w1, diskAttr("scsi1", "size", "", "10"), cache("scsi1")), "w1 ChangeVM Detaches Disturbs (data_disk scsi1: live)"},
		{"a new SATA disk", vmUpdated(w1, diskAttr("sata1", "size", "", "10")), "w1 ChangeVM PowerCycle Detaches Disturbs (data_disk sata1: reboot)"},
		{"a data disk goes", dataDiskDropped, "w1 ChangeVM Detaches Disturbs (data_disk scsi1: destroy)"},
		{"one setting of all disks", vmUpdated(w1, cache("scsi0"), cache("scsi1")), "w1 ChangeVM PowerCycle Detaches Disturbs (disk_cache: reboot)"},
		{"a setting of one data disk", vmUpdated(w1, cache("scsi1")), "w1 ChangeVM PowerCycle Detaches Disturbs (disk_cache scsi1: reboot)"},
		{"an override changes the format in place", vmUpdated(w1, diskAttr("scsi0", "file_format", "raw", "qcow2")),
			"w1 ChangeVM PowerCycle Detaches Disturbs (disk_format: reboot)"},
		{"an override changes the bus in place", vmUpdated(w1, diskAttr("scsi0", "interface", "scsi0", "virtio0")), "w1 ChangeVM Detaches Disturbs (disk_bus: destroy)"},
	})
}

func TestCausesInAFirewall(t *testing.T) {
	rules := planned(snapshot.Update, snapshot.PartFirewallRules, w1, attr("rule.security_group", "", "web"))
	options := planned(snapshot.Create, snapshot.PartFirewallOptions, w1)
	const groups = "w1 ChangeVM Disturbs (security_groups: live)"
	verifyAll(t, jobsOf(Apply), []scenario{
		{"a security group", rules, groups},
		{"the options follow it", with(rules, options), groups},
		{"the options come before it", with(options, rules), groups},
		{"the options alone", options, "w1 ChangeVM Disturbs (attribute firewall: live)"},
	})
}
