package cluster

import (
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// settleEndpoint finds the one address by which every node reaches Kubernetes.
func (x *expansion) settleEndpoint() {
	planes := x.WithRole(talos.ControlPlane)
	derive := func(host string) {
		x.Endpoint.Derive(spec.APIEndpoint{Endpoint: spec.Endpoint{Host: spec.Server(host), Port: spec.APIPort}})
	}
	if x.VIP.Stated() {
		derive(x.VIP.String())
	} else if len(planes) == 1 && planes[0].Address().IsValid() {
		derive(planes[0].Address().String())
	}
	if x.partial || !x.Exists() {
		return
	}
	pool := &x.spec.ControlPlanes[0]
	if len(planes) == 0 {
		x.diags.Errorf(pool.Count.Or(pool.At), "No control plane", "A cluster needs at least one control plane, and three to survive the loss of one. Raise count.")
	} else if len(planes)%2 == 0 {
		x.diags.Code(diag.EvenControlPlanes).Warnf(pool.Count.Or(pool.At), "Even number of control planes", "etcd needs a majority, so %d control planes survive no more failures than %d. Use %[2]d or %d.", len(planes), len(planes)-1, len(planes)+1)
	}
	if len(planes) > 1 && x.Endpoint.Unset() && !x.VIP.Broken() {
		x.diags.Errorf(x.At, "No shared endpoint", "%d control planes need one address in common, or the cluster depends on a single one of them. Set vip to a free address of their network, or endpoint to a load balancer or DNS name.", len(planes))
	}
	if len(planes) == 1 && x.Endpoint.Unset() && !x.VIP.Broken() && planes[0].Primary().DHCP.Val {
		x.diags.Errorf(x.At, "No shared endpoint", "The address of %s comes from DHCP, and every node's config must name the Kubernetes API. Set vip or endpoint, or declare a reservation with ip in its node block.", planes[0].Name)
	}
	if x.Endpoint.Stated() {
		x.checkEndpoint(len(planes))
	}
}

func (x *expansion) checkEndpoint(planes int) {
	addr, at := x.Endpoint.Val.Host.Addr(), x.Endpoint.At
	if !addr.IsValid() {
		return
	}
	for _, n := range x.Nodes {
		switch {
		case n.Address() != addr:
		case n.Role == talos.Worker:
			x.diags.Errorf(at, "Endpoint is a worker", "%s is the address of %s, which does not serve the Kubernetes API. Use the VIP, a load balancer or a DNS name.", addr, n.Name)
		case planes > 1:
			x.diags.Code(diag.EndpointIsOneNode).Warnf(at, "Endpoint is one control plane", "%s is the address of %s, so the API is out of reach whenever that node is down. Set vip and remove endpoint.", addr, n.Name)
		}
	}
}
