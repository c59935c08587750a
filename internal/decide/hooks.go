package decide

import "github.com/talosgen/talosgen/internal/spec"

// beforeNode runs only before the cordon. A node that is held has had it.
func (p *progress) beforeNode() Decision {
	if !p.Spec.HasBeforeNode || len(p.vacated()) == 0 || len(p.step.Held) > 0 || p.stepIsMending() {
		return nil
	}
	return once(p, RunHook{spec.BeforeNode, p.step.Nodes})
}

// releaseStages end the step of nodes that are healthy. They stay marked as held until after_node has passed,
// so that the next run repeats it after a kill or a failure.
var releaseStages = []stage{
	{"readmit", func(p *progress) Decision {
		if !p.Spec.HasAfterNode {
			return nil
		}
		return onceEach(p, p.heldInTurn(), func(n *Node) Readmit { return Readmit{n.Name} })
	}},
	afterNode,
	{"uncordon", func(p *progress) Decision {
		return onceEach(p, p.heldInTurn(), func(n *Node) Uncordon { return Uncordon{n.Name} })
	}},
}

var afterNode = stage{"after_node", func(p *progress) Decision {
	if wereTakenOut := len(p.step.Held) > 0 || did[Cordon](p.inStep) || p.inStep.ran(spec.BeforeNode); !p.Spec.HasAfterNode || !wereTakenOut {
		return nil
	}
	return once(p, RunHook{spec.AfterNode, p.step.Nodes})
}}

// heldInTurn leaves out a node that has been built anew since its cordon, and so has another Node.
func (p *progress) heldInTurn() []*Node {
	return filter(p.turn, func(n *Node) bool { return n.isHeld() || p.cordoned(n) && !p.approved.Job(n.Name).builds() })
}

func (past Past) ran(hook spec.Hook) bool {
	run, i := last[RunHook](past)
	return i >= 0 && run.Hook == hook
}
