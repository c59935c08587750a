package decide

import (
	"net/netip"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// gateStages come first in every step.
var gateStages = []stage{
	{"confirm what is down", (*progress).confirmDown},
	{"gate", (*progress).gate},
	takeLease,
	{"await the endpoint", (*progress).awaitEndpoint},
	awaitStorage,
	{"check", (*progress).runCheck},
	{"gate again", (*progress).gateAgain},
	awaitStorage,
	{"back up etcd", (*progress).backUpEtcd},
}

// isMending holds for a job that can only help: the node is down already, or its new config or image may be
// what brings its API server back. To wait for a healthy cluster first would be to wait for ever.
func (p *progress) isMending(n *Node) bool {
	job := p.approved.Job(n.Name)
	if job.Fate == Add && !n.Configured && !n.VM.Exists {
		return false
	}
	if p.Kubernetes.Known() && p.mayOnlyHaveMissed(n) {
		return false
	}
	lacksAPIServer := !p.Kubernetes.Known() && n.IsControlPlane() && !p.Ports[n.APIServer()].Value
	return p.isDown(n) || lacksAPIServer && (job.isLive() || job.Upgrade)
}

func (p *progress) stepIsMending() bool {
	return !slices.ContainsFunc(p.turn, func(n *Node) bool { return !p.isMending(n) })
}

func portsOf(nodes []*Node) (ports []netip.AddrPort) {
	for _, n := range nodes {
		if n.Address.IsValid() {
			ports = append(ports, talosPort(n.Address))
		}
	}
	return ports
}

// confirmDown gives a node that answers the time of another health check. A failed one is common on a
// busy node, and must not be enough for its step to skip the gate and the check.
func (p *progress) confirmDown() Decision {
	const healthPeriod = 25 * time.Second
	mayPass := []ProblemKind{AnswersInPart, EtcdSlow, EtcdUnhealthy, KubeletUnhealthy, PodNotReady, APIServerNotReady, NotReady}
	isDoubtful := func(n *Node) bool {
		return !p.approved.Job(n.Name).isLive() && !n.isHeld() && slices.Contains(mayPass, p.Problem(n).Kind)
	}
	if len(p.turn) == 0 || len(p.step.Held) > 0 {
		return nil
	}
	if d := p.look(p.gateQuery()); d != nil || !p.stepIsMending() || !slices.ContainsFunc(p.turn, isDoubtful) {
		return d
	}
	problems, _ := problemsOf(p.turn, p.Problem)
	return p.waitUpTo(min(healthPeriod, p.Spec.NodeTimeout), Wait{Query: p.gateQuery(), Problems: problems})
}

// gateQuery dials each worker, since Kubernetes tells of them some 40 seconds late.
func (p *progress) gateQuery() snapshot.Query {
	q := healthOf(union(p.turn, p.controlPlanes()))
	q.VMs, q.Ports, q.Lease = vmsOf(union(p.turn, filter(p.controlPlanes(), (*Node).usesDHCP))), portsOf(p.otherWorkers()), p.holdsLease()
	return q
}

// gate waits until the rest of the cluster is healthy, as far as the step needs that.
func (p *progress) gate() Decision {
	if len(p.turn) == 0 {
		return nil
	}
	if d := p.look(p.gateQuery()); d != nil {
		return d
	}
	if d := p.dialAPIServers(); d != nil {
		return d
	}
	if violations := firstOf(p.leaseIsStillOurs, p.noOtherIsHeld); len(violations) > 0 {
		return stop(violations...)
	}
	others, problem := p.gateAsksOf()
	if problems, unwell := problemsOf(others, problem); len(problems) > 0 {
		return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: healthOf(unwell), Problems: problems}, Violation{Kind: RestUnhealthy, Problems: problems})
	}
	return stop(p.etcdHasNoStranger()...)
}

// gateAgain follows the user's check, which may have waited for hours.
func (p *progress) gateAgain() Decision {
	if !did[RunCheck](p.inStep) {
		return nil
	}
	return p.gate()
}

