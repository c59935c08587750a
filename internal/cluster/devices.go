package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/spec"
)

// Disk is a data disk in its slot. The system disk has slot 0.
type Disk struct {
	spec.DataDisk
	Slot int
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
		disk := Disk{block, m.locked.Disks.Entries[block.Name].Val}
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

func (x *expansion) checkDevices(m *member) {
	slices.SortFunc(m.PCI, func(a, b spec.PCI) int { return cmp.Compare(a.Name, b.Name) })
	for i, device := range m.PCI {
		if device.PCIe.Val && !strings.Contains(string(m.MachineType.Val), "q35") {
			x.diags.Errorf(device.PCIe.At, "PCI Express needs q35", `%s has the machine type %s. Remove pcie, or set machine = "q35".`, m.Name, m.MachineType.Val)
		} else if i == 16 {
			x.diags.Errorf(device.At, "Too many PCI devices", "A VM can have 16. Remove some.")
		}
	}
	if x.Image.SecureBoot.Val {
		if m.BIOS.Override("ovmf"); m.BIOS.Val != "ovmf" {
			x.diags.Errorf(m.BIOS.At, "Secure Boot needs UEFI", "image has secure_boot (line %d), which seabios cannot do. Remove bios.", x.Image.SecureBoot.At.Start.Line)
		}
	}
	if len(m.SecurityGroups.Items) > 0 && !slices.ContainsFunc(m.NICs, func(n NIC) bool { return n.Firewall.Val || n.Firewall.Broken() }) {
		x.diags.Errorf(m.SecurityGroups.At, "Security groups without a firewall", "They act only on networks with firewall = true, and there is none. Set that, or remove them.")
	}
}

// labelTopology gives a node its region and zone, unless its own labels do.
func (x *expansion) labelTopology(m *member) {
	if !x.Proxmox.Region.Known() {
		return
	}
	entries := map[spec.LabelKey]spec.Value[spec.LabelValue]{}
	maps.Copy(entries, m.Labels.Entries)
	for key, text := range map[spec.LabelKey]spec.LabelValue{"topology.kubernetes.io/region": x.Proxmox.Region.Val, "topology.kubernetes.io/zone": spec.LabelValue(m.Host)} {
		value := entries[key]
		value.Derive(text)
		entries[key] = value
	}
	m.Labels.Entries = entries
}

// Template is a VM that nodes are cloned from.
type Template struct {
	// Key says what it serves: a host, a schematic, and a kind of disk.
	Key        string
	Slot, VMID int
	// Node is the first of the nodes that it serves.
	Node *Node
}

// Name is the template's name in Proxmox.
func (t Template) Name() string { return fmt.Sprint(TemplatePrefix, t.VMID) }

// TemplatePrefix begins the name of every template.
const TemplatePrefix = "talos-template-"

const templatesInBlock = 9000

// assignTemplates runs on the sorted nodes, once they have their IDs.
func (x *expansion) assignTemplates() {
	if x.Image.Source.Val != "template" {
		return
	}
	slots, taken, ids := map[string]int{}, map[int]bool{}, map[int]*Node{}
	for _, t := range x.lock.Templates {
		slots[t.Name], taken[t.Slot.Val] = t.Slot.Val, true
	}
	for _, n := range x.Nodes {
		ids[n.VMID] = n
	}
	first := x.Image.FirstTemplateID
	first.Override(idBlock(x.Name) + templatesInBlock)
	for _, n := range x.Nodes {
		n.Template = fmt.Sprintf("%s/%s/%s-%s", n.Host, n.Schematic.ShortID(), n.DiskBus.Val, n.DiskFormat.Val)
		if slices.ContainsFunc(x.Templates, func(t Template) bool { return t.Key == n.Template }) {
			continue
		}
		slot, locked := slots[n.Template]
		for !locked && taken[slot] {
			slot++
		}
		taken[slot] = true
		x.Templates = append(x.Templates, Template{n.Template, slot, first.Val + slot, n})
		if holder := ids[first.Val+slot]; holder != nil {
			x.diags.Errorf(first.Or(x.Image.At), "VM ID used twice", "The template on %s would get %d, which %s has. Choose another first_template_id.", n.Host, holder.VMID, holder.Name)
		}
	}
	slices.SortFunc(x.Templates, func(a, b Template) int { return cmp.Compare(a.Key, b.Key) })
}

// checkGivenImage holds nodes to one schematic when they all boot a disk image that is there.
func (x *expansion) checkGivenImage() {
	file := x.Image.FileID
	if !file.Stated() || x.Image.Source.Val == "iso" {
		return
	}
	if i := slices.IndexFunc(x.Nodes, func(n *Node) bool { return n.Schematic != x.Nodes[0].Schematic }); i >= 0 {
		x.diags.Errorf(file.At, "One image for unlike nodes", "%s and %s differ in extensions or kernel_args, and would both boot this file. Make them alike, remove file_id, or use an ISO.", x.Nodes[0].Name, x.Nodes[i].Name)
	}
}

// HasLocalISO reports whether each VM mounts a file that only its own host has.
func (c *Cluster) HasLocalISO() bool {
	return c.Image.Source.Val == "iso" && !c.Image.Shared.Val && !c.Image.FileID.Stated()
}
