package cluster

import (
	"net/netip"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// side is one IP family of a static NIC.
type side struct {
	subnet spec.Subnet
	// block is what offsets count within, and slot the node's place there.
	block   spec.Subnet
	slot    int
	perHost bool
}

func (m *member) side(subnet spec.Subnet, own ...spec.Value[spec.Subnet]) side {
	if i := slices.IndexFunc(own, func(v spec.Value[spec.Subnet]) bool { return v.Stated() }); i >= 0 {
		return side{subnet, own[i].Val, *m.hostSlot, true}
	}
	return side{subnet, subnet, m.Slot, false}
}

func (m *member) side4(n NIC) side { return m.side(n.CIDR.Val, n.host.Range, n.host.CIDR) }
func (m *member) side6(n NIC) side { return m.side(n.CIDR6.Val, n.host.CIDR6) }

func (x *expansion) assignAddresses() {
	addresses := newClaims[netip.Addr]()
	// Hosts may share a gateway, and its machine may be the Proxmox host too.
	reserve := func(addr netip.Addr, owner string, at hcl.Range) {
		if addr.IsValid() && !addresses.taken(addr) {
			addresses.add(addr, claim{owner: owner, at: at})
		}
	}
	for _, m := range x.members {
		for _, nic := range m.NICs {
			if nic.Gateway.Stated() {
				reserve(nic.Gateway.Val.Addr, "the gateway", nic.Gateway.At)
			}
			reserve(nic.Gateway6.Val.Addr, "the gateway", nic.Gateway6.At)
		}
	}
	reserve(x.Proxmox.Endpoint.Val.Host.Addr(), "the Proxmox endpoint", x.Proxmox.Endpoint.At)
	if x.VIP.Stated() && x.checkVIP() {
		addresses.add(x.VIP.Val.Addr, claim{owner: "the VIP", at: x.VIP.At})
	}
	static := map[*spec.Pool]bool{}
	for _, m := range x.members {
		for i := range m.NICs {
			nic := &m.NICs[i]
			static[m.PoolBlock] = static[m.PoolBlock] || !nic.DHCP.Val || !nic.CIDR6.Unset()
			nic.IPv4, nic.IPv6 = x.ipv4(m, *nic, addresses), x.ipv6(m, *nic, addresses)
		}
	}
	for _, m := range x.members {
		if first := m.PoolBlock.FirstIP; first.Stated() && !static[m.PoolBlock] {
			x.diags.Errorf(first.At, "Setting needs a static network", "These nodes get their addresses from DHCP. Remove first_ip, or give a network a cidr. To declare a reservation, set ip in a node block.")
		}
	}
	addresses.report(x.diags, "Address used twice", func(c claim) string {
		if c.pool == nil || !c.subnet.IsValid() {
			return "Choose another address."
		}
		return x.freeAddresses(addresses, c.pool, c.subnet)
	})
}

// checkVIP holds the VIP to the subnet of every control plane, since any of them may have it.
func (x *expansion) checkVIP() bool {
	vip := x.VIP.Val.Addr
	for _, m := range x.members {
		nic := m.Primary()
		subnet, why := nic.CIDR, ""
		if vip.Is6() {
			subnet = nic.CIDR6
		}
		if subnet.Stated() {
			why = subnet.Val.Unusable(vip)
		} else if subnet.Unset() && (vip.Is4() && !nic.DHCP.Val || vip.Is6() && !nic.DHCP6.Val) {
			why = "of an IP family that the primary network does not have"
		}
		if m.Role == talos.ControlPlane && why != "" {
			x.diags.Errorf(x.VIP.At, "VIP not usable", "%s is %s. Choose a free address on the control planes' network.", vip, why)
			return false
		}
	}
	return true
}

func (x *expansion) ipv4(m *member, nic NIC, addresses *claims[netip.Addr]) netip.Addr {
	ip := nic.Block.IP
	switch {
	case nic.CIDR.Broken() || nic.host.Range.Broken() || ip.Broken():
	case ip.Stated() && !nic.hasIPv4():
		x.diags.Errorf(ip.At, "Address not usable", "The network %s has no IPv4. Set its cidr, or use ip6.", nic.Network)
	case ip.Stated():
		x.checkBits(ip.Val, ip.At, nic.CIDR.Val)
		return x.claimAddress(m, ip.Val.Addr, side{subnet: nic.CIDR.Val}, claim{owner: m.Name, at: ip.At}, addresses)
	case !nic.DHCP.Val && nic.CIDR.Stated():
		return x.fromPool(m, nic, m.side4(nic), addresses)
	}
	return netip.Addr{}
}

func (x *expansion) ipv6(m *member, nic NIC, addresses *claims[netip.Addr]) netip.Addr {
	ip := nic.Block.IP6
	switch {
	case nic.CIDR6.Broken() || ip.Broken():
	case ip.Stated() && nic.CIDR6.Unset():
		x.diags.Errorf(ip.At, "Address not usable", "The network %s has no static IPv6 addresses. Set its cidr6.", nic.Network)
	case ip.Stated():
		return x.claimAddress(m, ip.Val.Addr, side{subnet: nic.CIDR6.Val}, claim{owner: m.Name, at: ip.At}, addresses)
	case nic.CIDR6.Stated():
		return x.fromPool(m, nic, m.side6(nic), addresses)
	}
	return netip.Addr{}
}

func (x *expansion) checkBits(written spec.NodeIP, at hcl.Range, subnet spec.Subnet) {
	if written.Bits != 0 && subnet.IsValid() && written.Bits != subnet.Bits() {
		x.diags.Errorf(at, "Prefix length differs", "This says /%d, and the network is %s. Remove the prefix length, or correct cidr.", written.Bits, subnet)
	}
}

// fromPool gives a node the address of its slot.
func (x *expansion) fromPool(m *member, nic NIC, s side, addresses *claims[netip.Addr]) netip.Addr {
	first := m.PoolBlock.FirstIP
	if first.Unset() {
		x.diags.Errorf(m.PoolBlock.At, "No address", "%s has no address, and talosgen does not guess which are free in %s. Set first_ip in this pool, or the address in each node block.", m.Name, s.block)
	}
	if !first.Stated() {
		return netip.Addr{}
	}
	start, by := first.Val, claim{owner: m.Name, at: first.At, pool: m.PoolBlock}
	if primary := m.Primary(); nic.Primary && s.subnet.Addr().Is4() {
		x.checkBits(start.NodeIP, first.At, s.subnet)
	} else if start.IsValid() {
		// A full address is in the primary network, and stands for its offset in the others.
		home := m.side4(primary).block
		if !home.Contains(start.Addr) {
			x.diags.Errorf(first.At, "Address not usable", "%s is not in the primary network of %s, so it gives no offset for %s. Write first_ip as an offset.", start, m.Name, s.block)
			return netip.Addr{}
		}
		start = start.OffsetIn(home)
	}
	if nic.Primary && !s.perHost && s.subnet.Addr().Is4() {
		by.subnet = s.subnet
	}
	return x.claimAddress(m, start.After(s.slot).In(s.block), s, by, addresses)
}

func (x *expansion) claimAddress(m *member, addr netip.Addr, s side, by claim, addresses *claims[netip.Addr]) netip.Addr {
	if why := s.subnet.Unusable(addr); s.subnet.IsValid() && why != "" {
		x.diags.Errorf(by.at, "Address not usable", "%s would get %s, which is %s. Nodes can have %s to %s.", m.Name, addr, why, s.subnet.Host(1), s.subnet.Host(-2))
		return netip.Addr{}
	}
	if s.perHost && !s.block.Contains(addr) {
		x.diags.Errorf(by.at, "Address not usable", "%s would get %s, which is outside the range %s of %s. Write first_ip as a smaller offset, or widen the range.", m.Name, addr, s.block, m.Host)
		return netip.Addr{}
	}
	addresses.add(addr, by)
	return addr
}

// freeAddresses tells where a pool would fit, in the form in which its first_ip is written.
func (x *expansion) freeAddresses(addresses *claims[netip.Addr], pool *spec.Pool, subnet spec.Subnet) string {
	first, slots := pool.FirstIP.Val, x.span(pool)
	if start := first.In(subnet); subnet.Contains(start) && subnet.Unusable(start) != "" {
		first = first.After(1)
	}
	shift, ok := addresses.freeRun(pool, slots, func(slot int) (netip.Addr, bool) {
		addr := first.After(slot).In(subnet)
		return addr, subnet.Unusable(addr) == ""
	})
	if !ok {
		return "No later run of free addresses is long enough: start the pool elsewhere, or use a larger subnet."
	}
	return nextFree(slots, "address", "addresses", first.After(shift).String())
}
