package observe

import (
	"context"
	"net/netip"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/parallel"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talosapi"
)

func (o *Observer) lookAtNodes(ctx context.Context, s *snapshot.Snapshot, nodes []snapshot.NodeAt) {
	for i, status := range parallel.Map(nodes, func(n snapshot.NodeAt) talosapi.Status { return o.probe(ctx, n.Address) }) {
		name := nodes[i].Name
		if status.Active != nil {
			status.Config = reduceConfig(status.Active)
		}
		s.Talos[name], o.active[name], o.Notes.Talos[name] = snapshot.Answer(s, status.Talos), status.Active, status.Err
	}
}

// ActiveConfig is the one that a node ran when it was last asked, or nil.
func (o *Observer) ActiveConfig(name snapshot.NodeName) config.Provider { return o.active[name] }

func (o *Observer) probe(ctx context.Context, address netip.Addr) talosapi.Status {
	ctx, cancel := o.limit(ctx)
	defer cancel()
	// A node that gets its config between two calls looks like a stranger's.
	node := o.Clients.Talos(address)
	if status := node.Probe(ctx); status.Mode != snapshot.OtherCA {
		return status
	}
	return node.Probe(ctx)
}

func (o *Observer) lookAtPorts(ctx context.Context, s *snapshot.Snapshot, ports []netip.AddrPort) {
	for i, listening := range parallel.Map(ports, func(port netip.AddrPort) bool { return talosapi.Listening(ctx, port) }) {
		s.Ports[ports[i]] = snapshot.Answer(s, listening)
	}
}
