package addon

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

func (b *builder) cilium() {
	a, c := &b.cluster.Addons.Cilium, b.cluster
	if !a.Exists() {
		b.HandedOver = append(b.HandedOver, ChartManifest("cilium"), string(configStage)+"cilium") // the pods' network may still hang on it
		return
	}
	note(b, "addon cilium", "", a)
	note(b, "addon cilium", "bgp.", &a.BGP)
	b.checkLoadBalancerIPs(a)
	b.needInstall(a.Chart, a.LoadBalancerIPs.At, a.APIVersions.At, a.BGP.At)
	pods := func(is4 bool) bool {
		return slices.ContainsFunc(c.PodCIDRs.Values(), func(s spec.Subnet) bool { return s.Addr().Is4() == is4 })
	}
	values := tree{
		"ipam": tree{"mode": "kubernetes"},
		"ipv4": tree{"enabled": pods(true)},
		"ipv6": tree{"enabled": pods(false)},
		// KubePrism is Talos's own balancer over the API servers.
		"kubeProxyReplacement": true, "k8sServiceHost": "localhost", "k8sServicePort": 7445,
		"cgroup": tree{"autoMount": tree{"enabled": false}, "hostRoot": "/sys/fs/cgroup"},
		// Talos lets no pod load kernel modules.
		"securityContext": tree{"capabilities": tree{
			"ciliumAgent":      strings.Fields("CHOWN KILL NET_ADMIN NET_RAW IPC_LOCK SYS_ADMIN SYS_RESOURCE DAC_OVERRIDE FOWNER SETGID SETUID"),
			"cleanCiliumState": strings.Fields("NET_ADMIN SYS_ADMIN SYS_RESOURCE"),
		}},
		"hubble": tree{
			// Otherwise each rendering has new certificates, and each plan changes the control planes.
			"tls":   tree{"auto": tree{"method": "cronJob"}},
			"relay": tree{"rollOutPods": true}, "ui": tree{"rollOutPods": true},
		},
		// Its programs read their config only when they start.
		"rollOutCiliumPods": true,
		"envoy":             tree{"rollOutPods": true},
		"operator":          tree{"replicas": min(2, len(c.Nodes)), "rollOutPods": true},
	}
	var objects []tree
	api := ciliumAPI(a.Version.Val)
	if len(a.LoadBalancerIPs.Items) > 0 {
		objects = append(objects, addressPool(api, a.LoadBalancerIPs.Values()))
	}
	if a.BGP.Exists() {
		values["bgpControlPlane"] = tree{"enabled": true}
		objects = append(objects, bgpObjects(api, a.BGP, pods(true), pods(false))...)
	} else if len(objects) > 0 {
		values["l2announcements"] = tree{"enabled": true}
		objects = append(objects, object("cilium.io/v2alpha1", "CiliumL2AnnouncementPolicy", tree{"name": "default"}, tree{"loadBalancerIPs": true}))
	}
	final := merge(values, valuesOf(a.Chart))
	bpf, _ := final["bpf"].(tree)
	b.Talos.NoCNI, b.InstallsCNI = true, a.Manage.Val != spec.Never
	b.Talos.NoProxy = final["kubeProxyReplacement"] != false && final["kubeProxyReplacement"] != "false"
	b.Talos.NoDNSForwarding = bpf["masquerade"] == true // the two together break cluster DNS
	if host := final["k8sServiceHost"]; b.InstallsCNI && (host == "localhost" || host == "127.0.0.1") {
		b.Talos.KubePrismPort, _ = strconv.Atoi(fmt.Sprint(final["k8sServicePort"]))
	}
	b.Talos.CiliumTunnels = b.InstallsCNI && final["routingMode"] != "native" && final["tunnelProtocol"] != "geneve" && final["tunnelPort"] == nil
	ipam, _ := final["ipam"].(tree)
	b.Talos.CiliumAllocates = ipam["mode"] != "kubernetes"
	chart := Chart{Owner: "cilium", Namespace: "kube-system", Source: Source{Repository: "https://helm.cilium.io", Chart: "cilium", Version: "1.19.6"}, Hooks: true}
	chart.APIVersions = a.APIVersions.Strings()
	b.install(pinned{chart, values, objects}, a.Chart)
}

