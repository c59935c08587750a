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
	for i, status := range parallel.Map(nodes, func(n snapshot.NodeAt) talosapi.Status {
		status := o.probe(ctx, n.Address)
		if status.Active != nil {
			status.Config = reduceConfig(status.Active)
		}
		if status.Config != nil && status.Etcd.Serving {
			status.APIServer = o.readiness(ctx, &status.Talos)
		}
		return status
	}) {
		name := nodes[i].Name
		s.Talos[name], o.active[name], o.Notes.Talos[name] = snapshot.Answer(s, status.Talos), status.Active, status.Err
	}
}

// readiness asks a control plane's own API server. Its pod has no probe, and is Ready once its process starts.
func (o *Observer) readiness(ctx context.Context, node *snapshot.Talos) snapshot.Readiness {
	api, err := o.Clients.KubernetesAt(apiServerOf(node))
	if err != nil {
		return ""
	}
	return api.Readiness(ctx)
}

func apiServerOf(node *snapshot.Talos) string {
	return "https://" + netip.AddrPortFrom(node.Address, uint16(node.Config.APIPort)).String()
}

// ActiveConfig is the one that a node ran when it was last asked, or nil.
func (o *Observer) ActiveConfig(name snapshot.NodeName) config.Provider { return o.active[name] }

func (o *Observer) probe(ctx context.Context, address netip.Addr) talosapi.Status {
	ctx, cancel := o.limitTo(ctx, hurryForNode)
	defer cancel()
	// A node that gets its config between two calls looks like a stranger's.
	node := o.Clients.Talos(address)
	if status := node.Probe(ctx); status.Mode != snapshot.OtherCA {
		return status
	}
	return node.Probe(ctx)
}

// tryNewAuthority calls each node, or its own API server, with a certificate of the authority that this run has made.
func (o *Observer) tryNewAuthority(ctx context.Context, s *snapshot.Snapshot, nodes []snapshot.NodeName) {
	clients, authority := o.Clients.OnTrial()
	for i, accepts := range parallel.Map(nodes, func(name snapshot.NodeName) bool {
		switch node := s.Talos[name].Value; {
		case authority == snapshot.TalosCA:
			_, err := clients.Talos(node.Address).Hostname(ctx)
			return err == nil
		case authority == snapshot.KubernetesCA && node.Config != nil:
			api, err := clients.KubernetesAt(apiServerOf(&node))
			if err == nil {
				_, err = api.Lease(ctx) // anybody may be allowed to ask whether it is ready
			}
			return err == nil
		}
		return false
	}) {
		s.Trials[nodes[i]] = snapshot.Answer(s, accepts)
	}
}

func (o *Observer) lookAtPorts(ctx context.Context, s *snapshot.Snapshot, ports []netip.AddrPort) {
	for i, listening := range parallel.Map(ports, func(port netip.AddrPort) bool { return talosapi.Listening(ctx, port) }) {
		s.Ports[ports[i]] = snapshot.Answer(s, listening)
	}
}
