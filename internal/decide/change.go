package decide

import (
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// changeStages do the jobs of nodes that keep their VMs, with as few restarts as they need. Only a
// Talos upgrade and new hardware cannot share one: the upgrade reboots within the running VM.
var changeStages = slices.Concat(gateStages, []stage{
	{"reconsider", (*progress).reconsider},
	{"pull the installer", (*progress).pullInstaller},
}, drainStages, []stage{
	{"rejoin etcd", (*progress).rejoinEtcd},
	{"swap taints", (*progress).swapTaints},
	{"configure for the upgrade", (*progress).configureForUpgrade},
	{"upgrade first", func(p *progress) Decision { return p.upgrade(filter(p.turn, p.upgradesFirst)) }},
	awaitRestart,
	{"ask the new Talos", (*progress).askNewTalos},
	{"note the reboots", (*progress).noteReboots},
	{"configure", (*progress).configure},
	awaitRestart,
	{"await the static pods", (*progress).awaitPods},
	{"rehearse", (*progress).rehearsePowerCycle},
	{"shut down", (*progress).shutDown},
	{"await power off", (*progress).awaitPowerOff},
	{changingVMs, (*progress).changeVMs},
	{droppingAddresses, func(p *progress) Decision { return p.dropSpareAddresses(p.turn) }},
	{"upgrade", func(p *progress) Decision { return p.upgrade(p.whose(func(j *Job) bool { return j.Upgrade })) }},
	awaitRestart,
	{"reboot", (*progress).reboot},
	awaitRestart,
	{"register", (*progress).register},
	{"await health", (*progress).awaitChanged},
	{"await heartbeats", (*progress).awaitHeartbeats},
}, releaseStages)

const changingVMs Stage = "change the VMs"

// reconsider derives each job again, since a step may come hours after the plan.
func (p *progress) reconsider() Decision {
	if did[Reconsider](p.inStage) {
		return nil
	}
	q := healthOf(p.turn)
	q.VMs = vmsOf(p.turn)
	if d := p.look(q); d != nil {
		return d
	}
	if violations := p.vmsAreStillOurs(p.turn); len(violations) > 0 {
		return stop(violations...)
	}
	seen := filter(p.turn, func(n *Node) bool { return n.answersInFull() && p.approved.HasPlan && !p.approved.Recovers })
	if d := p.look(snapshot.Query{Configs: names(filter(seen, (*Node).IsOurs)), DryRun: true}); d != nil {
		return d
	}
	var notes Do
	for _, n := range p.turn {
		job := *p.approved.Job(n.Name)
		if slices.Contains(seen, n) {
			approved := job
			approved.Unseen = false // a step that has begun cannot build the node instead
			if p.Configs[n.Name].Error != "" {
				return stop(violation(ConfigUnreadable, n))
			}
			job = p.jobOf(n, p.changesLeft(n), p.Options)
			if violations := jobIsWithinApproval(&job, &approved); len(violations) > 0 {
				return stop(violations...)
			}
			if job.ConfigRefused && !job.Upgrade {
				return stop(violation(ConfigRefused, n))
			}
		}
		// Only the manifests, which come last, may make a node Ready that was not.
		wasNotReady := job.isLive() && !n.isHeld() && p.Problem(n).Kind == NotReady
		notes = append(notes, Reconsider{Node: n.Name, Work: job.Work, WasNotReady: wasNotReady, Pods: p.podsThatRestart(n, &job)})
	}
	return notes
}

// changesLeft are the approved changes of a node that no step has applied.
func (p *progress) changesLeft(n *Node) (changes []snapshot.Change) {
	for _, c := range p.approved.Changes {
		if c.Key == string(n.Name) && !p.sinceApproved.applied(c.Address, c.Verb) {
			changes = append(changes, c)
		}
	}
	return changes
}

// sections are the parts of a config that shape each static pod.
var sections = map[snapshot.Component]string{
	snapshot.APIServer: "cluster.apiServer.", snapshot.ControllerManager: "cluster.controllerManager.", snapshot.Scheduler: "cluster.scheduler.",
}

func (p *progress) podsThatRestart(n *Node, job *Job) (pods map[snapshot.Component]snapshot.StaticPod) {
	for component, pod := range n.Object.Pods {
		reshaped := slices.ContainsFunc(p.Configs[n.Name].Value.Fields, func(field string) bool {
			return strings.HasPrefix(field, sections[component]) || snapshot.IsUnder(field, snapshot.KubernetesCA.Fields())
		})
		if reshaped && sections[component] != "" && job.Configure && !job.Restarts() {
			if pods == nil {
				pods = map[snapshot.Component]snapshot.StaticPod{}
			}
			pods[component] = pod
		}
	}
	return pods
}

// swapTaints goes before the config, which is all that remembers the taints with which a node joined.
func (p *progress) swapTaints() Decision {
	return onceEach(p, p.whose(func(j *Job) bool { return j.Retaint }), func(n *Node) SwapTaints {
		config := p.Configs[n.Name].Value
		return SwapTaints{n.Name, oldTaints(n, &config), config.After.Taints}
	})
}

// getsFirstConfig holds for a node that the state has sent none, such as an adopted one. That config
// is never staged: if it needs a reboot, the node does that at once.
func (p *progress) getsFirstConfig(n *Node) bool {
	return p.approved.Change(snapshot.PartFirstConfig, n.Name) != nil
}

// rebootsByItself holds if the reboot of a node's job comes with its first config. One for another cause does not.
func (p *progress) rebootsByItself(n *Node) bool {
	job, config := p.job(n), p.Configs[n.Name].Value
	return job.Reboot && job.Configure && p.getsFirstConfig(n) && talosReboots(n, &config)
}

// configureForUpgrade sends the new config first where the upgrade would otherwise act on another: one that
// an earlier run has staged for the next boot, or the kernel arguments that the installer reads.
func (p *progress) configureForUpgrade() Decision {
	return p.sendConfigs(filter(p.turn, func(n *Node) bool {
		job, config := p.job(n), p.Configs[n.Name].Value
		takesItNow := job.Configure && !job.ConfigRefused && !p.getsFirstConfig(n)
		hasNewArgs := slices.Contains(config.Fields, spec.FieldKernelArgs) || slices.Contains(config.Fields, spec.FieldImageCmdline)
		return p.upgradesFirst(n) && takesItNow && (len(config.Staged) > 0 || hasNewArgs)
	}))
}

// noteReboots is for a config that a node takes at once, and acts on at its next boot. Once it is sent, no look shows that.
func (p *progress) noteReboots() Decision {
	nodes := filter(p.whose(func(j *Job) bool { return j.Configure && j.Reboot }), func(n *Node) bool {
		return n.Registered && p.Configs[n.Name].Value.DryRun != snapshot.TakesReboot
	})
	return onceEach(p, nodes, func(n *Node) NoteDue { return NoteDue{n.Name, snapshot.Due{Boot: n.Talos.BootID}} })
}

func (p *progress) configure() Decision {
	return p.sendConfigs(p.whose(func(j *Job) bool { return j.Configure }))
}

// sendConfigs does so while the nodes are up, so that the provider's dry run gets an answer, and
// stages those that need a reboot.
func (p *progress) sendConfigs(nodes []*Node) Decision {
	request := p.stepOf(names(nodes), snapshot.ConfigParts)
	for _, n := range nodes {
		if p.job(n).Resend {
			request.Replace = append(request.Replace, snapshot.PartConfig.Of(n.Name))
		}
	}
	rebooting := filter(nodes, p.rebootsByItself)
	if len(rebooting) == 0 {
		return p.applyTo(nodes, request)
	}
	return p.applyStep(request, rebooting, func() Decision { return p.mayTakeDown(rebooting, Restarts) })
}

// awaitPods is needed since a component still looks healthy in the seconds before Talos restarts it.
func (p *progress) awaitPods() Decision {
	q := snapshot.Query{Kubernetes: true}
	for _, n := range p.turn {
		again, _ := p.reconsidered(n)
		for _, component := range Components {
			old, restarts := again.Pods[component]
			if !restarts {
				continue
			}
			if d := p.look(q); d != nil {
				return d
			}
			if n.Registered && n.Object.Pods[component].UID == old.UID {
				return p.waitBriefly(Wait{Query: q, For: AwaitsPod, Node: n.Name, Component: component})
			}
		}
	}
	return nil
}

func (p *progress) changedVMs() []*Node {
	return p.whose(func(j *Job) bool { return j.ChangeVM || j.PowerCycle })
}

// rehearsePowerCycle plans the change while the node is still up, so that a plan which fails or goes too far costs no downtime.
func (p *progress) rehearsePowerCycle() Decision {
	if len(p.whose(func(j *Job) bool { return j.PowerCycle })) == 0 {
		return nil
	}
	return p.judgePlan(p.stepOf(names(p.changedVMs()), snapshot.VMParts))
}

// changeVMs has tofu change the VMs, and start those that had to be off for it.
func (p *progress) changeVMs() Decision { return p.changeVMsOf(p.changedVMs()) }

func (p *progress) changeVMsOf(nodes []*Node) Decision {
	if len(nodes) == 0 {
		return nil
	}
	if d := p.changeKeptDisks(nodes); d != nil {
		return d
	}
	return p.applyStep(p.stepOf(names(nodes), snapshot.VMParts), nil, func() Decision {
		if d := p.checkOwners(nodes); d != nil {
			return d
		}
		return stop(p.noVolumeWouldDetach(nodes)...)
	})
}

func (p *progress) register() Decision {
	return onceEach(p, p.whose(func(j *Job) bool { return j.Register }), func(n *Node) RestartKubelet { return RestartKubelet{n.At()} })
}

func (p *progress) awaitChanged() Decision {
	return p.comeBack(p.turn, func(n *Node) Problem {
		if again, _ := p.reconsidered(n); again.WasNotReady {
			return p.problemButReady(n)
		}
		return p.Problem(n)
	})
}

// beatsNeeded allows for a first beat from before the change took hold.
const beatsNeeded = 3

// awaitHeartbeats makes sure that nodes have survived a change, since a Node looks healthy for a
// while after its kubelet or its network has gone.
func (p *progress) awaitHeartbeats() Decision {
	shaken := p.whose(func(j *Job) bool { return j.Disturbs && !j.Restarts() })
	shaken = filter(shaken, func(n *Node) bool {
		return !slices.ContainsFunc(p.inStep, func(a Attempt) bool { return a.Action == Return{n.Name} })
	})
	if len(shaken) == 0 {
		return nil
	}
	q := healthOf(shaken)
	q.Heartbeats, q.BeatsSince = names(shaken), p.entered
	if d := p.lookAgain(q); d != nil {
		return d
	}
	problems, _ := problemsOf(shaken, func(n *Node) Problem {
		if len(p.Heartbeats[n.Name].Value) < beatsNeeded {
			return Problem{Node: n.Name, Kind: NoHeartbeat}
		}
		return p.problemButReady(n)
	})
	if len(problems) == 0 {
		return nil
	}
	return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, Problems: problems}, p.notBack(shaken, problems))
}
