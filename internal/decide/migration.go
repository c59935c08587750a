package decide

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Obstacle is why a running VM cannot go to another host.
type Obstacle string

// The obstacles.
const (
	NoObstacle        Obstacle = ""
	MigrationUnwanted Obstacle = "unwanted"
	NoOtherHost       Obstacle = "no other host"
	HasDevice         Obstacle = "device"
	HasTiedVolume     Obstacle = "tied volume"
	HasSnapshots      Obstacle = "snapshots"
	NotAllowedThere   Obstacle = "not allowed"
	NoBridgeThere     Obstacle = "bridge"
	OtherCPUThere     Obstacle = "CPU"
	NoMemoryThere     Obstacle = "memory"
	NoSpaceThere      Obstacle = "space"
)

// hostReserveMiB is the memory that a migration leaves free on a host.
const hostReserveMiB = 1024

// layout is where the nodes would be, and what room that would take beyond what they take now.
type layout struct {
	*Cluster
	hosts map[NodeName]spec.HostName
	// gained are the hosts that have got a control plane.
	gained []spec.HostName
	memory map[spec.HostName]int
	space  map[room]int
}

type room struct {
	host      spec.HostName
	datastore spec.ProxmoxID
}

// layoutBefore is the one at the start of a host's turn, by when a host that is drained now has its nodes back.
func (c *Cluster) layoutBefore(turn spec.HostName) *layout {
	l := &layout{Cluster: c, hosts: map[NodeName]spec.HostName{}, memory: map[spec.HostName]int{}, space: map[room]int{}}
	drained := c.drainedHost()
	for _, n := range c.Nodes {
		if l.hosts[n.Name] = n.VM.Host; drained == turn || !n.isMarkedFor(drained) {
			continue
		}
		if n.VM.Running {
			l.memory[n.VM.Host] -= memoryOf(n)
		}
		l.hosts[n.Name], l.memory[drained] = drained, l.memory[drained]+memoryOf(n)
	}
	return l
}

func memoryOf(n *Node) int {
	mib, _ := strconv.Atoi(n.VM.Hardware[snapshot.Memory]) // one that states none takes little
	return mib
}

func localGiB(m snapshot.Mobility) (gib int) {
	for _, disk := range m.LocalDisks {
		gib += disk.GiB
	}
	return gib
}

func (l *layout) freeMiB(host spec.HostName) int { return l.Hosts[host].Value.FreeMiB - l.memory[host] }

func (l *layout) votersOn(host spec.HostName) []*Node {
	return filter(l.voters(), func(n *Node) bool { return l.hosts[n.Name] == host })
}

// place chooses among the spec's hosts: for a control plane the one with the fewest others, and then the one
// with the most memory free. Without any, it gives the first one's obstacle.
func (l *layout) place(n *Node) (_ spec.HostName, first Obstacle) {
	var fitting []spec.HostName
	for _, host := range l.Spec.Hosts {
		if listed := l.Datacenter.Value.Host(host); host == n.VM.Host || !listed.Online || listed.InMaintenance {
			continue
		}
		obstacle := l.obstacleTo(n, host)
		if first = cmp.Or(first, obstacle); obstacle == NoObstacle {
			fitting = append(fitting, host)
		}
	}
	if len(fitting) == 0 {
		return "", cmp.Or(first, NoOtherHost)
	}
	target := slices.MinFunc(fitting, func(a, b spec.HostName) int {
		if crowding := len(l.votersOn(a)) - len(l.votersOn(b)); n.IsControlPlane() && crowding != 0 {
			return crowding
		}
		return l.freeMiB(b) - l.freeMiB(a)
	})
	if l.hosts[n.Name], l.memory[target] = target, l.memory[target]+memoryOf(n); n.IsControlPlane() && !slices.Contains(l.gained, target) {
		l.gained = append(l.gained, target)
	}
	for _, disk := range l.Mobility[n.VM.ID].Value.LocalDisks {
		l.space[room{target, disk.Datastore}] += disk.GiB
	}
	return target, NoObstacle
}

