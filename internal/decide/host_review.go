package decide

import (
	"slices"
	"strconv"

	"github.com/talosgen/talosgen/internal/spec"
)

func (p *Proposal) isForHosts() bool { return len(p.Hosts) > 0 }

func (c *Cluster) reviewHosts(jobs []HostJob, opts *Options) *Proposal {
	if violations := c.forbidHosts(jobs, opts); len(violations) > 0 {
		return &Proposal{Violations: violations}
	}
	p := &Proposal{Planned: true, Serial: c.State.Value.Serial, Absence: Absence{Drained: c.drainedHost()}}
	// A return by hand ends a roll that has stopped.
	p.EndsRoll = !slices.ContainsFunc(jobs, func(j HostJob) bool { return !j.Returns })
	p.HasWork = p.EndsRoll && len(c.RolledHosts()) > 0
	for _, job := range jobs {
		if violations := c.hostsHaveTold(job, opts); len(violations) > 0 {
			return &Proposal{Violations: violations}
		}
		nodes := c.nodesOf(job.Host)
		if job.Nodes = names(nodes); job.Drains {
			c.reviewDrain(p, job, nodes, opts)
		} else {
			c.reviewReturn(p, job.Host, nodes, opts)
		}
		p.Hosts = append(p.Hosts, job)
	}
	p.Unchanged = len(c.Nodes) - len(p.Jobs)
	for _, n := range c.Nodes { // any of them may get, or lose, the marks of a roll
		if !slices.ContainsFunc(p.Jobs, func(j Job) bool { return j.Node == n.Name }) {
			p.Jobs = append(p.Jobs, n.newJob())
		}
	}
	return p
}

// hostsHaveTold refuses to shut a node down only because a question has failed.
func (c *Cluster) hostsHaveTold(job HostJob, opts *Options) []Violation {
	if status := c.Hosts[job.Host]; !status.Known() {
		return []Violation{{Kind: HostUnread, Host: job.Host}}
	} else if job.Maintains && !opts.NoReboot && !status.Value.MayReboot {
		return []Violation{{Kind: MayNotRebootHost, Host: job.Host}}
	}
	for _, n := range c.migratable(job.Host, opts) {
		if job.Drains && !c.Mobility[n.VM.ID].Known() {
			return []Violation{{Kind: ProxmoxUnreachable, Nodes: []NodeName{n.Name}, ID: n.VM.ID}}
		}
		for _, host := range c.Spec.Hosts {
			if job.Drains && c.Hosts[host].Error != "" {
				return []Violation{{Kind: HostUnread, Host: host}}
			}
		}
	}
	return nil
}

func (c *Cluster) reviewDrain(p *Proposal, host HostJob, nodes []*Node, opts *Options) {
	layout, migratable := c.layoutBefore(host.Host), c.migratable(host.Host, opts)
	var parked []*Node
	for _, n := range nodes {
		job := n.newJob()
		var obstacle Obstacle
		switch {
		case n.VM.Host != host.Host:
			job.MoveTo = n.VM.Host
			job.add(Cause{Kind: IsElsewhere, New: string(n.VM.Host)})
		case slices.Contains(migratable, n):
			job.MoveTo, obstacle = layout.place(n)
		case opts.NoMigrate:
			obstacle = MigrationUnwanted
		default:
			obstacle = NoOtherHost
		}
		switch {
		case job.MoveTo == "" && !n.VM.Running:
			job.PowerCycle, parked = true, append(parked, n)
			job.because(IsOffAlready, spec.Reboot) // which holds too if HA or a person starts it meanwhile
		case job.MoveTo == "":
			job.PowerCycle, parked = true, append(parked, n)
			job.add(Cause{Kind: Parked, Obstacle: obstacle, Old: string(host.Host), Effect: spec.Reboot})
			c.reviewNextBoot(&job, n)
		case n.VM.Host == host.Host:
			job.add(Cause{Kind: Migrates, Old: string(host.Host), New: string(job.MoveTo), Key: strconv.Itoa(localGiB(c.Mobility[n.VM.ID].Value)), Effect: spec.Live})
		}
		isDone := n.isMarkedFor(host.Host) && (n.VM.Host != host.Host || !n.VM.Running && !n.VM.OnBoot)
		p.Jobs, p.HasWork = append(p.Jobs, job), p.HasWork || !isDone
	}
	// The nodes of a host that is drained now will be back before another has its turn.
	willServe := func(n *Node) bool {
		return !c.isDown(n) && !n.isHeld() || n.isMarkedFor(p.Absence.Drained) || slices.ContainsFunc(p.Hosts, func(h HostJob) bool { return slices.Contains(h.Nodes, n.Name) })
	}
	if !opts.AllowDowntime {
		p.Violations = slices.Concat(p.Violations, c.canDoWithout(host.Host, parked, willServe), c.proxmoxCanSpare(host.Host))
	}
	p.HasWork, p.Warnings = p.HasWork || host.Maintains, slices.Concat(p.Warnings, layout.gatheredQuorums(), c.hostWarnings(host, parked))
}