// gateAsksOf gives the nodes that must be healthy before the step, and what counts as that.
func (p *progress) gateAsksOf() ([]*Node, func(*Node) Problem) {
	pending := p.pending()
	first := p.turn[0]
	// Nothing is expected of the nodes that are still to be built, or are down and about to go. Nor of
	// one whose repair has to come after this step.
	others := filter(p.Nodes, func(n *Node) bool {
		job := p.approved.Job(n.Name)
		comesLater := job.NewKubelet && !n.IsControlPlane() || p.waitsForHeld(n) || p.mayServeEtcd(n) && p.blocksEtcd(first)
		isExcused := slices.Contains(pending, n) && (job.Fate != Keep || comesLater) && p.isDown(n)
		isMember := slices.ContainsFunc(p.Members(), n.Is)
		waitsToJoin := n.Talos.Etcd.State == snapshot.EtcdEmpty && p.blocksEtcd(first) && !isMember
		isLeftBlank := job.isNothing() && !n.hasServed() && !isMember // as --only leaves a VM that a killed run has made
		isAway := slices.Contains(p.approved.Absence.Away, n.Name)
		return !slices.Contains(p.turn, n) && !isAway && !isExcused && !waitsToJoin && !isLeftBlank && (n.VM.Exists || n.Configured)
	})
	switch job, isMending := p.approved.Job(first.Name), p.stepIsMending(); {
	case isMending && (!first.IsControlPlane() || job.isLive() || job.Fate == Add):
		return nil, p.Problem
	case isMending:
		// The others need only their etcd, which cannot be healthy while this one's vote is missing.
		return filter(others, (*Node).IsControlPlane), func(n *Node) Problem {
			lacksOnlyThisVote := n.Talos.Etcd.State == snapshot.EtcdRunning && first.Talos.Etcd.State != snapshot.EtcdRunning
			if n.Talos.Etcd.Serving || lacksOnlyThisVote {
				return Problem{}
			}
			return p.Problem(n)
		}
	case job.Fate == Add: // a worker that is down is no reason not to add one
		return filter(others, (*Node).IsControlPlane), p.Problem
	}
	return others, p.Problem
}

// noOtherIsHeld refuses a step before it cordons anything, if held nodes would keep it from going on.
func (p *progress) noOtherIsHeld() []Violation {
	first := p.turn[0]
	if job := p.approved.Job(first.Name); job.isLive() || job.Fate == Add || p.approved.isForHosts() {
		return nil
	}
	if first.IsControlPlane() {
		return p.noControlPlaneIsHeld(first)
	}
	return slices.DeleteFunc(p.workersStayWithinBudget(p.turn), func(v Violation) bool { return v.Kind != OthersHeld })
}

// etcdHasNoStranger refuses to count on a vote that no node of the cluster has.
func (p *progress) etcdHasNoStranger() []Violation {
	if p.stepIsMending() {
		return nil
	}
	return p.strangerInEtcd()
}

func (c *Cluster) strangerInEtcd() []Violation {
	for _, m := range c.Members() {
		switch {
		case slices.ContainsFunc(c.Nodes, func(n *Node) bool { return n.Is(m) }):
		case m.Hostname == "":
			return []Violation{{Kind: StrangerJoins, Member: m}}
		default:
			return []Violation{{Kind: StrangerInEtcd, Member: m}}
		}
	}
	return nil
}

// awaitEndpoint keeps a new endpoint from the workers until the API answers there.
func (p *progress) awaitEndpoint() Decision {
	if !slices.ContainsFunc(p.turn, func(n *Node) bool { return !n.IsControlPlane() && p.approved.Job(n.Name).NewEndpoint }) {
		return nil
	}
	q := snapshot.Query{Endpoint: true}
	if d := p.look(q); d != nil || p.Snapshot.Endpoint.Value {
		return d
	}
	return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, For: AwaitsEndpoint}, Violation{Kind: EndpointSilent})
}

// runCheck is skipped for a held node: its step has begun, and the check may well fail until that is over.
func (p *progress) runCheck() Decision {
	if !p.Spec.HasCheck || len(p.step.Held) > 0 || p.stepIsMending() || p.podsMayBeCutOff() {
		return nil
	}
	return once(p, RunCheck{p.step.Nodes})
}

// backUpEtcd keeps an archive from before the first step that takes a node down or changes Kubernetes.
func (p *progress) backUpEtcd() Decision {
	disturbs := slices.ContainsFunc(p.turn, func(n *Node) bool {
		job := p.approved.Job(n.Name)
		return !job.isQuiet() && (job.Fate != Add || n.IsControlPlane())
	})
	if !disturbs || did[BackUpEtcd](p.past) {
		return nil
	}
	if d := p.look(snapshot.Query{Talos: healthOf(p.controlPlanes()).Talos}); d != nil {
		return d
	}
	if source := p.Serving(); source != nil {
		return Do{BackUpEtcd{source.At()}}
	}
	return nil
}
