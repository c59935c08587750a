package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// DrainHost makes a host safe to reboot: it migrates the nodes that can go elsewhere, and shuts down the rest.
var DrainHost = hostCommand(func(c *Cluster, opts *Options) []HostJob {
	return []HostJob{{Host: c.hostCalled(opts.Host), Drains: true}}
})

// ReturnHost undoes DrainHost, and waits until the cluster is healthy.
var ReturnHost = hostCommand(func(c *Cluster, opts *Options) []HostJob {
	return []HostJob{{Host: c.hostCalled(opts.Host), Returns: true}}
})

// RollHosts drains, maintains and returns each host in turn. It goes on from where an earlier roll has stopped.
var RollHosts = hostCommand((*Cluster).hostsToRoll)

// HostJob is what is done about one host.
type HostJob struct {
	Host spec.HostName
	// Maintains is the user's command and the reboot.
	Drains, Maintains, Returns bool
	// Nodes are those that belong on it.
	Nodes []NodeName
}

// hostChoice says which hosts a command is for.
type hostChoice func(*Cluster, *Options) []HostJob

func hostCommand(choose hostChoice) Command {
	return Command{
		survey: []stage{
			readState, endOn(func(c *Cluster, _ *Options) []Violation { return c.hasCluster() }),
			{"await the host", func(p *progress) Decision { return p.awaitAbsentHost(choose) }},
			endOn(func(c *Cluster, _ *Options) []Violation { return c.datacenterAnswers() }),
			lookAtNodes, letSettle,
			{"await the migrations", (*progress).awaitMigrations},
			endOn(func(c *Cluster, opts *Options) []Violation { return c.forbidHosts(choose(c, opts), opts) }),
			{"look at the hosts", func(p *progress) Decision { return p.lookAtHosts(choose(p.Cluster, p.Options)) }},
		},
		review: func(c *Cluster, opts *Options) *Proposal { return c.reviewHosts(choose(c, opts), opts) },
		work:   []stage{takeLease, checkSerial, {"walk the hosts", (*progress).walkHosts}, {"end the roll", (*progress).endRoll}},
	}
}

// hostCalled spells a name as Proxmox does.
func (c *Cluster) hostCalled(name spec.HostName) spec.HostName {
	if host := c.Datacenter.Value.Host(name); host.Name != "" {
		return host.Name
	}
	return name
}

// ownHosts are the spec's, and then any other that has a node.
func (c *Cluster) ownHosts() []spec.HostName {
	hosts := slices.Clone(c.Spec.Hosts)
	for _, host := range c.Datacenter.Value.Hosts {
		if !slices.Contains(hosts, host.Name) && len(c.nodesOf(host.Name)) > 0 {
			hosts = append(hosts, host.Name)
		}
	}
	return hosts
}

// nodesOf lists those that belong on a host: the ones that a drain has taken from it, and the ones that are there for no drain.
func (c *Cluster) nodesOf(host spec.HostName) []*Node {
	drained := c.drainedHost()
	return filter(c.Nodes, func(n *Node) bool {
		return n.isMarkedFor(host) || n.VM.Exists && n.VM.Host == host && !n.isMarkedFor(drained)
	})
}

// RolledHosts are those that a roll which has not ended is done with.
func (c *Cluster) RolledHosts() []spec.HostName {
	return slices.DeleteFunc(c.ownHosts(), func(host spec.HostName) bool {
		return !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return slices.Contains(n.VM.Marks, snapshot.RolledMark(host)) })
	})
}

// hostsToRoll begins with the hosts that an earlier run has left half done.
func (c *Cluster) hostsToRoll(*Options) []HostJob {
	var first, rest []HostJob
	drained, rolled := c.drainedHost(), c.RolledHosts()
	for _, host := range c.ownHosts() {
		isDue := !slices.Contains(rolled, host)
		if job := (HostJob{Host: host, Drains: isDue, Maintains: isDue, Returns: true}); host == drained {
			first = slices.Insert(first, 0, job)
		} else if isDue {
			rest = append(rest, job)
		} else if slices.ContainsFunc(c.nodesOf(host), func(n *Node) bool { return n.isHeld() || !c.Kubernetes.Known() }) {
			first = append(first, job)
		}
	}
	return append(first, rest...)
}

