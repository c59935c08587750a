package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Rotate replaces the authority in Options. Each phase is written into the state, from which the module
// makes the configs, and the nodes then take their turns as they do in Apply.
//
// The new key stays in memory until every node has proven that it accepts it. So a run that finds the state
// before the switch begins again with another one, and one that finds it later goes on from there.
var Rotate = Command{
	survey: []stage{
		readState, endOn(func(c *Cluster, _ *Options) []Violation { return c.hasCluster() }),
		listGuests, endOn(func(c *Cluster, _ *Options) []Violation { return c.proxmoxAnswers() }),
		lookAtDatacenter, lookAtNodes, letSettle, {"let a rotation settle", (*progress).letRotationSettle}, endOn(forbidRotation),
		{"plan", (*progress).planWhole},
	},
	review: reviewRotation,
	work: slices.Concat(
		[]stage{takeLease, checkSerial, keepModule, backUp(BeforeRotation), archiveEtcd},
		phaseStages(snapshot.ControlPlanesTrust), phaseStages(snapshot.AllTrust),
		[]stage{{"try the new authority", (*progress).tryNewAuthority}},
		phaseStages(snapshot.Switched, stage{"switch the control planes", (*progress).walkControlPlanes}, stage{"restart the system's pods", (*progress).restartSystemPods}),
		phaseStages(snapshot.OneRoleDrops), phaseStages(snapshot.AllDrop),
		[]stage{
			{"record the configs", func(p *progress) Decision { return p.applyStep(p.request(), nil, func() Decision { return nil }) }},
			archiveEtcd,
			{"end the rotation", func(p *progress) Decision { return p.enterPhase(snapshot.NoRotation) }},
		},
	),
}

// phaseStages do nothing for a phase that an earlier run has left behind. Some may come before the nodes' turns.
func phaseStages(phase snapshot.Phase, first ...stage) []stage {
	isToCome := func(p *progress) bool {
		return !p.approved.Rotation.HasSwitched() || p.approved.Rotation.Phase <= phase
	}
	return onlyIf(isToCome, slices.Concat([]stage{
		{"enter the phase", func(p *progress) Decision {
			if found := p.approved.Rotation; found.HasSwitched() && found.Phase == phase {
				return nil
			}
			return p.enterPhase(phase)
		}},
		{"plan the phase", (*progress).planPhase},
	}, first, []stage{walk, {"confirm the phase", (*progress).confirmPhase}}))
}

func (p *progress) walkControlPlanes() Decision {
	if _, inStep := p.past.currentStep(); inStep == nil && !slices.ContainsFunc(p.pending(), (*Node).IsControlPlane) {
		return nil
	}
	return p.walk()
}

var archiveEtcd = stage{"back up etcd", func(p *progress) Decision {
	if did[BackUpEtcd](p.inStage) {
		return nil
	}
	if d := p.look(snapshot.Query{Talos: healthOf(p.controlPlanes()).Talos}); d != nil || p.Serving() == nil {
		return d
	}
	return Do{BackUpEtcd{p.Serving().At()}}
}}

// letRotationSettle waits for the API servers and kubelets that a killed run has just restarted.
func (p *progress) letRotationSettle() Decision {
	problems, _ := problemsOf(filter(p.Nodes, (*Node).hasServed), p.Problem)
	if len(problems) == 0 || p.State.Value.Rotation.Phase == snapshot.NoRotation {
		return nil
	}
	return p.waitBriefly(Wait{Query: healthOf(p.Nodes), Problems: problems})
}

func forbidRotation(c *Cluster, opts *Options) []Violation {
	return firstOf(c.stateIsUsable, c.hasCluster, c.proxmoxAnswers, c.nodesAreThisClusters, c.hostsAnswer, c.noNodeIsParked, c.stateFitsVMs,
		func() []Violation { return c.noOtherRotates(opts.Authority) }, c.allCanRotate)
}

