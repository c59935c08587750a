package decide

import (
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// etcdCanStart refuses a Talos whose etcd is older than the data. That gets a release's format once every member has run it.
func (c *Cluster) etcdCanStart(p *Proposal) []Violation {
	wanted := talos.EtcdOf(c.Spec.TalosVersion.Line())
	runsNewer := func(n *Node) bool {
		return n.Talos.Config != nil && !n.Talos.Config.PinsEtcd && wanted.Before(talos.EtcdOf(n.Talos.Version.Line()))
	}
	members := c.dataHolders(p)
	hasOldFormat := slices.ContainsFunc(members, func(n *Node) bool {
		storage := n.Talos.Etcd.Storage
		return storage != talos.Minor{} && !wanted.Before(storage) || n.Talos.Etcd.Serving && !runsNewer(n)
	})
	for _, n := range filter(members, runsNewer) {
		after, job := c.Configs[n.Name].Value.After, p.Job(n.Name)
		if goesBack := job.Upgrade || job.Fate == Replace; goesBack && !hasOldFormat && (after == nil || !after.PinsEtcd) {
			return []Violation{{Kind: EtcdGoesBack, From: n.Talos.Version, To: c.Spec.TalosVersion}}
		}
	}
	return nil
}

// leavesKubernetesLine holds if a control plane is about to get the next minor release.
func (c *Cluster) leavesKubernetesLine(p *Proposal) bool {
	return slices.ContainsFunc(c.controlPlanes(), func(n *Node) bool {
		runs, known := kubernetesOf(n)
		return known && runs.Line().Before(c.Spec.KubernetesVersion.Line()) && !p.Job(n.Name).isNothing()
	})
}

// keepsObjects refuses a Kubernetes that could no longer read what the cluster has stored.
func (c *Cluster) keepsObjects(p *Proposal) []Violation {
	if stored := c.Removals.Value.Stored; len(stored) > 0 && c.leavesKubernetesLine(p) {
		return []Violation{{Kind: ObjectsWouldBeLost, Names: stored}}
	}
	return nil
}

func (c *Cluster) upgradeWarnings(p *Proposal) (warnings []Notice) {
	if requested := c.Removals.Value.Requested; len(requested) > 0 {
		warnings = append(warnings, Notice{Kind: RemovedAPIsInUse, Names: requested})
	} else if c.Removals.Error != "" {
		warnings = append(warnings, Notice{Kind: RemovalsUnknown})
	}
	if holders := c.dataHolders(p); len(holders) == 1 {
		job, fields := p.Job(holders[0].Name), c.Configs[holders[0].Name].Value.Fields
		// A new name in its certificate is served without a restart.
		restartsIt := func(field string) bool {
			return strings.HasPrefix(field, sections[snapshot.APIServer]) && !strings.HasSuffix(field, ".certSANs")
		}
		if job.Configure && job.isLive() && slices.ContainsFunc(fields, restartsIt) {
			warnings = append(warnings, Notice{Kind: APIRestarts})
		}
	}
	if lacking := filter(c.Nodes, func(n *Node) bool { return c.Configs[n.Name].Value.LacksKernelArgs && !p.Job(n.Name).Upgrade }); len(lacking) > 0 {
		warnings = append(warnings, Notice{Kind: KernelArgsLost, Nodes: names(lacking)})
	}
	return warnings
}
