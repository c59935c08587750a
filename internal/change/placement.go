package change

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/spec"
)

type differences []spec.Difference

// add reports whether the values differ.
func (d *differences) add(name, before, after string, effect spec.Effect) bool {
	found := spec.Difference{Name: name, Old: before, New: after, Effect: effect}
	if before != after && !slices.Contains(*d, found) {
		*d = append(*d, found)
	}
	return before != after
}

// placement compares where a node is. It names the pool's or the network's setting where that is
// the cause, so that the nodes it moves make one row.
func placement(was, is *cluster.Node) []spec.Difference {
	var found differences
	found.add("role", was.Role.Noun(), is.Role.Noun(), spec.Replace)
	ownID := was.Block.VMID.Stated() || is.Block.VMID.Stated()
	if was.VMID != is.VMID && (ownID || !found.add("first_id", was.PoolBlock.FirstID.String(), is.PoolBlock.FirstID.String(), spec.Replace)) {
		found.add("vm_id", strconv.Itoa(was.VMID), strconv.Itoa(is.VMID), spec.Replace)
	}
	found.add("host", string(was.Host), string(is.Host), spec.EffectOf[spec.Node]("host"))
	found.add("vm_name", was.VMName, is.VMName, spec.EffectOf[spec.Node]("vm_name"))

	moves := fixedAddress(was) != fixedAddress(is)
	if len(was.NICs) == 1 && len(is.NICs) == 1 { // whatever its name
		found.nic("", was, is, was.NICs[0], is.NICs[0], moves)
		return found
	}
	found.add("network", networks(was), networks(is), spec.Reboot)
	if a, b := was.Primary().Network, is.Primary().Network; a != b {
		effect := spec.Reboot
		if moves {
			effect = spec.Replace
		}
		found.add("primary", a, b, effect)
		moves = false
	}
	for _, nic := range is.NICs {
		if i := slices.IndexFunc(was.NICs, func(old cluster.NIC) bool { return old.Network == nic.Network }); i >= 0 {
			found.nic(nic.Network+".", was, is, was.NICs[i], nic, moves && nic.Primary)
		}
	}
	return found
}

// fixedAddress is the address that only a rebuild can change. A lease is none.
func fixedAddress(n *cluster.Node) netip.Addr {
	if n.Primary().DHCP.Val {
		return netip.Addr{}
	}
	return n.Address()
}

func networks(n *cluster.Node) string {
	names := make([]string, len(n.NICs))
	for i, nic := range n.NICs {
		names[i] = nic.Network
	}
	return strings.Join(names, ", ")
}

func addressText(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return addr.String()
}

// nic compares one NIC. moves is set when that replaces the node.
func (d *differences) nic(prefix string, was, is *cluster.Node, a, b cluster.NIC, moves bool) {
	effect := spec.Reboot
	if moves {
		effect = spec.Replace
	} else if a.DHCP.Val && b.DHCP.Val && a.IPv6 == b.IPv6 {
		effect = spec.Live // a reservation is the router's business
	}
	readdressed := a.IPv4 != b.IPv4 || a.IPv6 != b.IPv6
	byPool := !a.Block.IP.Stated() && !b.Block.IP.Stated() && !a.Block.IP6.Stated() && !b.Block.IP6.Stated()
	explained := !readdressed || byPool && d.add("first_ip", was.PoolBlock.FirstIP.String(), is.PoolBlock.FirstIP.String(), effect)
	newPrefix := false
	for _, setting := range spec.Differences(&a.Link, &b.Link) {
		switch name := setting.Name; {
		case name == "mac_prefix":
			if newPrefix = true; a.MAC == b.MAC {
				continue
			}
		case name == "cidr" && a.DHCP.Val && b.DHCP.Val:
			setting.Effect = spec.Live
		case name == "dhcp" || byPool && readdressed && (name == "cidr" || name == "cidr6"):
			setting.Effect, explained = effect, true
		}
		d.add(prefix+setting.Name, setting.Old, setting.New, setting.Effect)
	}
	if !explained {
		d.add(prefix+"ip", addressText(a.IPv4), addressText(b.IPv4), effect)
		d.add(prefix+"ip6", addressText(a.IPv6), addressText(b.IPv6), effect)
	}
	if !newPrefix {
		d.add(prefix+"mac", string(a.MAC), string(b.MAC), spec.Reboot)
	}
}

// devices compares a node's data disks and PCI devices.
func devices(was, is *cluster.Node) []spec.Difference {
	var found differences
	blocks := func(n *cluster.Node) (disks map[string]*spec.DataDisk, pci map[string]*spec.PCI) {
		disks, pci = map[string]*spec.DataDisk{}, map[string]*spec.PCI{}
		for i := range n.Disks {
			disks[n.Disks[i].Name] = &n.Disks[i].DataDisk
		}
		for i := range n.PCI {
			pci[n.PCI[i].Name] = &n.PCI[i]
		}
		return disks, pci
	}
	oldDisks, oldPCI := blocks(was)
	newDisks, newPCI := blocks(is)
	compareBlocks(&found, "data_disk ", oldDisks, newDisks, func(d *spec.DataDisk) string { return d.Size.String() }, spec.Live, spec.Destroy)
	compareBlocks(&found, "pci ", oldPCI, newPCI, func(*spec.PCI) string { return "attached" }, spec.Reboot, spec.Reboot)
	return found
}

func compareBlocks[T any](found *differences, kind string, before, after map[string]*T, brief func(*T) string, added, removed spec.Effect) {
	for _, name := range spec.KeysOfBoth(before, after) {
		switch a, b := before[name], after[name]; {
		case a == nil:
			found.add(kind+name, "", brief(b), added)
		case b == nil:
			found.add(kind+name, brief(a), "", removed)
		default:
			for _, d := range spec.Differences(a, b) {
				found.add(kind+name+" "+d.Name, d.Old, d.New, d.Effect)
			}
		}
	}
}