func (c *Cluster) noOtherRotates(authority snapshot.Authority) []Violation {
	if other := c.State.Value.Rotation.Authority; other != "" && other != authority {
		return []Violation{{Kind: OtherRotation, Name: string(other)}}
	}
	return nil
}

// allCanRotate demands every node, since one that misses a rotation is locked out. After the switch it
// demands only an answer: the rest of the rotation may be what makes a node healthy again.
func (c *Cluster) allCanRotate() []Violation {
	if !c.Exists() {
		return []Violation{{Kind: NotBuilt}}
	}
	problems, _ := problemsOf(filter(c.Nodes, (*Node).hasServed), func(n *Node) Problem {
		if c.State.Value.Rotation.HasSwitched() && n.IsOurs() && n.answersInFull() {
			return Problem{}
		}
		return c.Condition(n)
	})
	if len(problems) > 0 {
		return []Violation{{Kind: CannotRotate, Problems: problems}}
	}
	return nil
}

func reviewRotation(c *Cluster, opts *Options) *Proposal {
	if violations := firstOf(func() []Violation { return forbidRotation(c, opts) }, c.planIsKnown); len(violations) > 0 {
		return &Proposal{Violations: violations}
	}
	found := c.State.Value.Rotation
	if violations := c.onlyRotates(c.propose(opts), found.Authority); len(violations) > 0 {
		return &Proposal{Violations: violations}
	}
	p := &Proposal{Planned: true, HasPlan: true, HasWork: true, Serial: c.State.Value.Serial, Rotation: found}
	for _, n := range c.Nodes {
		job := n.newJob()
		job.add(Cause{Kind: AuthorityChanges, Key: string(opts.Authority), Effect: spec.Live})
		p.Jobs = append(p.Jobs, job)
	}
	if opts.Authority == snapshot.KubernetesCA {
		if p.Warnings = []Notice{{Kind: PodsKeepOldAuthority}}; len(c.controlPlanes()) == 1 {
			p.Warnings = append(p.Warnings, Notice{Kind: APIRestarts})
		}
	}
	return p
}

// onlyRotates holds a plan to the configs, and those to the fields of an authority. "" stands for none.
func (c *Cluster) onlyRotates(p *Proposal, authority snapshot.Authority) []Violation {
	isOther := func(field string) bool { return authority == "" || !snapshot.IsUnder(field, authority.Fields()) }
	changed := filter(c.Nodes, func(n *Node) bool {
		job, config := p.Job(n.Name), c.Configs[n.Name].Value
		return !job.isLive() || job.ChangeVM || job.Retaint || job.Register || job.Rejoin || n.isHeld() || job.Unseen || config.After == nil ||
			slices.ContainsFunc(slices.Concat(config.Fields, config.Staged), isOther)
	})
	changesMore := slices.ContainsFunc(p.Changes, func(c snapshot.Change) bool { return c.Part != snapshot.PartConfig || c.Verb != snapshot.Update })
	if len(changed) > 0 || changesMore || p.Encrypts || len(p.Deferred) > 0 {
		return []Violation{violation(ApplyComesFirst, changed...)}
	}
	return nil
}

// enterPhase needs a healthy cluster, the Lease, and a state that no other run has moved on.
func (p *progress) enterPhase(phase snapshot.Phase) Decision {
	if did[EnterPhase](p.inStage) {
		return nil
	}
	if d := p.awaitEveryNode(); d != nil {
		return d
	}
	if d := p.takeLease(); d != nil {
		return d
	}
	if !p.holdsLease() {
		return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: snapshot.Query{Lease: true}, For: AwaitsSafety}, Violation{Kind: RotationHeldUp})
	}
	if d := p.lookAgain(snapshot.Query{State: true}); d != nil {
		return d
	}
	if violations := firstOf(p.stateIsUsable, p.rotationIsAsLeft); len(violations) > 0 {
		return stop(violations...)
	}
	return Do{EnterPhase{snapshot.Rotation{Authority: p.Authority, Phase: phase}, p.State.Value.Serial}}
}

