package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
)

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

// keepStraysInSight holds a run up while Proxmox does not tell of a VM that the state lacks. Nothing
// else shows that VM, so the run would take its job for done.
func (p *progress) keepStraysInSight() Decision {
	if p.approved == nil || len(p.past) == 0 {
		return nil
	}
	for i := range p.approved.Jobs {
		job := &p.approved.Jobs[i]
		stray := job.Stray
		if stray.ID == 0 || p.Guests.Known() && p.VMs[stray.ID].Error != snapshot.Failed {
			continue
		}
		isDeleted := slices.ContainsFunc(p.past, func(a Attempt) bool { return a.Action == DeleteVM{stray} })
		if n := p.Node(job.Node); isDeleted || n != nil && n.VM.Exists {
			continue
		}
		p.entered = p.past[len(p.past)-1].Ended
		wait := Wait{Query: snapshot.Query{VMs: []snapshot.VMQuery{{ID: stray.ID, Host: stray.Host}}}, For: AwaitsProxmox}
		return p.waitOrStop(settling, wait, Violation{Kind: ProxmoxUnreachable, Nodes: []NodeName{job.Node}, ID: stray.ID})
	}
	return nil
}
