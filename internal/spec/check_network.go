package spec

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
)

func checkRanges(c *Cluster, diags *diag.List) {
	before := diags.Errors()
	for name, l := range map[string]List[Subnet]{"pod_cidrs": c.PodCIDRs, "service_cidrs": c.ServiceCIDRs} {
		ranges := l.Values()
		dualStack := len(ranges) == 2 && ranges[0].Addr().Is4() != ranges[1].Addr().Is4()
		if l.Stated() && len(ranges) != 1 && !dualStack {
			diags.Errorf(l.At, "Invalid "+name, "Kubernetes takes one range, or one IPv4 and one IPv6 range. Write one of those.")
		}
	}
	for _, pods := range c.PodCIDRs.Items {
		for _, services := range c.ServiceCIDRs.Items {
			if pods.Val.Overlaps(services.Val.Prefix) {
				diags.Errorf(services.Or(pods.At), "Ranges overlap", "The pod range %s overlaps the service range %s. Change pod_cidrs or service_cidrs.", pods.Val, services.Val)
			}
		}
	}
	if pods, services := families(c.PodCIDRs), families(c.ServiceCIDRs); diags.Errors() == before && c.PodCIDRs.Known() && c.ServiceCIDRs.Known() && pods != services {
		diags.Errorf(c.PodCIDRs.Or(c.ServiceCIDRs.At), "IP families differ", "pod_cidrs is %s and service_cidrs is %s. Give both the same families, in the same order.", pods, services)
	}
}

func families(ranges List[Subnet]) string {
	var names []string
	for _, r := range ranges.Values() {
		names = append(names, Family(r.Addr()))
	}
	return strings.Join(names, " then ")
}

// Family is "IPv4" or "IPv6".
func Family(addr netip.Addr) string {
	if addr.Is4() {
		return "IPv4"
	}
	return "IPv6"
}

// settlePrimary leaves exactly one network primary.
func settlePrimary(networks []Network, diags *diag.List) {
	var primary *Network
	for i := range networks {
		if n := &networks[i]; n.Primary.Val && primary != nil {
			diags.Errorf(n.Primary.At, "Two primary networks", "%s (%s) is primary already. Remove one of the two settings.", primary.Name, diag.Line(primary.At, n.Primary.At))
			n.Primary.Val = false
		} else if n.Primary.Val {
			primary = n
		}
	}
	for i := range networks {
		if n := &networks[i]; primary == nil && !n.Primary.Stated() {
			n.Primary.Val, primary = true, n
		}
	}
	if primary == nil {
		diags.Errorf(networks[0].Primary.At, "No primary network", "Talos needs one network for itself. Remove this setting, or make another network primary.")
		networks[0].Primary.Val = true
	}
}

// checkOnNetworks checks the networks settings of a pool and its nodes, and marks those that are wrong.
func checkOnNetworks(pool *Pool, networks []Network, diags *diag.List) {
	var names []string
	for _, n := range networks {
		names = append(names, n.Name)
	}
	primary := networks[slices.IndexFunc(networks, func(n Network) bool { return n.Primary.Val })]
	check := func(list *List[NetworkName]) {
		for i, item := range list.Items {
			if name := string(item.Val); !slices.Contains(names, name) {
				diags.Errorf(item.At, "Unknown network", "There is no network %q. %s", name, diag.Suggest(name, names, "The networks are "+diag.Join(names, "and")+"."))
				list.state = broken
			} else if slices.Contains(list.Values()[:i], item.Val) {
				diags.Errorf(item.At, "Network listed twice", "A node has one NIC on %s. For a second one, add another network block.", name)
			}
		}
		if list.Stated() && !slices.Contains(list.Strings(), primary.Name) {
			diags.Errorf(list.At, "Primary network left out", "Talos, etcd and the kubelet use %s (%s), so every node needs a NIC there. Add %[1]q to this list.", primary.Name, diag.Line(primary.At, list.At))
			list.state = broken
		}
	}
	check(&pool.OnNetworks)
	for i := range pool.Nodes {
		check(&pool.Nodes[i].OnNetworks)
	}
}

