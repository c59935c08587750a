package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// changesConfig reports whether the config of a node that stays changes in some way.
func (c *Cluster) changesConfig(p *Proposal, differs func(before, after *snapshot.Config) bool) bool {
	return slices.ContainsFunc(p.Jobs, func(j Job) bool {
		config := c.Configs[j.Node].Value
		return j.Fate == Keep && config.Before != nil && config.After != nil && differs(config.Before, config.After)
	})
}

// keepsNetworkPlugin refuses to run Flannel and Cilium side by side. Turning Flannel on or off beside a
// plugin of the user's own is part of a switch by hand.
func (c *Cluster) keepsNetworkPlugin(p *Proposal, opts *Options) []Violation {
	switches := func(before, after *snapshot.Config) bool { return before.HasCNI != after.HasCNI }
	switch {
	case c.changesConfig(p, func(before, after *snapshot.Config) bool {
		return switches(before, after) && (before.HasCilium || after.HasCilium)
	}):
		return []Violation{{Kind: NetworkPluginChanges}}
	case c.changesConfig(p, switches) && !opts.AllowDowntime:
		return []Violation{{Kind: NetworkPluginChanges, AllowedBy: AllowDowntime}}
	}
	return nil
}

const regionLabel = "topology.kubernetes.io/region"

func (c *Cluster) changesCSIRegion(p *Proposal) bool {
	return c.Spec.Addons.CSIRegion != "" && c.changesConfig(p, func(before, after *snapshot.Config) bool {
		return before.Labels[regionLabel] != "" && before.Labels[regionLabel] != after.Labels[regionLabel]
	})
}

// keepsVolumes refuses a new region while the CSI driver has volumes, whose IDs begin with the old one.
func (c *Cluster) keepsVolumes(p *Proposal) []Violation {
	if !c.changesCSIRegion(p) {
		return nil
	}
	stranded := slices.DeleteFunc(slices.Clone(c.VolumeRegions.Value), func(region string) bool { return region == c.Spec.Addons.CSIRegion })
	if len(stranded) > 0 || !c.VolumeRegions.Known() {
		return []Violation{{Kind: VolumesWouldStrand, Names: stranded}}
	}
	return nil
}
