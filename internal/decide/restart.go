package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

var awaitRestart = stage{"await the restart", (*progress).awaitRestart}

// upgradesFirst holds unless the upgrade's reboot can also bring the new config into force. It cannot
// where the old Talos rejects that, for example because its Kubernetes is too new.
func (p *progress) upgradesFirst(n *Node) bool {
	job := p.job(n)
	return job.Upgrade && (!job.Reboot || job.PowerCycle || job.ConfigRefused || p.getsFirstConfig(n))
}

func (p *progress) upgrade(nodes []*Node) Decision {
	installer := func(n *Node) string { return p.Configs[n.Name].Value.After.Installer }
	if !did[Install](p.inStage) && !did[RenewLease](p.inStage) && !did[Upgrade](p.inStage) {
		installing := filter(nodes, (*Node).installsApart)
		noteDue := func(n *Node) NoteDue { return NoteDue{n.Name, snapshot.Due{Boot: n.Talos.BootID, Upgrade: true}} }
		if d := onceEach(p, filter(installing, func(n *Node) bool { return n.Registered }), noteDue); d != nil {
			return d
		}
		if d := doEach(installing, func(n *Node) Install { return Install{n.At(), installer(n)} }); d != nil {
			return d
		}
	}
	return order(p, nodes, func(n *Node) Upgrade {
		// Talos's check of etcd fails with two members, and for one that does not serve. The last look has judged that.
		force := n.IsControlPlane() && (len(p.Members()) == 2 && p.AllowDowntime || !n.Talos.Etcd.Serving)
		return Upgrade{n.order(), installer(n), p.wayOf(n), force}
	})
}

// installsApart holds for a Talos that installs an image while it runs.
func (n *Node) installsApart() bool { return !n.Talos.Version.Line().Before(talos.LifecycleSince) }

func (p *progress) wayOf(n *Node) UpgradeWay {
	isInstalled := slices.ContainsFunc(p.inStage, func(a Attempt) bool {
		install, ok := a.Action.(Install)
		return ok && install.Name == n.Name
	})
	switch reachesKubernetes := n.Registered && !n.Object.Lost && n.Object.BootID == n.Talos.BootID; {
	case isInstalled:
		return BootInstalled
	case !reachesKubernetes:
		return InstallAtBoot
	}
	return InstallOnTheWayDown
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

// shutDown goes through Proxmox for a VM that HA would start again, and for a node that does not answer.
func (p *progress) shutDown() Decision {
	nodes := p.whose(func(j *Job) bool { return j.PowerCycle })
	if p.approved.isForHosts() && !did[ShutDown](p.inStage) {
		nodes = filter(nodes, func(n *Node) bool { return n.VM.Running || n.HostSilent || n.VM.HA == snapshot.HAStarted })
	}
	return order(p, nodes, func(n *Node) ShutDown {
		if n.VM.HA.IsManaged() || !n.IsOurs() {
			return ShutDown{n.order(), n.vmAt(), p.Spec.NodeTimeout / 2}
		}
		return ShutDown{Order: n.order()}
	})
}

func (p *progress) awaitPowerOff() Decision {
	nodes := p.whose(func(j *Job) bool { return j.PowerCycle })
	q := snapshot.Query{VMs: vmsOf(nodes)}
	if d := p.look(q); d != nil {
		return d
	}
	if d := p.awaitUnlocked(nodes); d != nil { // a backup keeps the VM running after its guest has ended
		return d
	}
	if running := filter(nodes, func(n *Node) bool { return n.VM.Running || n.HostSilent || n.VM.HA == snapshot.HAStarted }); len(running) > 0 {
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
