package decide

import "github.com/talosgen/talosgen/internal/snapshot"

// vmIsStillOurs makes sure that the node's VM is the one that was shown, and that nobody has taken an
// ID which tofu is about to use. The provider acts on whatever has the ID.
func (p *progress) vmIsStillOurs(n *Node) []Violation {
	shown := p.approved.Job(n.Name).VM
	isRebuilt := p.past.applied(snapshot.PartVM.Of(n.Name), snapshot.Create, snapshot.Replace)
	ids := []int{shown.ID}
	if isRebuilt {
		ids = nil
	}
	if n.Record.VM != nil {
		ids = append(ids, n.Record.VM.ID)
	}
	for _, id := range ids {
		seen := p.VMs[id]
		isOurs := n.VM.Exists && n.VM.ID == id && (isRebuilt || fingerprintOf(&n.VM) == shown)
		switch {
		case id == 0:
		case seen.Error == snapshot.Hidden:
			return []Violation{{Kind: IDChangedHands, Nodes: []NodeName{n.Name}, ID: id}}
		case !seen.Known():
			return []Violation{{Kind: ProxmoxUnreachable, Nodes: []NodeName{n.Name}, ID: id}}
		case seen.Value.Exists && !isOurs:
			return []Violation{{Kind: IDChangedHands, Nodes: []NodeName{n.Name}, ID: id, Guest: &seen.Value.Guest}}
		}
	}
	// A VM that has appeared since the plan is not the one that was shown, whatever marks it bears.
	if n.VM.Exists && !isRebuilt && fingerprintOf(&n.VM) != shown {
		return []Violation{{Kind: IDTaken, Nodes: []NodeName{n.Name}, ID: n.VM.ID, Guest: &n.VM.Guest}}
	}
	if !p.approved.Job(n.Name).builds() {
		return nil
	}
	return p.idIsFreeFor(n)
}

// checkOwners looks at some nodes' VMs just before an action on them.
func (p *progress) checkOwners(nodes []*Node) Decision {
	if d := p.lookSince(snapshot.Query{VMs: vmsOf(nodes)}, later(later(p.fresh, p.entered), p.Step.At.Add(1))); d != nil {
		return d
	}
	standing := filter(nodes, func(n *Node) bool {
		return !p.past.applied(snapshot.PartVM.Of(n.Name), snapshot.Create, snapshot.Replace)
	})
	return stop(append(p.vmsAreStillOurs(nodes), p.doomedAreUnprotected(standing)...)...)
}

func (p *progress) vmsAreStillOurs(nodes []*Node) (violations []Violation) {
	for _, n := range nodes {
		violations = append(violations, p.vmIsStillOurs(n)...)
	}
	return violations
}
