package cluster

import (
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

func (x *expansion) checkHardware(m *member) {
	least, role := m.Role.Minimum(), m.Role.Noun()
	if m.CPUs() < least.CPUs {
		x.diags.Errorf(m.Cores.At, "Too few cores", "Talos needs %d cores on a %s. Raise cores to at least that.", least.CPUs, role)
	}
	if memory := spec.Size(least.MemoryGiB) * spec.GiB; m.Memory.Val < memory {
		x.diags.Errorf(m.Memory.At, "Too little memory", "Talos needs %s on a %s, and this gives it %s. Raise memory to at least %[1]q.", memory, role, m.Memory.Val)
	}
	if disk := spec.DiskSize(least.DiskGiB); m.Disk.Val < disk {
		x.diags.Errorf(m.Disk.At, "Disk too small", "Talos needs a disk of %s, and this one has %s. Raise disk to at least %[1]q.", disk, m.Disk.Val)
	}
	if m.Role != talos.Worker {
		return
	}
	for _, key := range m.Labels.Keys() {
		if !talos.WorkerMayLabel(string(key)) {
			x.diags.Errorf(m.Labels.Entries[key].At, "Label not allowed on a worker", "Kubernetes does not let a worker give itself %s, and would then refuse all of its labels. Use a key outside kubernetes.io and k8s.io, or one under node.kubernetes.io/, or set this one with kubectl.", key)
		}
	}
}

// settleIdentity holds the name and the config contract to what the lock says.
func (x *expansion) settleIdentity() {
	lock, version, contract := x.lock, x.TalosVersion, &x.ConfigContract
	if lock.Exists() && x.Name != "" && lock.Cluster.Val != x.Name {
		x.diags.Errorf(x.At, "Cluster renamed", "%s belongs to the cluster %q, and a cluster cannot change its name. Change the name back. To build a second cluster, copy the spec to a file of another name; if this one was never built, delete the lock.", lock.At.Filename, lock.Cluster.Val)
	}
	if locked := lock.ConfigContract; locked.Stated() {
		if contract.Stated() && contract.Val != locked.Val {
			x.diags.Warnf(contract.At, "Config contract changes", "The cluster was created under contract %s. Under %s, Talos generates other defaults for every node. Upgrades do not need this: remove the setting unless you mean to migrate.", locked.Val, contract.Val)
		}
		contract.Derive(locked.Val)
	}
	if !version.Stated() {
		return
	}
	line := version.Val.Line()
	if line.Before(talos.NewestContract) {
		contract.Derive(line)
	}
	contract.Derive(talos.NewestContract)
	switch {
	case contract.Stated() && line.Before(contract.Val):
		x.diags.Errorf(contract.At, "Config contract too new", "Talos %s cannot read a config made for %s. Lower config_contract to %s, or remove it.", version.Val, contract.Val, line)
	case contract.Known() && line.Before(contract.Val):
		x.diags.Errorf(version.At, "Talos older than the config contract", "%s holds contract %s, and Talos %s cannot read such a config. Keep Talos at %[2]s or later, or set config_contract = \"%[4]s\". If the cluster was never built, delete the lock.", lock.At.Filename, contract.Val, version.Val, line)
	}
}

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
		x.diags.Warnf(pool.Count.Or(pool.At), "Even number of control planes", "etcd needs a majority, so %d control planes survive no more failures than %d. Use %[2]d or %d.", len(planes), len(planes)-1, len(planes)+1)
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
	direct := addr == x.VIP.Val.Addr
	for _, n := range x.Nodes {
		switch {
		case n.Address() != addr:
		case n.Role == talos.Worker:
			x.diags.Errorf(at, "Endpoint is a worker", "%s is the address of %s, which does not serve the Kubernetes API. Use the VIP, a load balancer or a DNS name.", addr, n.Name)
		case planes > 1:
			x.diags.Warnf(at, "Endpoint is one control plane", "%s is the address of %s, so the API is out of reach whenever that node is down. Set vip and remove endpoint.", addr, n.Name)
			fallthrough
		default:
			direct = true
		}
	}
	if port := x.Endpoint.Val.Port; direct && port != spec.APIPort {
		x.diags.Warnf(at, "Endpoint port differs", "Control planes serve the Kubernetes API on port %d, not %d. Remove the port, unless a patch sets cluster.controlPlane.localAPIServerPort.", spec.APIPort, port)
	}
}
