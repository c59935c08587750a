package machineconfig

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/rules"
	"github.com/talosgen/talosgen/internal/talos"
)

// site is nil after an error, when the rules would judge stand-ins.
func (b *Configs) site(hasOverride bool) *rules.Site {
	c := b.cluster
	planes := c.WithRole(talos.ControlPlane)
	if b.diags.HasErrors() || len(planes) == 0 {
		return nil
	}
	_, plane, _ := b.validate(planes[0], new(diag.List)) // what is wrong with it is reported in its turn
	if plane == nil {
		return nil
	}
	return &rules.Site{Cluster: c, Addons: b.Addons, ControlPlanes: planes, Workers: c.WithRole(talos.Worker), Plane: plane, HasOverride: hasOverride}
}

// reportFindings gives each finding its place. Many nodes have the same ones, which are looked for once.
func (b *Configs) reportFindings(byNode [][]rules.Finding) {
	type sighting struct {
		detail string
		last   *Patch
		at     hcl.Range
	}
	seen := map[sighting]bool{}
	for i, findings := range byNode {
		n := b.cluster.Nodes[i]
		user := b.UserPatches(n)
		for _, f := range findings {
			s := sighting{detail: f.Detail, at: f.At}
			if len(user) > 0 {
				s.last = user[len(user)-1]
			}
			if seen[s] {
				continue
			}
			seen[s] = true
			report := b.diags.Code(f.Code).Warnf
			if f.IsError && !b.diags.Lenient {
				report = b.diags.Code(f.Code).Errorf
			}
			report(b.placeOf(f, n), f.Summary, "%s", withoutSecrets(f.Detail, user))
		}
	}
}

// placeOf is the line of the last patch that has a finding's clue, or else the setting behind it.
func (b *Configs) placeOf(f rules.Finding, n *cluster.Node) hcl.Range {
	// A worker's finding may have its cause in a patch of the control planes.
	patches := slices.Concat(b.UserPatches(b.cluster.Nodes[0]), b.UserPatches(n))
	for _, clue := range f.Clues {
		for _, p := range slices.Backward(patches) {
			if clue.LineIn(p.YAML) > 0 {
				return b.lineWith(p, clue)
			}
		}
	}
	if f.At.Filename == "" && len(f.Clues) > 0 && len(patches) > 0 {
		return patches[len(patches)-1].at(1)
	}
	return cmp.Or(f.At, n.At)
}

// lineWith finds a clue in a patch's file, or in its text in the spec.
func (b *Configs) lineWith(p *Patch, clue diag.Clue) hcl.Range {
	if p.User.Val.Path == "" {
		return b.diags.Narrow(p.User.At, clue)
	}
	return p.at(clue.LineIn(p.YAML))
}