// awaitAbsentHost is for a host that is to return and is still rebooting, and may be the one that serves the API.
func (p *progress) awaitAbsentHost(choose hostChoice) Decision {
	q := snapshot.Query{Datacenter: true, Guests: true}
	if d := p.look(q); d != nil {
		return d
	}
	var expected []spec.HostName
	for _, job := range choose(p.Cluster, p.Options) {
		if isKnown := p.Datacenter.Value.Host(job.Host).Name != ""; isKnown && job.Returns && (job.Host == p.drainedHost() || len(p.nodesOf(job.Host)) == 0) {
			expected = append(expected, job.Host)
		}
	}
	q.Hosts = expected
	if d := p.look(q); d != nil {
		return d
	}
	for _, host := range expected {
		switch wait := (Wait{Query: q, For: AwaitsHost, Host: host}); {
		case !p.Datacenter.Value.Host(host).Online || !p.Hosts[host].Known() && host == p.drainedHost():
			return p.waitUpTo(p.Spec.NodeTimeout, wait)
		case !p.Hosts[host].Known(): // Proxmox may not have missed it yet, or the credentials lack a privilege
			return p.waitUpTo(min(settling, p.Spec.NodeTimeout)/4, wait)
		}
	}
	return nil
}

// awaitMigrations lets those end that a killed run has begun, and gives any other lock a moment.
func (p *progress) awaitMigrations() Decision {
	q := snapshot.Query{VMs: vmsOf(p.Nodes)}
	switch {
	case slices.ContainsFunc(p.Nodes, (*Node).isMigrating):
		return p.waitUpTo(backupTime, Wait{Query: q, For: AwaitsMigration})
	case len(areUnlocked(p.Nodes)) > 0:
		return p.waitBriefly(Wait{Query: q, For: AwaitsUnlock})
	}
	return nil
}

func (n *Node) isMigrating() bool { return n.VM.Lock == "migrate" || n.VM.HA == snapshot.HAMigrate }

func (c *Cluster) datacenterAnswers() []Violation {
	if c.Guests.Known() && c.Datacenter.Known() {
		return nil
	}
	return []Violation{{Kind: ProxmoxUnreachable}}
}

// forbidHosts has the rules that need no look at the hosts themselves.
func (c *Cluster) forbidHosts(jobs []HostJob, opts *Options) []Violation {
	return firstOf(c.stateIsUsable, c.hasCluster, c.datacenterAnswers, c.nodesAreThisClusters, c.stateFitsVMs, func() (violations []Violation) {
		if !c.Exists() && c.drainedHost() == "" { // the state may lack the bootstrap of control planes that a drain has shut down
			return []Violation{{Kind: NotBuilt}}
		}
		for _, job := range jobs {
			violations = append(violations, c.hostIsAtHand(job, jobs[0].Host, opts)...)
		}
		return violations
	})
}

func (c *Cluster) hostIsAtHand(job HostJob, first spec.HostName, opts *Options) []Violation {
	host, drained, nodes := c.Datacenter.Value.Host(job.Host), c.drainedHost(), c.nodesOf(job.Host)
	silent := filter(nodes, func(n *Node) bool { return n.HostSilent })
	switch {
	case host.Name == "":
		var hosts []string
		for _, h := range c.Datacenter.Value.Hosts {
			hosts = append(hosts, string(h.Name))
		}
		return []Violation{{Kind: NoSuchHost, Name: string(job.Host), Names: hosts}}
	case drained != "" && drained != first:
		return []Violation{{Kind: HostIsDrained, Host: drained}}
	case !host.Online:
		return []Violation{{Kind: HostIsDown, Host: host.Name}}
	case !c.Datacenter.Value.Quorate:
		return []Violation{{Kind: ProxmoxHasNoQuorum}}
	case len(silent) > 0:
		return []Violation{{Kind: ProxmoxUnreachable, Nodes: names(silent), ID: silent[0].VM.ID}}
	case job.Drains && !opts.NoMigrate: // Proxmox does not say where a locked VM could go
		return areUnlocked(nodes)
	}
	return nil
}

func (p *progress) lookAtHosts(jobs []HostJob) Decision {
	q := snapshot.Query{Hosts: slices.DeleteFunc(p.ownHosts(), func(host spec.HostName) bool { return !p.Datacenter.Value.Host(host).Online })}
	for _, job := range jobs {
		if !slices.Contains(q.Hosts, job.Host) {
			q.Hosts = append(q.Hosts, job.Host)
		}
		if job.Drains {
			q.Mobility = append(q.Mobility, mobilityOf(p.migratable(job.Host, p.Options))...)
			q.Configs = append(q.Configs, names(filter(p.nodesOf(job.Host), (*Node).IsOurs))...)
		}
	}
	return p.look(q)
}

// migratable are the nodes that run on a host, if there is any other that they might go to.
func (c *Cluster) migratable(host spec.HostName, opts *Options) []*Node {
	hasOther := slices.ContainsFunc(c.Spec.Hosts, func(other spec.HostName) bool { return other != host })
	return filter(c.nodesOf(host), func(n *Node) bool { return hasOther && !opts.NoMigrate && n.VM.Host == host && n.VM.Running })
}

func mobilityOf(nodes []*Node) (queries []snapshot.VMQuery) {
	for _, n := range nodes {
		queries = append(queries, snapshot.VMQuery{ID: n.VM.ID, Host: n.VM.Host})
	}
	return queries
}
