package doctor

import (
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
)

// mappings checks that each host has a device for every node that asks for one.
func (e *exam) mappings(nodes []*cluster.Node) {
	if !slices.ContainsFunc(nodes, func(n *cluster.Node) bool { return len(n.PCI) > 0 }) {
		return
	}
	all, err := e.api.Mappings(e.ctx)
	if e.failed("PCI mappings", err) {
		return
	}
	type place struct{ mapping, host string }
	free := map[place]int{}
	for _, m := range all {
		for _, device := range m.Map {
			for field := range strings.SplitSeq(device, ",") {
				if host, ok := strings.CutPrefix(field, "node="); ok {
					free[place{m.ID, host}]++
				}
			}
		}
	}
	for _, n := range e.cluster.Nodes {
		for _, device := range n.PCI {
			key := place{device.Name, string(n.Host)}
			if free[key]--; free[key] < 0 {
				e.add(Fail, "pci "+device.Name, "%s has no such device left for %s, or these credentials may not see it. Add it under Datacenter, Resource Mappings, or place the node elsewhere.", n.Host, n.Name)
			} else {
				e.add(OK, "pci "+device.Name, "%s has one for %s", n.Host, n.Name)
			}
		}
	}
}
