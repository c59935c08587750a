package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
)

var awaitRestart = stage{"await the restart", (*progress).awaitRestart}

// upgradesFirst holds unless the upgrade's reboot can also bring the new config into force. It cannot
// where the old Talos rejects that, for example because its Kubernetes is too new.
func (p *progress) upgradesFirst(n *Node) bool {
	job := p.job(n)
	return job.Upgrade && (!job.Reboot || job.PowerCycle || job.ConfigRefused || p.getsFirstConfig(n))
}

func (p *progress) upgrade(nodes []*Node) Decision {
	isPair := len(p.Members()) == 2 && p.AllowDowntime
	d := order(p, nodes, func(n *Node) Upgrade {
		// Talos would judge the members that remain, to which this one makes no difference.
		hasLeft := n.IsControlPlane() && p.Serving() != nil && !slices.ContainsFunc(p.Members(), n.Is)
		return Upgrade{n.order(), p.Configs[n.Name].Value.After.Installer, isPair && n.IsControlPlane() || hasLeft}
	})
	if actions, acts := d.(Do); acts && nodes[0].IsControlPlane() && p.Serving() == nil {
		if _, upgrades := actions[0].(Upgrade); upgrades {
			return stop(violation(NoPeer, nodes...)) // Talos would refuse, and give no remedy
		}
	}
	return d
}

// askNewTalos gets the view that the upgraded nodes have of a config that is still to come.
func (p *progress) askNewTalos() Decision {
	upgraded := filter(p.turn, p.upgradesFirst)
	if did[Reconsider](p.inStage) {
		return nil
	}
	asked := filter(upgraded, func(n *Node) bool { return p.job(n).Configure })
	if d := p.look(snapshot.Query{Configs: names(asked), DryRun: true}); d != nil {
		return d
	}
	for _, n := range asked {
		if config := p.Configs[n.Name]; !config.Known() || config.Value.After == nil {
			return stop(violation(ConfigUnreadable, n))
		} else if config.Value.DryRun == snapshot.RefusesToRun {
			return stop(violation(ConfigRefused, n))
		}
	}
	return doEach(upgraded, func(n *Node) Reconsider {
		work, config := p.job(n).Work, p.Configs[n.Name].Value
		work.Upgrade, work.Reboot = false, work.Configure && needsReboot(n, &config)
		return Reconsider{Node: n.Name, Work: work}
	})
}

// reboot is for the nodes whose config no other restart has brought into force.
func (p *progress) reboot() Decision {
	nodes := filter(p.turn, func(n *Node) bool {
		job := p.job(n)
		return job.Reboot && !job.PowerCycle && !job.Upgrade && !p.rebootsByItself(n)
	})
	return order(p, nodes, func(n *Node) Reboot { return Reboot{n.order()} })
}

func (p *progress) shutDown() Decision {
	return order(p, p.whose(func(j *Job) bool { return j.PowerCycle }), func(n *Node) ShutDown { return ShutDown{n.order()} })
}

func (p *progress) awaitPowerOff() Decision {
	nodes := p.whose(func(j *Job) bool { return j.PowerCycle })
	q := snapshot.Query{VMs: vmsOf(nodes)}
	if d := p.look(q); d != nil {
		return d
	}
	if running := filter(nodes, func(n *Node) bool { return n.VM.Running || n.HostSilent }); len(running) > 0 {
		return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, For: AwaitsPowerOff}, violation(StillRunning, running...))
	}
	return nil
}

// awaitRestart waits until the nodes that were told to restart are healthy on another boot, and makes
// sure that an upgrade's image is the one that has booted.
func (p *progress) awaitRestart() Decision {
	away := filter(p.turn, func(n *Node) bool {
		_, isAway := p.inStep.awayOn(n.Name)
		return isAway
	})
	if d := p.comeBack(away, p.problemOnNewBoot); d != nil {
		return d
	}
	for _, attempt := range p.inStep {
		if upgrade, ok := attempt.Action.(Upgrade); ok {
			if n := p.Node(upgrade.Name); slices.Contains(away, n) && !imageOf(upgrade.Image).isRunBy(&n.Talos) {
				return stop(Violation{Kind: OldImage, Nodes: []NodeName{n.Name}, From: n.Talos.Version})
			}
		}
	}
	return doEach(away, func(n *Node) Return { return Return{n.Name} })
}

func (p *progress) problemOnNewBoot(n *Node) Problem {
	if order, _ := p.inStep.awayOn(n.Name); n.IsOurs() && n.Talos.BootID == order.Boot {
		return Problem{Node: n.Name, Kind: GoingDown}
	}
	return p.Problem(n)
}

// comeBack waits until the nodes of a step have no problem.
func (p *progress) comeBack(nodes []*Node, problem func(*Node) Problem) Decision {
	return p.awaitNodes(nodes, problem, p.Spec.NodeTimeout, func(problems []Problem) Violation { return p.notBack(nodes, problems) })
}

func (p *progress) notBack(nodes []*Node, problems []Problem) Violation {
	// Kubernetes does not go back, so that edit cannot be undone.
	return Violation{Kind: NotBack, Nodes: names(nodes), Problems: problems, CannotUndo: p.approved.Job(nodes[0].Name).NewKubelet}
}