// CheckLink checks a network as one host has it, and marks the settings that are wrong.
func CheckLink(c *Cluster, network Block, l *Link, host *NetworkHost, diags *diag.List) {
	checkSubnet(c, "cidr", &l.CIDR, "IPv4", `"192.168.1.0/24"`, diags)
	checkSubnet(c, "cidr6", &l.CIDR6, "IPv6", `"fd00:1::/64"`, diags)
	switch g := &l.Gateway; {
	case !g.Stated() || l.CIDR.Broken():
	case l.DHCP.Val || l.CIDR.Unset():
		diags.Errorf(g.At, "Gateway without static addresses", "A gateway goes with static IPv4 addresses, and DHCP gives its own. Remove it, or set cidr without dhcp.")
	case l.CIDR.Val.Unusable(g.Val.Addr) != "":
		diags.Errorf(g.At, "Gateway not usable", "%s is %s. Correct gateway, or cidr (%s).", g.Val, l.CIDR.Val.Unusable(g.Val.Addr), diag.Line(l.CIDR.At, g.At))
		g.state = broken
	}
	switch g := &l.Gateway6; {
	case !g.Stated() || l.CIDR6.Broken():
	case l.CIDR6.Unset():
		diags.Errorf(g.At, "Gateway without static addresses", "gateway6 goes with static IPv6 addresses. Remove it, or set cidr6.")
	case !g.Val.IsLinkLocalUnicast() && !l.CIDR6.Val.Contains(g.Val.Addr):
		diags.Errorf(g.At, "Gateway not usable", "%s is neither link-local nor within %s. Correct gateway6, or cidr6 (%s).", g.Val, l.CIDR6.Val, diag.Line(l.CIDR6.At, g.At))
		g.state = broken
	}
	if r := &host.Range; r.Stated() && !l.CIDR.Broken() && (l.DHCP.Val || !l.CIDR.Val.Contains(r.Val.Addr()) || r.Val.Bits() < l.CIDR.Val.Bits()) {
		diags.Errorf(r.At, "Range not usable", "A range is a part of a static network's cidr, and %s is none. Correct it, or set cidr.", r.Val)
		r.state = broken
	}
	if mtu := &l.MTU; mtu.Stated() && mtu.Val != BridgeMTU && mtu.Val < 576 {
		diags.Errorf(mtu.At, "Invalid mtu", "%d is too small: choose a number from 576 to 65520, or 1 for the bridge's MTU.", mtu.Val)
	}
	if !l.DHCP.Val && l.CIDR.Unset() && l.CIDR6.Unset() {
		diags.Errorf(l.DHCP.Or(network.At), "Network without addresses", "With DHCP off, this network needs cidr or cidr6. Set one, or remove dhcp.")
	}
}

func checkSubnet(c *Cluster, name string, subnet *Value[Subnet], family, example string, diags *diag.List) {
	if !subnet.Stated() {
		return
	}
	if !subnet.Val.HoldsNodes(family) {
		diags.Errorf(subnet.At, "Invalid "+name, "%s is not an %s subnet with room for nodes. Write the LAN's subnet, such as %s.", subnet.Val, family, example)
		subnet.state = broken
		return
	}
	overlap := func(setting string, ranges List[Subnet]) {
		for _, r := range ranges.Items {
			if r.Val.Overlaps(subnet.Val.Prefix) {
				diags.Errorf(r.Or(subnet.At), "Network overlaps "+setting, "The network %s overlaps %s, so nodes could not tell the two apart. Set %s in the cluster block to a range that is unused.", subnet.Val, r.Val, setting)
			}
		}
	}
	overlap("pod_cidrs", c.PodCIDRs)
	overlap("service_cidrs", c.ServiceCIDRs)
	if addr := c.Endpoint.Val.Host.Addr(); subnet.Val.Contains(addr) && subnet.Val.Unusable(addr) != "" {
		diags.Errorf(c.Endpoint.At, "Endpoint not usable", "%s is %s. Use the VIP, a load balancer or a DNS name.", addr, subnet.Val.Unusable(addr))
	}
}