func (p *progress) awaitEveryNode() Decision {
	return p.awaitNodes(p.Nodes, p.Problem, p.Spec.NodeTimeout, having(RotationHeldUp))
}

func (p *progress) rotationIsAsLeft() []Violation {
	left := p.approved.Rotation
	if entered, i := last[EnterPhase](p.past); i >= 0 {
		left = entered.Rotation
	}
	if p.State.Value.Rotation != left {
		return []Violation{{Kind: StateChanged}}
	}
	return nil
}

// planPhase gives the nodes the jobs of the phase that the state is in.
func (p *progress) planPhase() Decision {
	if did[Accept](p.inStage) {
		return nil
	}
	answers := func(n *Node) Problem {
		if n.IsOurs() && n.answersInFull() {
			return Problem{}
		}
		return p.Problem(n)
	}
	if d := orElse(p.awaitNodes(p.Nodes, answers, p.Spec.NodeTimeout, having(RotationHeldUp)), p.planWhole()); d != nil {
		return d
	}
	if violations := p.planIsKnown(); len(violations) > 0 {
		return stop(violations...)
	}
	next := p.propose(p.Options)
	next.HasWork, next.Rotation = true, p.approved.Rotation
	if violations := firstOf(func() []Violation { return p.onlyRotates(next, p.Authority) }, func() []Violation { return p.nodesCanBeReached(next) }); len(violations) > 0 {
		return stop(violations...)
	}
	return Do{Accept{next}}
}

// confirmPhase asks every node what it runs, since the next phase would lock out one that is behind.
func (p *progress) confirmPhase() Decision {
	if d := orElse(p.awaitEveryNode(), p.look(snapshot.Query{Configs: names(p.Nodes)})); d != nil {
		return d
	}
	behind := filter(p.Nodes, func(n *Node) bool {
		config := p.Configs[n.Name]
		return !config.Known() || len(config.Value.Fields)+len(config.Value.Staged) > 0
	})
	if len(behind) > 0 {
		return stop(violation(MissedPhase, behind...))
	}
	return nil
}

// tryNewAuthority shows each server a certificate of the new authority, while the state still has the old one's key.
// It leaves out an API server that a firewall keeps from this machine.
func (p *progress) tryNewAuthority() Decision {
	if p.approved.Rotation.HasSwitched() {
		return nil
	}
	servers := filter(p.Nodes, func(n *Node) bool { return p.Authority == snapshot.TalosCA || n.Talos.APIServer == snapshot.IsReady })
	if d := p.look(snapshot.Query{Trials: names(servers)}); d != nil {
		return d
	}
	if refusing := filter(servers, func(n *Node) bool { return !p.Trials[n.Name].Value }); len(refusing) > 0 {
		return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: snapshot.Query{Trials: names(refusing)}, For: AwaitsTrust}, violation(NewAuthorityRefused, refusing...))
	}
	return nil
}

// restartSystemPods is for the network plugin, the DNS and the like. A pod is given only the issuer,
// and reads that when it starts, so they are cut off from the moment that the API servers switch.
func (p *progress) restartSystemPods() Decision {
	if p.Authority != snapshot.KubernetesCA {
		return nil
	}
	return once(p, RestartSystemPods{})
}

// podsMayBeCutOff holds once a rotation has switched the API servers to an authority that running pods do not know.
func (p *progress) podsMayBeCutOff() bool {
	return p.Authority == snapshot.KubernetesCA && p.State.Value.Rotation.HasSwitched()
}

func (c *Cluster) unfinishedRotation() []Notice {
	if authority := c.State.Value.Rotation.Authority; authority != "" {
		return []Notice{{Kind: RotationIsOpen, Name: string(authority)}}
	}
	return nil
}