func (c *Cluster) reviewReturn(p *Proposal, host spec.HostName, nodes []*Node, opts *Options) {
	for _, n := range nodes {
		job := n.newJob()
		isMarked := n.isMarkedFor(host)
		if opts.goesBack(n, host) {
			job.add(Cause{Kind: Migrates, Old: string(n.VM.Host), New: string(host), Effect: spec.Live})
		}
		if isMarked && !n.VM.Running {
			job.add(powerCause(startsVM))
		}
		if n.isHeld() {
			job.because(Released, spec.Live)
		} else if isMarked && len(job.Causes) == 0 {
			job.add(Cause{Kind: Unmarked})
		}
		// Without an API nothing tells whether it is held.
		p.Jobs, p.HasWork = append(p.Jobs, job), p.HasWork || len(job.Causes) > 0 || !c.Kubernetes.Known()
	}
}

// canDoWithout says why the cluster cannot have some nodes off together.
func (c *Cluster) canDoWithout(host spec.HostName, parked []*Node, serves func(*Node) bool) (violations []Violation) {
	if voting := filter(parked, c.mayServeEtcd); len(voting) > 0 {
		voters := c.voters()
		staying := filter(voters, func(n *Node) bool { return !slices.Contains(parked, n) && serves(n) })
		if all := max(len(voters), c.votes()); !hasQuorum(len(staying), all) {
			violations = append(violations, Violation{Kind: HostHoldsQuorum, Host: host, Nodes: names(voting), Have: len(staying), Need: all/2 + 1, AllowedBy: AllowDowntime})
		}
	}
	unavailable := filter(c.Nodes, func(n *Node) bool {
		return !n.IsControlPlane() && n.hasServed() && (slices.Contains(parked, n) || !serves(n))
	})
	if slices.ContainsFunc(parked, c.mayServePods) && len(unavailable) > c.Spec.MaxUnavailableWorkers {
		violations = append(violations, Violation{Kind: HostHoldsWorkers, Host: host, Nodes: names(unavailable), Have: len(unavailable), Need: c.Spec.MaxUnavailableWorkers, AllowedBy: AllowDowntime})
	}
	return violations
}

// voters are the nodes that have a vote in etcd or, while that does not tell, may have one.
func (c *Cluster) voters() []*Node {
	members := c.Members()
	return filter(c.controlPlanes(), func(n *Node) bool {
		i := slices.IndexFunc(members, n.Is)
		return i >= 0 && !members[i].Learner || len(members) == 0 && n.hasServed()
	})
}

// votes counts those of members that are no node too.
func (c *Cluster) votes() (count int) {
	for _, m := range c.Members() {
		if !m.Learner {
			count++
		}
	}
	return count
}