// obstacleTo adds to Proxmox's own check all that it leaves out.
func (l *layout) obstacleTo(n *Node, host spec.HostName) Obstacle {
	mobility, target := l.Mobility[n.VM.ID].Value, l.Hosts[host].Value
	needs := map[spec.ProxmoxID]int{}
	for _, disk := range mobility.LocalDisks {
		needs[disk.Datastore] += disk.GiB
	}
	lacksSpace, lacksBridge := false, false
	for name, gib := range needs {
		datastore := target.Datastores[name]
		lacksSpace = lacksSpace || !datastore.Active || datastore.FreeGiB-l.space[room{host, name}] < gib
	}
	for name, mtu := range n.VM.Bridges {
		limit, exists := target.Bridges[name]
		lacksBridge = lacksBridge || !exists || limit != 0 && mtu > limit
	}
	switch {
	case len(mobility.Devices) > 0:
		return HasDevice
	case slices.ContainsFunc(mobility.LocalDisks, func(d snapshot.LocalDisk) bool { return d.Tied }):
		return HasTiedVolume
	case mobility.HasSnapshots && len(mobility.LocalDisks) > 0:
		return HasSnapshots
	case !slices.Contains(mobility.Allowed, host):
		return NotAllowedThere
	case lacksBridge:
		return NoBridgeThere
	case !cpuFits(n.VM.Hardware, l.Hosts[n.VM.Host].Value.CPU, target.CPU):
		return OtherCPUThere
	case memoryOf(n)+hostReserveMiB > l.freeMiB(host):
		return NoMemoryThere
	case lacksSpace:
		return NoSpaceThere
	}
	return NoObstacle
}

// levelFlags has the last flag that each level of x86-64 adds, as Linux names it.
var levelFlags = map[string]string{"x86-64-v2": "sse4_2", "x86-64-v2-AES": "aes", "x86-64-v3": "avx2", "x86-64-v4": "avx512f"}

// cpuFits lets a VM with a generic CPU go to any host of the same maker that has its level. Any other needs the same model.
func cpuFits(vm snapshot.Hardware, from, to snapshot.CPU) bool {
	cores, _ := strconv.Atoi(vm[snapshot.Cores]) // Proxmox has checked both
	sockets, _ := strconv.Atoi(vm[snapshot.Sockets])
	flag, isGeneric := levelFlags[vm[snapshot.CPUType]]
	isSameMaker := strings.Contains(from.Model, "AMD") == strings.Contains(to.Model, "AMD")
	return cores*sockets <= to.Threads && (from.Model == to.Model || isGeneric && isSameMaker && slices.Contains(to.Flags, flag))
}

// gatheredQuorums names each host that gets so many control planes that etcd cannot do without it.
func (l *layout) gatheredQuorums() (warnings []Notice) {
	voters := len(l.voters())
	for _, host := range l.gained {
		if there := l.votersOn(host); len(there) > 1 && !hasQuorum(voters-len(there), voters) {
			warnings = append(warnings, Notice{Kind: QuorumOnOneHost, Host: host, Nodes: names(there)})
		}
	}
	return warnings
}

// migrate moves VMs one after another. fits is asked just before each, and gives nil if that one may go.
func (p *progress) migrate(nodes []*Node, to func(*Node) spec.HostName, fits func(*Node) Decision) Decision {
	q := snapshot.Query{VMs: vmsOf(nodes)}
	if d := p.lookAgain(q); d != nil {
		return d
	}
	for _, n := range nodes {
		asked := slices.IndexFunc(p.inStage, func(a Attempt) bool {
			move, ok := a.Action.(Migrate)
			return ok && move.Node == n.Name
		})
		switch {
		case n.isMigrating():
			return p.waitOrStop(backupTime, Wait{Query: q, For: AwaitsMigration}, Violation{Kind: VMLocked, Nodes: []NodeName{n.Name}, ID: n.VM.ID, Name: "migrate"})
		case n.VM.Host == to(n) && !n.HostSilent:
			continue
		case asked >= 0 && p.inStage[asked].Err != nil && !n.HostSilent:
			return Stop{Failed: p.inStage[asked : asked+1]}
		case asked >= 0: // a migration that HA drops or fails shows only as a VM that has stayed
			return p.waitOrStop(min(settling, p.Spec.NodeTimeout), Wait{Query: q, For: AwaitsMigration}, Violation{Kind: VMStayed, Nodes: []NodeName{n.Name}, Host: to(n)})
		}
		if d := p.awaitOwnVMs([]*Node{n}); d != nil {
			return d
		}
		return orElse(fits(n), Do{Migrate{n.vmAt(), to(n)}})
	}
	return nil
}

// awaitOwnVMs gives nil once Proxmox has just shown that some VMs are the approved ones, and can be changed.
func (p *progress) awaitOwnVMs(nodes []*Node) Decision {
	q := snapshot.Query{VMs: vmsOf(nodes)}
	if d := p.lookAgain(q); d != nil {
		return d
	}
	violations := p.vmsAreStillOurs(nodes)
	if slices.ContainsFunc(violations, func(v Violation) bool { return v.Kind == ProxmoxUnreachable }) {
		return p.waitOrStop(min(settling, p.Spec.NodeTimeout), Wait{Query: q, For: AwaitsProxmox}, violations[0])
	}
	if gone := filter(nodes, func(n *Node) bool { return !n.VM.Exists }); len(gone) > 0 && len(violations) == 0 {
		violations = []Violation{violation(VMIsGone, gone...)}
	}
	return orElse(stop(violations...), p.awaitUnlocked(nodes))
}
