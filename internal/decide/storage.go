package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// A Ready node says nothing of whether the copies of data that it keeps are whole again. These rules are
// judged before a drain, since that itself costs replicas and uses up budgets.

// StorageTrouble is why a volume or a database cannot lose a node now.
type StorageTrouble struct {
	Kind StorageTroubleKind
	// Name is that of the volume or the cluster, and Claim that of the volume's PersistentVolumeClaim.
	Name, Claim string
	// State is the system's own word for it. Details are the names of Ceph's checks, or of budgets.
	State      string
	Details    []string
	Have, Need int
}

// StorageTroubleKind says what is wrong.
type StorageTroubleKind string

// The kinds.
const (
	VolumeUnhealthy   StorageTroubleKind = "volume unhealthy"
	LastReplica       StorageTroubleKind = "last replica"
	CephUnhealthy     StorageTroubleKind = "Ceph unhealthy"
	CephNotChecked    StorageTroubleKind = "Ceph not checked"
	CephBudgetSpent   StorageTroubleKind = "Ceph budget spent"
	DatabaseUnhealthy StorageTroubleKind = "database unhealthy"
)

var awaitStorage = stage{"await the storage", (*progress).awaitStorage}

// awaitStorage is skipped as the check is: storage cannot heal while the step's own node is down or cordoned.
func (p *progress) awaitStorage() Decision {
	leaving := filter(p.turn, func(n *Node) bool { return n.Registered && p.losesPods(n) })
	if len(p.Spec.WaitFor) == 0 || len(leaving) == 0 || len(p.step.Held) > 0 || p.stepIsMending() {
		return nil
	}
	q := snapshot.Query{Storage: true}
	if d := p.look(q); d != nil {
		return d
	}
	if !p.Storage.Known() {
		return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, For: AwaitsAnswers}, Violation{Kind: StorageUnread})
	}
	storage := &p.Storage.Value
	losesDisks := slices.ContainsFunc(leaving, func(n *Node) bool { return p.approved.Job(n.Name).LosesData() })
	troubles := slices.Concat(longhornTroubles(&storage.Longhorn, names(leaving), losesDisks), cephTroubles(storage.Ceph, p.lastReturn()), databaseTroubles(storage.Databases))
	if len(troubles) == 0 {
		return nil
	}
	down := filter(p.Nodes, func(n *Node) bool { return n.hasServed() && p.isDown(n) })
	return p.waitOrStop(p.Spec.NodeTimeout, Wait{Query: q, For: AwaitsStorage, Troubles: troubles}, Violation{Kind: StorageUnhealthy, Nodes: names(down), Troubles: troubles})
}

// lastReturn is when a node last came back, by this run's memory or by Kubernetes's.
func (p *progress) lastReturn() (at time.Time) {
	for _, n := range p.Nodes {
		at = later(at, n.Object.ReadySince)
	}
	if _, i := last[Uncordon](p.past); i >= 0 {
		at = later(at, p.past[i].Ended)
	}
	return at
}

func longhornTroubles(longhorn *snapshot.Longhorn, leaving []NodeName, losesDisks bool) (troubles []StorageTrouble) {
	// By default a last replica blocks the drain for ever. The other policies move it away, or let its node restart.
	policy := cmp.Or(longhorn.DrainPolicy, "block-if-contains-last-replica")
	movesIt := policy == "block-for-eviction" || policy == "block-for-eviction-if-contains-last-replica"
	mindsLastReplica := !movesIt && (losesDisks || policy == "block-if-contains-last-replica")
	for _, v := range longhorn.Volumes {
		isElsewhere := slices.ContainsFunc(v.Replicas, func(node NodeName) bool { return !slices.Contains(leaving, node) })
		switch {
		case v.Attached && v.Robustness != "healthy":
			troubles = append(troubles, StorageTrouble{Kind: VolumeUnhealthy, Name: v.Name, Claim: v.Claim, State: v.Robustness})
		case len(v.Replicas) > 0 && !isElsewhere && mindsLastReplica:
			troubles = append(troubles, StorageTrouble{Kind: LastReplica, Name: v.Name, Claim: v.Claim, Details: snapshot.Strings(v.Replicas)})
		}
	}
	return troubles
}

// harmlessChecks are the warnings of Ceph that say nothing of how many copies there are now, and that no wait would end.
var harmlessChecks = []string{
	"AUTH_INSECURE_GLOBAL_ID_RECLAIM", "AUTH_INSECURE_GLOBAL_ID_RECLAIM_ALLOWED", "BLUESTORE_SLOW_OP_ALERT", "DAEMON_OLD_VERSION",
	"LARGE_OMAP_OBJECTS", "MANY_OBJECTS_PER_PG", "MON_DISK_LOW", "OSD_FLAGS", "OSDMAP_FLAGS", "PG_NOT_DEEP_SCRUBBED", "PG_NOT_SCRUBBED",
	"POOL_APP_NOT_ENABLED", "POOL_NO_REDUNDANCY", "POOL_TOO_FEW_PGS", "POOL_TOO_MANY_PGS", "RECENT_CRASH", "RECENT_MGR_MODULE_CRASH",
	"TELEMETRY_CHANGED", "TOO_FEW_PGS", "TOO_MANY_PGS",
}

func cephHealthTroubles(name string, health snapshot.CephHealth) []StorageTrouble {
	harmful := slices.DeleteFunc(slices.Clone(health.Checks), func(check string) bool { return slices.Contains(harmlessChecks, check) })
	if health.Status == "HEALTH_OK" || health.Status == "HEALTH_WARN" && len(health.Checks) > 0 && len(harmful) == 0 {
		return nil
	}
	return []StorageTrouble{{Kind: CephUnhealthy, Name: name, State: health.Status, Details: harmful}}
}

// cephTroubles wants a check from after the last return, since Rook's status is up to a minute old.
func cephTroubles(clusters []snapshot.CephCluster, lastReturn time.Time) (troubles []StorageTrouble) {
	for _, ceph := range clusters {
		switch unhealthy := cephHealthTroubles(ceph.Name, ceph.Health); {
		case len(unhealthy) > 0:
			troubles = append(troubles, unhealthy...)
		case ceph.CheckedAt.Before(lastReturn):
			troubles = append(troubles, StorageTrouble{Kind: CephNotChecked, Name: ceph.Name})
		case len(ceph.SpentBudgets) > 0:
			troubles = append(troubles, StorageTrouble{Kind: CephBudgetSpent, Name: ceph.Name, Details: ceph.SpentBudgets})
		}
	}
	return troubles
}

func databaseTroubles(databases []snapshot.Database) (troubles []StorageTrouble) {
	for _, db := range databases {
		if !db.IsHibernating && (db.Ready != db.Instances || db.Primary != db.TargetPrimary || db.Phase != "Cluster in healthy state") {
			troubles = append(troubles, StorageTrouble{Kind: DatabaseUnhealthy, Name: db.Name, State: db.Phase, Have: db.Ready, Need: db.Instances})
		}
	}
	return troubles
}

// missingStorage warns of a system that wait_for names, and that the cluster does not have.
func (c *Cluster) missingStorage() (warnings []Notice) {
	for _, system := range c.Spec.WaitFor {
		if c.Spec.NamesWaitFor && c.Storage.Known() && !slices.Contains(c.Storage.Value.Installed, system) {
			warnings = append(warnings, Notice{Kind: StorageMissing, Name: string(system)})
		}
	}
	return warnings
}
