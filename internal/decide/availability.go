package decide

import (
	"slices"
)

// The rules in this file say whether the cluster can do without some nodes now. They are judged on
// one look, taken after the last wait, and what that look leaves unknown counts as down.

// hasQuorum is etcd's own rule.
func hasQuorum(up, voters int) bool { return up > voters/2 }

// MembershipChange is what happens to a control plane's place in etcd.
type MembershipChange int

// The changes.
const (
	Restarts MembershipChange = iota // it stays a member, and is down
	Joins
	Leaves
)

// otherVoters sorts etcd's voting members, but for one node, by whether they serve.
func (c *Cluster) otherVoters(except *Node) (up []*Node, down []Problem, isVoter bool) {
	for _, m := range c.Members() {
		i := slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.Is(m) })
		switch {
		case m.Learner:
		case except.Is(m):
			isVoter = true
		case i < 0:
			down = append(down, Problem{Node: NodeName(m.Hostname), Kind: HasNoVM})
		case c.Nodes[i].Talos.Etcd.Serving && !c.Nodes[i].Talos.Leaving:
			up = append(up, c.Nodes[i])
		default:
			down = append(down, c.Problem(c.Nodes[i]))
		}
	}
	return up, down, isVoter
}

// etcdKeepsQuorum is the one rule for a restart, an addition and a removal: a majority of the
// members that etcd has after the change must serve.
func (c *Cluster) etcdKeepsQuorum(n *Node, change MembershipChange) []Violation {
	up, down, isVoter := c.otherVoters(n)
	serving, voters := len(up), len(up)+len(down)
	switch {
	case change == Restarts && (!c.mayServeEtcd(n) || !isVoter && voters > 0):
		return nil
	case change == Restarts:
		voters++
	case change == Joins && voters > 0:
		serving, voters = serving+1, voters+1
	}
	if hasQuorum(serving, voters) {
		return nil
	}
	if c.Serving() == nil {
		down, _ = problemsOf(c.controlPlanes(), c.Problem)
	}
	return []Violation{{Kind: WouldLoseQuorum, Nodes: []NodeName{n.Name}, Have: serving, Need: voters/2 + 1, Problems: down}}
}

// oneControlPlaneAtATime is stricter than the quorum where there are five or more.
func (c *Cluster) oneControlPlaneAtATime(n *Node) []Violation {
	if _, down, _ := c.otherVoters(n); len(down) > 0 && c.mayServeEtcd(n) {
		return []Violation{{Kind: RestUnhealthy, Problems: down}}
	}
	return nil
}

// heldBeside lists the nodes of a step's role that an earlier run has cordoned, and not given back.
// They do not hold up a step that is itself such a run's, or nothing could ever finish.
func (p *progress) heldBeside(step []*Node) []*Node {
	takesAnother := slices.ContainsFunc(step, func(n *Node) bool { return !slices.Contains(p.step.Held, n.Name) })
	return filter(p.Nodes, func(n *Node) bool {
		return takesAnother && n.isHeld() && n.IsControlPlane() == step[0].IsControlPlane() && !slices.Contains(p.turn, n)
	})
}

// noControlPlaneIsHeld keeps a second one from going while an earlier run's step on the first is open.
func (p *progress) noControlPlaneIsHeld(n *Node) []Violation {
	if held := filter(p.heldBeside([]*Node{n}), p.mayServeEtcd); len(held) > 0 && p.mayServeEtcd(n) {
		return []Violation{violation(OthersHeld, held...)}
	}
	return nil
}

// workerProblem judges a worker by a dial and its Node alone, since asking each would take too long.
func (c *Cluster) workerProblem(n *Node) Problem {
	p := Problem{Node: n.Name, Address: n.Address}
	switch {
	case !c.Ports[talosPort(n.Address)].Value:
		p.Kind = Unreachable
	case !c.Kubernetes.Known():
		p.Kind = KubernetesUnreachable
	case !n.Registered:
		p.Kind = NotInKubernetes
	case n.Object.Lost:
		p.Kind = HasNotReported
	case !n.Object.Ready && c.hasNetworkPlugin(n):
		p.Kind = NotReady
	}
	return p
}

// otherWorkers are those that count for the budget: all that have had a config, and are not in the step.
func (p *progress) otherWorkers() []*Node {
	return filter(p.Nodes, func(n *Node) bool { return !n.IsControlPlane() && n.hasServed() && !slices.Contains(p.turn, n) })
}

// workersStayWithinBudget counts the step's workers, and all others that are down or held.
func (p *progress) workersStayWithinBudget(step []*Node) []Violation {
	if !slices.ContainsFunc(step, p.mayServePods) {
		return nil
	}
	problems, down := problemsOf(p.otherWorkers(), p.workerProblem)
	held := p.heldBeside(step)
	unavailable, budget := len(p.turn)+len(union(down, held)), p.Spec.MaxUnavailableWorkers
	switch {
	case unavailable <= budget:
		return nil
	case len(held) > 0 && len(p.turn)+len(held) > budget:
		return []Violation{violation(OthersHeld, held...)}
	}
	return []Violation{{Kind: TooManyWorkersDown, Nodes: names(step), Have: unavailable, Need: budget, Problems: problems}}
}

// mayServePods holds unless a worker is known to be down. One failed question does not show that, and
// neither does a problem that leaves its Node Ready.
func (c *Cluster) mayServePods(n *Node) bool {
	isReadyNow := n.IsOurs() && n.Object.Ready && n.Object.BootID == n.Talos.BootID
	return !n.IsControlPlane() && (!c.isDown(n) || isReadyNow || n.Talos.Incomplete || c.mayOnlyHaveMissed(n))
}

// isNeeded holds for a node that the cluster would miss.
func (c *Cluster) isNeeded(n *Node) bool { return c.mayServeEtcd(n) || c.mayServePods(n) }
