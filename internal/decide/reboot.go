package decide

import (
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// RebootNodes restarts the nodes and pools that --only names, or all, as Apply would, and changes nothing else.
var RebootNodes = Command{
	survey: []stage{
		readState, endOn(func(c *Cluster, _ *Options) []Violation { return c.hasCluster() }),
		listGuests, endOn(func(c *Cluster, _ *Options) []Violation { return c.proxmoxAnswers() }),
		lookAtNodes, letSettle, endOn(forbidReboot),
		{"look for staged configs", func(p *progress) Decision {
			return p.look(snapshot.Query{Configs: names(filter(p.Nodes, func(n *Node) bool { return n.IsOurs() && p.selects(n) }))})
		}},
	},
	review: reviewReboot,
	work:   []stage{takeLease, checkSerial, walk},
}

func forbidReboot(c *Cluster, opts *Options) []Violation {
	return firstOf(c.stateIsUsable, c.hasCluster, c.proxmoxAnswers, c.nodesAreThisClusters, c.hostsAnswer, c.noNodeIsParked,
		func() []Violation { return c.namesAreKnown(opts) }, c.stateFitsVMs)
}

func reviewReboot(c *Cluster, opts *Options) *Proposal {
	if violations := forbidReboot(c, opts); len(violations) > 0 {
		return &Proposal{Violations: violations}
	}
	p := &Proposal{Planned: true, HasWork: true, Serial: c.State.Value.Serial, Warnings: c.vmsLeftAlone(), Absence: Absence{Drained: c.drainedHost()}}
	for _, n := range filter(c.Nodes, func(n *Node) bool { return n.Configured }) { // the spec may have more
		if !opts.selects(n) {
			p.Unchanged++
			continue
		}
		if !n.IsOurs() {
			p.Violations = append(p.Violations, Violation{Kind: CannotReboot, Nodes: []NodeName{n.Name}, Problems: []Problem{c.Problem(n)}})
		}
		job := Job{Node: n.Name, Role: n.Role, Work: Work{Reboot: true}, VM: fingerprintOf(&n.VM)}
		job.because(RebootAsked, spec.Reboot)
		c.reviewNextBoot(&job, n)
		p.Jobs = append(p.Jobs, job)
	}
	if len(p.Jobs) == 0 || !c.Exists() {
		return &Proposal{Violations: []Violation{{Kind: NotBuilt, Names: opts.Only}}}
	}
	p.Violations = append(p.Violations, c.keepsAPI(p, opts)...)
	p.Warnings = append(p.Warnings, c.endpointWarnings(p)...)
	return p
}

// reviewNextBoot adds what waits for a node's restart, whatever that is for.
func (c *Cluster) reviewNextBoot(job *Job, n *Node) {
	if staged := c.Configs[n.Name].Value.Staged; len(staged) > 0 {
		job.add(Cause{Kind: StagedTakesHold, Fields: staged, Effect: spec.Reboot})
	}
	if due, isDue := n.due(); isDue && due.Upgrade {
		job.because(ImageInstalled, spec.Upgrade)
	}
}
