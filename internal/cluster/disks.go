package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/spec"
)

// Disk is a data disk in its slot. The system disk has slot 0.
type Disk struct {
	spec.DataDisk
	Slot int
	// HolderID is that of the VM which owns the disk if it is kept. It follows from the names alone, so that
	// neither a lost lock nor a lost state can give one node another's data.
	HolderID int
}

// HolderPrefix begins the name of a VM that owns a kept disk, and never runs.
const HolderPrefix = "talos-disk-"

// DiskKey names a data disk in the module, and for --allow-destroy.
func (n *Node) DiskKey(d Disk) string { return n.Name + "/" + d.Name }

// KeepsDisks reports whether any of the node's outlives its VM.
func (n *Node) KeepsDisks() bool {
	return slices.ContainsFunc(n.Disks, func(d Disk) bool { return d.Keep.Val })
}

// HolderName is that of a kept disk's VM.
func (n *Node) HolderName(d Disk) string { return HolderPrefix + n.Name + "-" + d.Name }

// holderID has nine digits, and so is far from the IDs of nodes and from those that people choose.
func holderID(cluster, key string) int {
	const lowest, count = 100_000_000, 900_000_000
	sum := sha256.Sum256([]byte(strings.ToLower(cluster + "/" + key)))
	return lowest + int(binary.BigEndian.Uint64(sum[:])%count)
}

// SlotName is what Proxmox calls one of the node's slots, as in "scsi1".
func (n *Node) SlotName(slot int) string { return n.DiskBus.Val + strconv.Itoa(slot) }

// DiskByID is a disk's name in the guest, which no other disk's coming or going changes.
// A SCSI disk shows no serial, and the others have the one that the module gives them.
func (n *Node) DiskByID(slot int) string {
	serial := "system"
	if slot > 0 {
		serial = fmt.Sprint("data", slot)
	}
	return "/dev/disk/by-id/" + map[string]string{
		"scsi": fmt.Sprint("scsi-0QEMU_QEMU_HARDDISK_drive-scsi", slot), "virtio": "virtio-" + serial, "sata": "ata-QEMU_HARDDISK_" + serial,
	}[n.DiskBus.Val]
}

var lastSlot = map[string]int{"scsi": 30, "virtio": 15, "sata": 5}

// assignDisks keeps each data disk in its slot. A slot is never given to another name: the removal
// may not have been applied yet, and the provider would hand the new disk the old one's volume.
func (x *expansion) assignDisks(m *member) {
	taken := map[int]bool{}
	m.FormerDisks = map[string]int{}
	for name, slot := range m.locked.Disks.Entries {
		taken[slot.Val], m.FormerDisks[name] = true, slot.Val
	}
	paths := map[string]string{}
	for _, block := range m.DataDisks {
		disk := Disk{DataDisk: block, Slot: m.locked.Disks.Entries[block.Name].Val}
		disk.HolderID = holderID(x.Name, m.DiskKey(disk))
		for next := 1; disk.Slot == 0; next++ {
			if !taken[next] {
				disk.Slot, taken[next] = next, true
			}
		}
		delete(m.FormerDisks, block.Name)
		disk.Datastore.Derive(m.Datastore.Val)
		switch path := disk.Path(); {
		case disk.Size.Unset() || disk.Size.Stated() && disk.Size.Val == 0:
			x.diags.Errorf(disk.Size.Or(disk.At), "Missing size", `The data disk %s has no size. Give it one, as in size = "100GiB".`, disk.Name)
		case disk.Slot > lastSlot[m.DiskBus.Val]:
			x.diags.Errorf(disk.At, "Too many disks", "The %s bus has room for %d data disks. Remove one, use scsi, or delete from the lock the disks that the VM no longer has.", m.DiskBus.Val, lastSlot[m.DiskBus.Val])
		case path != "" && paths[path] != "":
			x.diags.Errorf(disk.Mount.Or(disk.At), "Mount point used twice", "The data disk %s is mounted at %s already. Choose another path.", paths[path], path)
		default:
			paths[path] = disk.Name
		}
		m.Disks = append(m.Disks, disk)
	}
	slices.SortFunc(m.Disks, func(a, b Disk) int { return cmp.Compare(a.Slot, b.Slot) })
}