// proxmoxLosesQuorum holds if the other hosts are too few without one. A single host has no quorum to lose.
func (c *Cluster) proxmoxLosesQuorum(without spec.HostName) bool {
	datacenter, online, votes := &c.Datacenter.Value, 0, len(c.Datacenter.Value.Hosts)
	for _, host := range datacenter.Hosts {
		if host.Online && host.Name != without {
			online++
		}
	}
	if datacenter.HasQDevice {
		online, votes = online+1, votes+1
	}
	return len(datacenter.Hosts) > 1 && !hasQuorum(online, votes)
}

// proxmoxCanSpare refuses where the lack of a quorum stops running VMs: a host with an HA guest resets itself after a minute.
func (c *Cluster) proxmoxCanSpare(host spec.HostName) []Violation {
	for _, guest := range c.Guests.Value {
		if guest.HA.IsManaged() && c.proxmoxLosesQuorum(host) {
			return []Violation{{Kind: ProxmoxWouldLoseQuorum, Host: host, AllowedBy: AllowDowntime}}
		}
	}
	return nil
}

func (c *Cluster) hostWarnings(job HostJob, parked []*Node) (warnings []Notice) {
	warn := func(holds bool, notice Notice) {
		if notice.Host = job.Host; holds {
			warnings = append(warnings, notice)
		}
	}
	var others []string
	for id, guest := range c.Guests.Value {
		if guest.Host == job.Host && guest.WasRunning && !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return n.VM.ID == id }) {
			others = append(others, guest.Name)
		}
	}
	slices.Sort(others)
	atEndpoint := filter(parked, func(n *Node) bool { return n.IsControlPlane() && c.Endpoint() == "https://"+n.APIServer().String() })
	warn(len(others) > 0, Notice{Kind: HostHasOtherGuests, Names: others})
	warn(c.proxmoxLosesQuorum(job.Host) && len(c.proxmoxCanSpare(job.Host)) == 0, Notice{Kind: ProxmoxPauses})
	warn(c.Datacenter.Value.Host(job.Host).IsEndpoint && c.Spec.Addons.CallsProxmox, Notice{Kind: HostServesAddons})
	warn(len(atEndpoint) > 0, Notice{Kind: EndpointIsOnNode, Nodes: names(atEndpoint)})
	warn(len(job.Nodes) == 0 && !job.Maintains, Notice{Kind: HostHasNoNode})
	return warnings
}

// HostLoss is what the cluster would lose with a host.
type HostLoss string

// The losses.
const (
	LosesNothing       HostLoss = ""
	LosesEtcdQuorum    HostLoss = "etcd's quorum"
	LosesProxmoxQuorum HostLoss = "Proxmox's quorum"
	LosesEveryWorker   HostLoss = "every worker"
)

// HostCondition is how a host is now.
type HostCondition struct {
	Name            spec.HostName
	Online, Drained bool
	// Nodes are those whose VMs it has.
	Nodes []NodeName
	Loss  HostLoss
}

// HostConditions says of each host what its failure would cost now.
func (c *Cluster) HostConditions() (conditions []HostCondition) {
	workers := filter(c.Nodes, func(n *Node) bool { return !n.IsControlPlane() && c.Problem(n).Kind == Healthy })
	for _, host := range c.ownHosts() {
		isHere := func(n *Node) bool { return n.Host() == host }
		staying := filter(c.voters(), func(n *Node) bool { return !isHere(n) && n.Talos.Etcd.Serving })
		h := HostCondition{Name: host, Online: c.Datacenter.Value.Host(host).Online, Drained: host == c.drainedHost(), Nodes: names(filter(c.Nodes, isHere))}
		switch {
		case !hasQuorum(len(staying), c.votes()):
			h.Loss = LosesEtcdQuorum
		case len(c.proxmoxCanSpare(host)) > 0:
			h.Loss = LosesProxmoxQuorum
		case len(workers) > 0 && len(filter(workers, isHere)) == len(workers):
			h.Loss = LosesEveryWorker
		}
		conditions = append(conditions, h)
	}
	return conditions
}
