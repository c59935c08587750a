package machineconfig

import (
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// links selects NICs by MAC, since their names depend on the image and the boot arguments.
func links(c *cluster.Cluster, n *cluster.Node) []link {
	var all []link
	metrics4, metrics6 := metricsOf(n, cluster.NIC.RoutesIPv4), metricsOf(n, cluster.NIC.RoutesIPv6)
	for _, nic := range n.NICs {
		l := link{DHCP: nic.DHCP.Val || nic.DHCP6.Val}
		if nic.MTU.Val != spec.BridgeMTU { // which the virtio NIC tells the guest itself
			l.MTU = nic.MTU.Val
		}
		metric4, metric6 := metrics4[nic.Network], metrics6[nic.Network]
		// Talos ignores the DHCPv6 that Proxmox writes to the cloud-init drive.
		if nic.DHCP6.Val || nic.DHCP.Val && metric4 > 0 {
			l.DHCPOptions = &dhcpOptions{IPv4: nic.DHCP.Val, IPv6: nic.DHCP6.Val}
		}
		if metric4 > 0 && nic.DHCP.Val {
			l.DHCPOptions.Metric = metric4
		} else if metric4 > 0 {
			l.Routes = append(l.Routes, route{"0.0.0.0/0", nic.Gateway.String(), metric4})
		}
		if metric6 > 0 {
			l.Routes = append(l.Routes, route{"::/0", nic.Gateway6.String(), metric6})
		}
		if n.Role == talos.ControlPlane && nic.Primary {
			l.VIP.IP = c.VIP.String()
		}
		if l.MTU != 0 || l.DHCP || len(l.Routes) > 0 || l.VIP.IP != "" {
			l.Selector.HardwareAddr, l.Selector.Physical = nic.MAC, true
			all = append(all, l)
		}
	}
	return all
}

// metricsOf ranks the default routes of a node that has several, by network. The cloud-init drive
// gives them all one metric, 1024 for IPv4 and 2048 for IPv6, so that whichever comes first would win.
func metricsOf(n *cluster.Node, routes func(cluster.NIC) bool) map[string]int {
	const preferred, fallback = 512, 4096
	routed := n.Routed(routes)
	if len(routed) < 2 {
		return nil
	}
	metrics := map[string]int{routed[0].Network: preferred}
	for i, nic := range routed[1:] {
		metrics[nic.Network] = fallback + i
	}
	return metrics
}
