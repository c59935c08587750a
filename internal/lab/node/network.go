package node

import (
	"net/netip"
	"slices"
	"strings"
)

// addressIn returns the first address that a list of subnets selects, or else the first of all
// and false. As in Talos, "!" excludes and later entries win.
func (n *Node) addressIn(subnets []string) (netip.Addr, bool) {
	onlyExcludes := !slices.ContainsFunc(subnets, func(s string) bool { return !strings.HasPrefix(s, "!") })
	for _, address := range n.addresses {
		selected := onlyExcludes
		for _, entry := range subnets {
			text, excluded := strings.CutPrefix(entry, "!")
			if subnet, err := netip.ParsePrefix(text); err == nil && subnet.Contains(address) || text == address.String() {
				selected = !excluded
			}
		}
		if selected {
			return address, true
		}
	}
	return n.addresses[0], false
}

// VIP returns the shared address if the node holds it. Of the etcd members that want it, the
// oldest one that is up does, while there is a quorum.
func (n *Node) VIP() netip.Addr {
	n.fleet.mu.Lock()
	defer n.fleet.mu.Unlock()
	e := n.disk.etcd
	if e == nil || !n.running() || !e.hasQuorum() {
		return netip.Addr{}
	}
	vip := n.wantedVIP()
	holder := slices.IndexFunc(e.members, func(m member) bool { return e.alive(m) && m.node.wantedVIP() == vip })
	if holder < 0 || e.members[holder].node != n {
		return netip.Addr{}
	}
	return vip
}

func (n *Node) wantedVIP() netip.Addr {
	if documents := n.active.NetworkVirtualIPConfigs(); len(documents) > 0 {
		return documents[0].VIP()
	}
	for _, device := range n.active.Machine().Network().Devices() {
		if c := device.VIPConfig(); c != nil {
			if vip, err := netip.ParseAddr(c.IP()); err == nil {
				return vip
			}
		}
	}
	return netip.Addr{}
}
