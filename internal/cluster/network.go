package cluster

import (
	"net/netip"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// NIC is a node's place on one network.
type NIC struct {
	Network string
	// At is the network's block.
	At hcl.Range
	// Link has the network's settings as this node's host and block leave them.
	spec.Link
	Primary bool
	MAC     spec.MAC
	// IPv4 is static, or under DHCP the reservation. Either address is zero when it is not known.
	IPv4, IPv6 netip.Addr
	// Block is the node's own settings for this NIC, its ip and mac included.
	Block spec.NodeNetwork

	host *spec.NetworkHost
}

// Subnets lists the NIC's known subnets.
func (n NIC) Subnets() []netip.Prefix {
	return slices.DeleteFunc([]netip.Prefix{n.CIDR.Val.Prefix, n.CIDR6.Val.Prefix}, func(p netip.Prefix) bool { return !p.IsValid() })
}

func (n NIC) hasIPv4() bool { return n.DHCP.Val || !n.CIDR.Unset() }

// RoutesIPv4 reports whether the NIC has a default route for IPv4, or may get one with its lease.
func (n NIC) RoutesIPv4() bool { return n.DHCP.Val || n.Gateway.Stated() }

// RoutesIPv6 reports whether the spec gives the NIC a default route for IPv6.
func (n NIC) RoutesIPv6() bool { return n.Gateway6.Stated() }

// Routed lists the NICs that have a kind of default route, the primary one first.
func (n *Node) Routed(routes func(NIC) bool) (nics []NIC) {
	for _, nic := range n.NICs {
		if routes(nic) && nic.Primary {
			nics = slices.Insert(nics, 0, nic)
		} else if routes(nic) {
			nics = append(nics, nic)
		}
	}
	return nics
}

// OnNetworks is the setting that limits the node's NICs: its own, or else its pool's.
func (n *Node) OnNetworks() spec.List[spec.NetworkName] {
	if n.Block.OnNetworks.Unset() {
		return n.PoolBlock.OnNetworks
	}
	return n.Block.OnNetworks
}

// assignNICs gives each node a NIC on each of its networks, in the order of their blocks.
func (x *expansion) assignNICs() {
	type place struct {
		network int
		host    spec.HostName
	}
	checked := map[place]NIC{}
	for i := range x.spec.Networks {
		network := &x.spec.Networks[i]
		for _, host := range network.Hosts {
			x.host(spec.HostName(host.Name), host.At)
		}
		for _, m := range x.members {
			nic, ok := checked[place{i, m.Host}]
			if !ok {
				nic = NIC{Network: network.Name, At: network.At, Primary: network.Primary.Val}
				nic.Link, nic.host = network.On(m.Host)
				spec.CheckLink(&x.Cluster.Cluster, network.Block, &nic.Link, nic.host, x.diags)
				checked[place{i, m.Host}] = nic
			}
			if only := m.OnNetworks(); only.Unset() || nic.Primary || slices.Contains(only.Strings(), nic.Network) {
				m.NICs = append(m.NICs, x.refine(m, nic))
			}
		}
	}
	for _, m := range x.members {
		x.checkNICs(m)
	}
	x.assignHostSlots()
	x.assignAddresses()
	x.assignMACs()
}

// refine lays a node's own settings over a NIC.
func (x *expansion) refine(m *member, nic NIC) NIC {
	if i := slices.IndexFunc(m.Block.Networks, func(b spec.NodeNetwork) bool { return b.Name == nic.Network }); i >= 0 {
		nic.Block = m.Block.Networks[i]
	}
	if nic.Primary {
		nic.Block.IP, nic.Block.MAC = either(x, "ip", m.Block.IP, nic.Block.IP), either(x, "mac", m.Block.MAC, nic.Block.MAC)
	}
	if nic.Block.Bridge.Stated() {
		nic.Bridge = nic.Block.Bridge
	}
	if nic.Block.VLAN.Stated() {
		nic.VLAN = nic.Block.VLAN
	}
	return nic
}

// either takes a setting of the primary NIC from the node, or from its network block.
func either[T any](x *expansion, name string, outer, inner spec.Value[T]) spec.Value[T] {
	if inner.Unset() {
		return outer
	}
	if !outer.Unset() {
		x.diags.Errorf(inner.At, "Setting written twice", "The node's %s (%s) is that of its primary network too. Remove one of the two.", name, diag.Line(outer.At, inner.At))
	}
	return inner
}

func (x *expansion) checkNICs(m *member) {
	var names []string
	for _, network := range x.spec.Networks {
		names = append(names, network.Name)
	}
	for _, block := range m.Block.Networks {
		if !slices.Contains(names, block.Name) {
			x.diags.Errorf(block.At, "Unknown network", "There is no network %q. %s", block.Name, diag.Suggest(block.Name, names, "The networks are "+diag.Join(names, "and")+"."))
		} else if only := m.OnNetworks(); only.Stated() && !slices.Contains(only.Strings(), block.Name) {
			x.diags.Errorf(block.At, "Node is not on this network", "networks (%s) gives %s no NIC on %s. Add it there, or remove this block.", diag.Line(only.At, block.At), m.Name, block.Name)
		}
	}
	primary := m.Primary()
	at := primary.At
	if len(m.NICs) > 1 && primary.DHCP.Val && primary.CIDR.Unset() {
		x.diags.Errorf(at, "Primary subnet unknown", "With several networks, the kubelet and etcd must be told which subnet is theirs. Set cidr and dhcp = true here.")
	}
	if pods := x.PodCIDRs; len(pods.Items) > 0 {
		first := pods.Items[0].Val.Addr()
		if first.Is4() && !primary.hasIPv4() && !primary.CIDR6.Unset() || first.Is6() && primary.CIDR6.Unset() && !primary.DHCP6.Val {
			x.diags.Errorf(pods.Or(at), "IP families differ", "The first pod range is %s, and the primary network has no such addresses. Begin pod_cidrs and service_cidrs with the network's family.", spec.Family(first))
		}
	}
}

// usesHostSlot reports whether the node's host has addresses of its own on any network.
func (m *member) usesHostSlot() bool {
	return slices.ContainsFunc(m.NICs, func(n NIC) bool { return n.host.Range.Stated() || n.host.CIDR.Stated() || n.host.CIDR6.Stated() })
}

// assignHostSlots numbers a pool's members on each host. A new one takes the lowest number that
// the lock does not have, since a host's range can be small.
func (x *expansion) assignHostSlots() {
	type seat struct {
		pool string
		host spec.HostName
		slot int
	}
	taken := map[seat]bool{}
	for i := range x.lock.Nodes {
		if n := &x.lock.Nodes[i]; n.HostSlot.Stated() {
			taken[seat{n.Pool.Val, n.Host.Val, n.HostSlot.Val}] = true
		}
	}
	var fresh []*member
	for _, m := range x.members {
		switch l := m.locked; {
		case !m.usesHostSlot():
		case l.HostSlot.Stated() && l.Host.Val == m.Host && l.Slot.Val == m.Slot:
			m.hostSlot = new(l.HostSlot.Val)
			taken[seat{m.Pool, m.Host, l.HostSlot.Val}] = true
		default:
			fresh = append(fresh, m)
		}
	}
	slices.SortStableFunc(fresh, bySlot)
	for _, m := range fresh {
		s := seat{m.Pool, m.Host, 0}
		for taken[s] {
			s.slot++
		}
		m.hostSlot, taken[s] = &s.slot, true
	}
}
