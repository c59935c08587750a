package decide

import (
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

const (
	// renewalLasts is how long after its renewal the Lease is safe from another run, with room to spare.
	renewalLasts = TakeoverAfter / 2
	// renewalPause lies between two tries.
	renewalPause = 2 * time.Second
)

// mayTakeDown is the way to every action that takes a node down. It renews the Lease, takes one whole
// look, and judges by that. It gives nil when the action may follow at once.
func (p *progress) mayTakeDown(nodes []*Node, change MembershipChange) Decision {
	_, renewal := last[RenewLease](p.inStage)
	if p.holdsLease() && renewal < 0 {
		return Do{RenewLease{}}
	}
	q := p.takedownQuery(nodes)
	if missing := p.Missing(q, later(p.LookedAt, p.lastAttempt().Add(1))); !missing.IsEmpty() {
		return Look{q}
	}
	ownership := p.vmsAreStillOurs(nodes)
	isPassing := func(v Violation) bool { return v.Kind == ProxmoxUnreachable }
	if lasting := slices.DeleteFunc(slices.Concat(p.leaseIsStillOurs(), ownership, p.doomedAreUnprotected(nodes)), isPassing); len(lasting) > 0 {
		return stop(lasting...)
	}
	if d := p.takeLeaseIfOffered(); d != nil {
		return d
	}
	obstacles := slices.Concat(ownership, p.obstacles(nodes, change))
	if i := slices.IndexFunc(obstacles, func(v Violation) bool { return v.Kind == OthersHeld }); i >= 0 {
		return stop(obstacles[i]) // no wait would end that
	}
	if len(obstacles) == 0 && !p.leaseCovers(nodes, renewal) {
		obstacles = []Violation{{Kind: NoLease}}
		inTime := p.Now.Sub(p.entered) <= p.Spec.NodeTimeout+renewalLasts
		if p.holdsLease() && inTime && p.Now.Sub(p.inStage[renewal].Ended) >= renewalPause {
			return Do{RenewLease{}}
		}
	}
	if len(obstacles) == 0 {
		return p.vacateLate(nodes)
	}
	return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, For: AwaitsSafety, Problems: obstacles[0].Problems}, obstacles[0])
}

// lastAttempt is when the run last did anything. It is now for a stage that has not been entered yet.
func (p *progress) lastAttempt() time.Time {
	if len(p.inStage) == 0 {
		return p.entered
	}
	return p.inStage[len(p.inStage)-1].Ended
}

// takedownQuery asks each control plane's own etcd, one list of Nodes, a dial to each worker, and the
// step's own VMs. Asking every node in full would be 480,000 calls in a rollout of 100.
func (p *progress) takedownQuery(nodes []*Node) snapshot.Query {
	q := healthOf(union(nodes, p.controlPlanes()))
	q.Lease = true
	for _, n := range nodes {
		q.VMs = n.vmQueries(q.VMs)
	}
	if slices.ContainsFunc(nodes, func(n *Node) bool { return !n.IsControlPlane() }) {
		q.Ports = portsOf(p.otherWorkers())
	}
	return q
}

// obstacles are why the cluster cannot do without some nodes now. They are of one role.
func (p *progress) obstacles(nodes []*Node, change MembershipChange) (violations []Violation) {
	if p.approved.isForHosts() {
		return p.hostObstacles(nodes)
	}
	n := nodes[0]
	if p.approved.Job(n.Name).Fate == Remove && !p.Kubernetes.Known() && !p.Lease.Known() { // its Node would stay behind
		violations = append(violations, violation(NeedsKubernetes, nodes...))
	}
	violations = slices.Concat(violations, p.canTakeOrders(nodes), areUnlocked(filter(nodes, func(n *Node) bool { return p.job(n).touchesVM() })))
	if !n.IsControlPlane() {
		return append(violations, p.workersStayWithinBudget(nodes)...)
	}
	violations = slices.Concat(violations, p.noControlPlaneIsHeld(n), p.oneControlPlaneAtATime(n))
	if quorum := p.etcdKeepsQuorum(n, change); len(quorum) > 0 && change == Restarts && p.approved.Job(n.Name).Fate == Keep {
		if quorum[0].AllowedBy = AllowDowntime; !p.AllowDowntime {
			violations = append(violations, quorum...)
		}
	} else {
		violations = append(violations, quorum...)
	}
	return violations
}

// canTakeOrders holds a restart back until the node has said which boot it is on. Only that tells later whether it has restarted.
func (p *progress) canTakeOrders(nodes []*Node) []Violation {
	silent := filter(nodes, func(n *Node) bool { return p.approved.Job(n.Name).Fate == Keep && n.Talos.BootID == "" })
	if problems, _ := problemsOf(silent, p.Problem); len(problems) > 0 {
		return []Violation{{Kind: CannotTakeOrder, Nodes: names(silent), Problems: problems}}
	}
	return nil
}

func (p *progress) doomedAreUnprotected(nodes []*Node) []Violation {
	return isNotProtected(filter(nodes, func(n *Node) bool { return p.approved.Job(n.Name).LosesVM() }))
}

// leaseCovers reports whether no other run can be taking a node down too. Without an API there is no
// Lease, and then only a node that is down already may go, or one that --allow-downtime gives up.
func (p *progress) leaseCovers(nodes []*Node, renewal int) bool {
	isRenewed := renewal >= 0 && p.inStage[renewal].Err == nil && p.Now.Sub(p.inStage[renewal].Began) <= renewalLasts
	hasNoAPI := !p.Lease.Known() && !p.Kubernetes.Known()
	return isRenewed || !slices.ContainsFunc(nodes, p.isNeeded) || hasNoAPI && p.AllowDowntime
}

// order tells nodes to go down, once that is safe. The answer can be lost as they do.
func order[A Action](p *progress, nodes []*Node, action func(*Node) A) Decision {
	if len(nodes) == 0 {
		return nil
	}
	if !did[A](p.inStage) {
		if d := p.mayTakeDown(nodes, Restarts); d != nil {
			return d
		}
		return doEach(nodes, action)
	}
	return p.ordersHaveArrived()
}

// ordersHaveArrived stops at an order that failed, unless the node is going down all the same.
func (p *progress) ordersHaveArrived() Decision {
	failed := p.past.failures()
	var q snapshot.Query
	for _, attempt := range failed {
		q.Talos = append(q.Talos, OrdersOf(attempt.Action)[0].NodeAt)
	}
	if d := p.look(q); d != nil {
		return d
	}
	failed = slices.DeleteFunc(failed, func(attempt Attempt) bool {
		order := OrdersOf(attempt.Action)[0]
		now := p.Talos[order.Name].Value
		return now.Leaving || now.Mode == snapshot.Silent || now.BootID != "" && now.BootID != order.Boot
	})
	if len(failed) > 0 {
		return Stop{Failed: failed}
	}
	return nil
}
