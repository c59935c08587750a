package rules

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/talos"
)

const maskFlag = "node-cidr-mask-size"

// podRange is one that the controller manager divides among the nodes.
type podRange struct {
	netip.Prefix
	flag    string // the one that sets perNode
	perNode int
}

// podRanges are none when something else hands out the pods' addresses.
func (n *Node) podRanges() (ranges []podRange, manager args) {
	if !n.isControlPlane() || n.Config.Machine().Controlplane().ControllerManager().Disabled() {
		return nil, nil
	}
	manager = n.Config.Cluster().ControllerManager().ExtraArgs()
	controllers := manager.items("controllers")
	if allocates, _ := strconv.ParseBool(cmp.Or(manager.last("allocate-node-cidrs"), "true")); !allocates || slices.Contains(controllers, "-nodeipam") || slices.Contains(controllers, "-node-ipam-controller") {
		return nil, nil
	}
	texts := n.Config.Cluster().Network().PodCIDRs()
	if manager["cluster-cidr"] != nil {
		texts = manager.items("cluster-cidr")
	}
	for _, p := range subnetsOf(texts) {
		r := podRange{p, maskFlag + "-ipv4", 24}
		if p.Addr().Is6() {
			r.flag, r.perNode = maskFlag+"-ipv6", 64
		}
		if bits, _ := strconv.Atoi(cmp.Or(manager.last(r.flag), manager.last(maskFlag))); bits > 0 {
			r.perNode = bits
		}
		if p.IsValid() {
			ranges = append(ranges, r)
		}
	}
	return ranges, manager
}

func (r podRange) blame(f Finding, n *Node) Finding {
	return f.near("podSubnets", r.String()).near(r.flag).near(maskFlag).at(n.Cluster.PodCIDRs.Or(n.Cluster.At))
}

func isOnePerFamily(ranges []netip.Prefix) bool {
	return len(ranges) == 1 || len(ranges) == 2 && ranges[0].Addr().Is4() != ranges[1].Addr().Is4()
}

// wideServicesSince is the first Kubernetes that takes a service range of over 20 bits by default.
var wideServicesSince = talos.Minor{Major: 1, Minor: 34}

var rangeRefused = Rule{
	Code: "range-refused", Summary: "Pod or service range that Kubernetes refuses", Level: Error,
	About: `Each node takes a /24 of an IPv4 pod range and a /64 of an IPv6 one, unless node-cidr-mask-size-ipv4 or -ipv6 says otherwise. The controller manager exits when the range is narrower than that, when an IPv6 one is more than 16 bits wider, or when those flags do not fit the IP families. There may be one range of each family. Before Kubernetes 1.34, the API server exits on a service range wider than a /12 or a /108.`,
	check: func(n *Node) []Finding {
		if !n.isControlPlane() {
			return nil
		}
		return append(n.refusedPodRanges(), n.refusedServiceRanges()...)
	},
}

func (n *Node) refusedPodRanges() (found []Finding) {
	const widest = 16
	ranges, manager := n.podRanges()
	var prefixes []netip.Prefix
	for _, r := range ranges {
		prefixes = append(prefixes, r.Prefix)
		if r.Bits() > r.perNode {
			found = append(found, r.blame(errorf("Each node takes a /%d, which %s is too narrow for, so the controller manager would exit. Widen the range, or patch the controller manager's %s.", r.perNode, r.Prefix, r.flag), n))
		} else if r.Addr().Is6() && r.perNode-r.Bits() > widest {
			found = append(found, r.blame(errorf("Each node takes a /%d, and %s is more than %d bits wider, so the controller manager would exit. Write a /%d or a narrower range.", r.perNode, r.Prefix, widest, r.perNode-widest), n))
		}
	}
	if len(ranges) == 0 {
		return found
	}
	if !isOnePerFamily(prefixes) {
		return append(found, errorf("The controller manager takes one pod range, or one of each IP family, and would exit. Remove the others.").near("podSubnets").near("cluster-cidr"))
	}
	for _, flag := range []string{maskFlag, maskFlag + "-ipv4", maskFlag + "-ipv6"} {
		fits := slices.ContainsFunc(ranges, func(r podRange) bool { return r.flag == flag })
		if flag == maskFlag {
			fits = len(ranges) == 1 && manager[ranges[0].flag] == nil
		}
		if manager[flag] != nil && !fits {
			found = append(found, errorf("%s does not go with these pod ranges, so the controller manager would exit. Give only %s-ipv4 for an IPv4 range, and -ipv6 for an IPv6 one.", flag, maskFlag).near(flag))
		}
	}
	return found
}

func (n *Node) refusedServiceRanges() (found []Finding) {
	const widest = 20
	server, ranges := n.Config.Cluster().APIServer(), subnetsOf(n.Config.Cluster().Network().ServiceCIDRs())
	if server.ExtraArgs()["service-cluster-ip-range"] != nil {
		return nil
	}
	if !isOnePerFamily(ranges) {
		return one(errorf("The API server takes one service range, or one of each IP family, and would exit. Remove the others.").near("serviceSubnets"))
	}
	line := lineOf(server.Image())
	hasLimit := line.Major > 0 && line.Before(wideServicesSince) && !strings.Contains(args(server.ExtraArgs()).last("feature-gates"), "Allocator")
	for _, r := range ranges {
		if narrowest := r.Addr().BitLen() - widest; hasLimit && r.Bits() < narrowest {
			found = append(found, errorf("%s is too wide for the API server of Kubernetes %s, which would exit. Write a /%d or a narrower range.", r, line, narrowest).near("serviceSubnets", r.String()).at(n.Cluster.ServiceCIDRs.At))
		}
	}
	return found
}

var podRangeTooSmall = Rule{
	Code: "pod-range-too-small", Summary: "Pod range too small", Level: Warning,
	About: `The controller manager gives each node a subnet of the pod range. When those run out, further nodes join and run no pods. Widen pod_cidrs, or patch node-cidr-mask-size-ipv4 or -ipv6 for smaller subnets.`,
	check: func(n *Node) (found []Finding) {
		if n.Addons.Talos.CiliumAllocates {
			return nil
		}
		ranges, _ := n.podRanges()
		for _, r := range ranges {
			if room, nodes := math.Exp2(float64(r.perNode-r.Bits())), len(n.Cluster.Nodes); room >= 1 && room < float64(nodes) {
				found = append(found, r.blame(warnf("Each node takes a /%d, so %s has room for %.0f of the %d nodes, and the others would run no pods. Widen pod_cidrs, or patch the controller manager's %s.", r.perNode, r.Prefix, room, nodes, r.flag), n))
			}
		}
		return found
	},
}