// ciliumAPI is the one that has the pools and BGP objects, which became stable in 1.18.
func ciliumAPI(chart spec.ChartVersion) string {
	var version talos.Version
	if version.UnmarshalText([]byte(chart)) == nil && version.Line().Before(talos.Minor{Major: 1, Minor: 18}) {
		return "cilium.io/v2alpha1"
	}
	return "cilium.io/v2"
}

func addressPool(api string, ranges []spec.AddressRange) tree {
	blocks := make([]tree, len(ranges))
	for i, r := range ranges {
		if blocks[i] = (tree{"start": r.First.String(), "stop": r.Last.String()}); r.Subnet.IsValid() {
			blocks[i] = tree{"cidr": r.Subnet.String()}
		}
	}
	return object(api, "CiliumLoadBalancerIPPool", tree{"name": "default"}, tree{"blocks": blocks})
}

func bgpObjects(api string, bgp spec.BGP, ipv4, ipv6 bool) []tree {
	label := tree{"advertise": "bgp"}
	var families []tree
	for i, enabled := range []bool{ipv4, ipv6} {
		if enabled {
			families = append(families, tree{"afi": []string{"ipv4", "ipv6"}[i], "safi": "unicast", "advertisements": tree{"matchLabels": label}})
		}
	}
	peer := tree{"name": "router", "peerASN": bgp.PeerASN.Val, "peerAddress": bgp.Peer.String(), "peerConfigRef": tree{"name": "default"}}
	// An absent selector matches no service, and this one matches all.
	everything := tree{"matchExpressions": []tree{{"key": "talosgen.dev/unannounced", "operator": "NotIn", "values": []string{"true"}}}}
	return []tree{
		object(api, "CiliumBGPClusterConfig", tree{"name": "default"},
			tree{"bgpInstances": []tree{{"name": "default", "localASN": bgp.ASN.Val, "peers": []tree{peer}}}}),
		object(api, "CiliumBGPPeerConfig", tree{"name": "default"}, tree{"families": families}),
		object(api, "CiliumBGPAdvertisement", tree{"name": "load-balancers", "labels": label},
			tree{"advertisements": []tree{{"advertisementType": "Service", "service": tree{"addresses": []string{"LoadBalancerIP"}}, "selector": everything}}}),
	}
}

func (b *builder) checkLoadBalancerIPs(a *spec.Cilium) {
	c := b.cluster
	for _, item := range a.LoadBalancerIPs.Items {
		taken := func(owner string, addresses ...netip.Addr) {
			if i := slices.IndexFunc(addresses, item.Val.Contains); i >= 0 {
				b.diags.Errorf(item.At, "Address used twice", "A service could get %s, which %s has. Choose a range of free addresses.", addresses[i], owner)
			}
		}
		taken("the VIP", c.VIP.Val.Addr)
		taken("the Proxmox endpoint", c.Proxmox.Endpoint.Val.Host.Addr())
		onLAN := false
		for _, n := range c.Nodes {
			for _, nic := range n.NICs {
				taken(n.Name, nic.IPv4, nic.IPv6)
				taken("the gateway", nic.Gateway.Val.Addr, nic.Gateway6.Val.Addr)
				onLAN = onLAN || len(nic.Subnets()) == 0 || slices.ContainsFunc(nic.Subnets(), func(p netip.Prefix) bool { return p.Contains(item.Val.First) })
			}
		}
		if !onLAN && !a.BGP.Exists() && len(c.Nodes) > 0 {
			b.diags.Code(diag.LoadBalancersOffLAN).Warnf(item.At, "Load balancers outside the LAN", "%s is in none of the nodes' subnets, so announcing it there reaches nobody. Choose addresses of the LAN, or add a bgp block.", item.Val)
		}
	}
}
