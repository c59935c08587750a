package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

const mib = 1 << 20

// hosts checks the hosts of some nodes. Room is needed only for those of them that are missing.
func (e *exam) hosts(nodes, missing []*cluster.Node) {
	all, err := e.api.Hosts(e.ctx)
	if e.failed("hosts", err) {
		return
	}
	for _, name := range e.cluster.Hosts {
		elsewhere := func(n *cluster.Node) bool { return n.Host != name }
		placed := slices.DeleteFunc(slices.Clone(nodes), elsewhere)
		if len(placed) == 0 {
			continue
		}
		subject := "host " + string(name)
		switch i := slices.IndexFunc(all, func(h proxmox.Host) bool { return h.Name == name }); {
		case i < 0:
			e.add(Fail, subject, "Proxmox has no such host. It has %s.", listOf(all, func(h proxmox.Host) spec.HostName { return h.Name }))
		case all[i].Status != "online":
			e.add(Fail, subject, "It is %s. Start it, or place its nodes elsewhere.", all[i].Status)
		default:
			adding := slices.DeleteFunc(slices.Clone(missing), elsewhere)
			e.capacity(subject, all[i], placed, adding)
			e.datastores(name, placed, adding)
			e.bridges(name, placed)
		}
	}
}

func listOf[T any, S ~string](items []T, name func(T) S) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = string(name(item))
	}
	slices.Sort(names)
	return cmp.Or(diag.Join(names, "and"), "none")
}

func roughly(bytes proxmox.Number) string { return fmt.Sprintf("%.0fGiB", float64(bytes)/(1<<30)) }

func (e *exam) capacity(subject string, host proxmox.Host, placed, adding []*cluster.Node) {
	for _, n := range placed {
		if host.CPUs > 0 && n.CPUs() > int(host.CPUs) {
			e.add(Fail, subject, "%s has %d cores and the host has %d, so Proxmox would not start it. Lower cores or sockets.", n.Name, n.CPUs(), host.CPUs)
		}
	}
	var needed spec.Size
	for _, n := range adding {
		needed += n.Memory.Val
	}
	switch free := host.Memory - host.MemoryUsed; {
	case host.Memory == 0:
		e.add(OK, subject, "online; these credentials may not see its memory")
	case proxmox.Number(needed)*mib > free:
		e.add(Warn, subject, "Its new nodes take %s of memory, and %s is free. Lower memory, or spread the nodes over more hosts.", needed, roughly(free))
	default:
		e.add(OK, subject, "online; %s of memory free, %s to be added", roughly(free), needed)
	}
}

func (e *exam) bridges(host spec.HostName, placed []*cluster.Node) {
	all, err := e.api.Bridges(e.ctx, host)
	if e.failed("bridges on "+string(host), err) {
		return
	}
	for _, name := range bridgesOf(placed) {
		subject := fmt.Sprintf("bridge %s on %s", name, host)
		i := slices.IndexFunc(all, func(b proxmox.Bridge) bool { return b.Name == name })
		if i < 0 {
			e.add(Fail, subject, "It does not exist, or these credentials lack SDN.Use on it. They see %s.", listOf(all, func(b proxmox.Bridge) spec.ProxmoxID { return b.Name }))
			continue
		}
		if all[i].Type == "vnet" {
			e.vnets = append(e.vnets, name)
		}
		e.bridge(subject, all[i], placed)
	}
}

// bridge compares the MTUs, since a VM does not start with a NIC whose own is above its bridge's.
func (e *exam) bridge(subject string, b proxmox.Bridge, placed []*cluster.Node) {
	const standardMTU = 1500
	mtu := 0
	for _, n := range placed {
		for _, nic := range n.NICs {
			if nic.Bridge.Val == b.Name {
				mtu = max(mtu, nic.MTU.Val)
			}
		}
	}
	switch {
	case b.MTU > 0 && mtu > int(b.MTU):
		e.add(Fail, subject, "Its MTU is %d, and a VM with mtu = %d would not start. Lower mtu, or raise the bridge's.", b.MTU, mtu)
	case b.MTU == 0 && mtu > standardMTU && b.Type != "vnet":
		e.add(Warn, subject, "It states no MTU. Unless its ports have %d, a VM with that mtu does not start. Set the bridge's MTU.", mtu)
	default:
		e.add(OK, subject, "exists")
	}
}

func bridgesOf(nodes []*cluster.Node) []spec.ProxmoxID {
	names := map[spec.ProxmoxID]bool{}
	for _, n := range nodes {
		for _, nic := range n.NICs {
			names[nic.Bridge.Val] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
