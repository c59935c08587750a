package decide

import (
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// While Proxmox backs a VM up, moves it or takes a snapshot, it refuses to change, stop or delete it.

// backupTime is how long a lock is waited for once the node is down, when stopping would gain nothing.
const backupTime = 2 * time.Hour

var awaitLocks = stage{"await the locks", func(p *progress) Decision {
	nodes := p.whose((*Job).touchesVM)
	if d := p.look(snapshot.Query{VMs: vmsOf(nodes)}); d != nil {
		return d
	}
	return p.awaitUnlocked(nodes)
}}

func areUnlocked(nodes []*Node) (violations []Violation) {
	for _, n := range nodes {
		if n.VM.Lock != "" {
			violations = append(violations, Violation{Kind: VMLocked, Nodes: []NodeName{n.Name}, ID: n.VM.ID, Name: n.VM.Lock})
		}
	}
	return violations
}

// awaitUnlocked goes by the latest look. It notes when a lock has ended, since a plan from before that is out of date.
func (p *progress) awaitUnlocked(nodes []*Node) Decision {
	noted, _ := last[NoteLock](p.inStage)
	locked := areUnlocked(nodes)
	switch {
	case len(locked) == 0 && noted.Lock == "":
		return nil
	case len(locked) == 0:
		return Do{NoteLock{Node: noted.Node}}
	case noted.Lock == "":
		return Do{NoteLock{locked[0].Nodes[0], locked[0].Name}}
	}
	limit := p.Spec.NodeTimeout
	if did[ShutDown](p.inStep) {
		limit = max(limit, backupTime)
	}
	return p.waitOrStop(limit, Wait{Query: snapshot.Query{VMs: vmsOf(nodes)}, For: AwaitsUnlock}, locked[0])
}

// unlockedAt is when the stage saw a lock end, or zero.
func (p *progress) unlockedAt() time.Time {
	if noted, i := last[NoteLock](p.inStage); i >= 0 && noted.Lock == "" {
		return p.inStage[i].Ended
	}
	return time.Time{}
}
