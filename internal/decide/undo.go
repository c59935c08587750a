package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Undo gives the decisions that leave the nodes of an unfinished step in service, where that is
// possible. The cause is nil after Ctrl-C, when nobody wants to wait for a node.
func Undo(approved *Proposal, s *snapshot.Snapshot, past Past, opts Options, cause *Stop) Decision {
	p := newProgress(approved, s, past, &opts)
	if !p.enterStep() {
		return Done{}
	}
	stages := []stage{{"give back", (*progress).giveBack}}
	switch {
	case cause == nil:
	case slices.ContainsFunc(cause.Violations, func(v Violation) bool { return v.Kind == NotBack || v.Kind == LeaseLost }):
		return Done{} // the node is unwell, or another run's by now
	default:
		stages = []stage{{"start again", (*progress).startAgain}, {"await the return", (*progress).awaitReturn}, stages[0], {afterNode.name, (*progress).undoBeforeNode}}
	}
	if d := p.ifLeaseHolds(p.follow(UndoLevel, p.inStep, stages)); d != nil {
		return d
	}
	return Done{}
}

// stranded are the nodes that were shut down for a change of their VM which has failed.
func (p *progress) stranded() []*Node {
	var stoppedIn Stage
	for _, attempt := range p.inStep {
		if enter, ok := attempt.Action.(Enter); ok && enter.Level == StepLevel {
			stoppedIn = enter.Stage
		}
	}
	changeFailed := stoppedIn == changingVMs || stoppedIn == droppingAddresses
	return filter(p.turn, func(n *Node) bool {
		_, isAway := p.inStep.awayOn(n.Name)
		wasShutDown := slices.ContainsFunc(p.inStep, func(a Attempt) bool {
			order, ok := a.Action.(ShutDown)
			return ok && order.Name == n.Name
		})
		return isAway && wasShutDown && (changeFailed || !n.VM.Running || p.started(n))
	})
}

func (p *progress) started(n *Node) bool {
	return slices.ContainsFunc(p.inStep, func(a Attempt) bool {
		start, ok := a.Action.(StartVM)
		return ok && start.Node == n.Name
	})
}

func (p *progress) startAgain() Decision {
	if !did[ShutDown](p.inStep) || did[StartVM](p.inStage) {
		return nil
	}
	q := snapshot.Query{VMs: vmsOf(p.turn)}
	if d := p.lookAgain(q); d != nil {
		return d
	}
	// What has made the change fail may be that Proxmox does not answer.
	unseen := filter(p.stranded(), func(n *Node) bool { return n.HostSilent })
	if len(unseen) > 0 && !did[Notify](p.inStage) {
		if d := p.waitBriefly(Wait{Query: q, For: AwaitsProxmox}); d != nil {
			return d
		}
		return Do{Notify{Notice{Kind: MayBeOff, Nodes: names(unseen)}}}
	}
	off := filter(p.stranded(), func(n *Node) bool { return n.VM.Exists && !n.VM.Running && len(p.vmIsStillOurs(n)) == 0 })
	return doEach(off, func(n *Node) StartVM { return StartVM{n.vmAt()} })
}

// awaitReturn gives up without a word: the run has its error already.
func (p *progress) awaitReturn() Decision {
	nodes := filter(p.stranded(), func(n *Node) bool {
		hasFailed := slices.ContainsFunc(p.inStep, func(a Attempt) bool { return a.Err != nil && a.Action == StartVM{n.vmAt()} })
		return n.VM.Running || p.started(n) && !hasFailed
	})
	d := p.comeBack(nodes, p.problemOnNewBoot)
	if _, gaveUp := d.(Stop); d != nil && !gaveUp {
		return d
	}
	back := filter(nodes, func(n *Node) bool { return p.problemOnNewBoot(n).Kind == Healthy })
	return doEach(back, func(n *Node) Return { return Return{n.Name} })
}

// giveBack uncordons the nodes that this step has cordoned and that are up: the cluster may need the room.
// One that an earlier run has held stays so, since nobody knows how far that run got.
func (p *progress) giveBack() Decision {
	if did[Readmit](p.inStep) { // they take pods, and stay marked for after_node
		return nil
	}
	var actions Do
	for _, name := range p.step.Nodes {
		_, isAway := p.inStep.awayOn(name)
		hasReturned := slices.ContainsFunc(p.inStep, func(a Attempt) bool { return a.Action == Return{name} })
		isOursToGive := p.cordoned(&Node{Name: name}) && (!slices.Contains(p.step.Held, name) || hasReturned)
		if isOursToGive && !isAway && !did[Uncordon](p.inStage) {
			actions = append(actions, Uncordon{name})
		}
	}
	if len(actions) == 0 {
		return nil
	}
	return actions
}

// undoBeforeNode runs after_node for nodes that have all been given back, since no later run would.
func (p *progress) undoBeforeNode() Decision {
	isAway := func(name NodeName) bool {
		_, away := p.inStep.awayOn(name)
		return away
	}
	if p.inStep.ran(spec.AfterNode) || len(p.step.Held) > 0 || slices.ContainsFunc(p.step.Nodes, isAway) {
		return nil
	}
	return afterNode.decide(p)
}
