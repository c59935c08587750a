package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func volumeIs(attached bool, robustness string, replicas ...NodeName) edit {
	return func(w *world) {
		w.storage.Longhorn.Volumes = []snapshot.LonghornVolume{{Name: "pvc-1", Attached: attached, Robustness: robustness, Replicas: replicas}}
	}
}

func TestStorageGates(t *testing.T) {
	degraded, healthy := volumeIs(true, "degraded", w2), volumeIs(true, "healthy", w1, w2)
	policy := func(name string) edit { return func(w *world) { w.storage.Longhorn.DrainPolicy = name } }
	ceph := func(e func(*snapshot.CephCluster)) edit {
		return func(w *world) {
			w.storage.Ceph = []snapshot.CephCluster{{Name: "rook", Health: snapshot.CephHealth{Status: "HEALTH_OK"}, CheckedAt: w.now}}
			e(&w.storage.Ceph[0])
		}
	}
	warns := func(checks ...string) edit {
		return ceph(func(c *snapshot.CephCluster) { c.Health = snapshot.CephHealth{Status: "HEALTH_WARN", Checks: checks} })
	}
	database := func(e func(*snapshot.Database)) edit {
		return func(w *world) {
			w.storage.Databases = []snapshot.Database{{Name: "db", Phase: "Cluster in healthy state", Instances: 3, Ready: 3, Primary: "db-1", TargetPrimary: "db-1"}}
			e(&w.storage.Databases[0])
		}
	}
	const held = "STOP storage_unhealthy "
	first, both := only("w1"), only("worker")
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"a degraded volume", with(first, degraded), held + "volume unhealthy pvc-1"},
		{"it heals in time", with(first, degraded, in(30*time.Second, healthy)), rebootOf("w1")},
		{"the first reboot degrades it", with(both, healthy, after("Reboot w1", degraded)), steps(rebootOf("w1"), held+"volume unhealthy pvc-1")},
		{"it degrades during the check", with(first, withCheck, after("RunCheck", degraded)), steps("RunCheck w1", held+"volume unhealthy pvc-1")},
		{"a step that has begun is finished", with(first, degraded, heldByEarlierRun(w1)), rebootOf("w1")},
		{"the node that it waits for is mended", with(first, degraded, notReady(w1)), rebootOf("w1")},
		{"a detached volume has no health", with(first, volumeIs(false, "unknown", w1, w2)), rebootOf("w1")},
		{"the last replica would block the drain", with(first, volumeIs(true, "healthy", w1)), held + "last replica pvc-1"},
		{"unless Longhorn allows it", with(first, volumeIs(true, "healthy", w1), policy("always-allow")), rebootOf("w1")},
		{"wait_for is empty", with(first, degraded, func(w *world) { w.spec.WaitFor = nil }), rebootOf("w1")},
		{"the storage does not answer", with(first, noAnswerFrom(storageAPI)), "STOP storage_unread"},
		{"Ceph is recovering", with(first, warns("PG_DEGRADED", "RECENT_CRASH")), held + "Ceph unhealthy rook"},
		{"Ceph only remembers a crash", with(first, warns("RECENT_CRASH")), rebootOf("w1")},
		{"Rook has not looked since the first reboot", with(both, ceph(func(*snapshot.CephCluster) {})), steps(rebootOf("w1"), held+"Ceph not checked rook")},
		{"Rook's budget is spent", with(first, ceph(func(c *snapshot.CephCluster) { c.SpentBudgets = []string{"rook-ceph-osd"} })), held + "Ceph budget spent rook"},
		{"a database is whole", with(first, database(func(*snapshot.Database) {})), rebootOf("w1")},
		{"it lacks an instance", with(first, database(func(db *snapshot.Database) { db.Ready = 2 })), held + "database unhealthy db"},
		{"it is switching over", with(first, database(func(db *snapshot.Database) { db.TargetPrimary = "db-2" })), held + "database unhealthy db"},
		{"it hibernates", with(first, database(func(db *snapshot.Database) { db.Ready, db.IsHibernating = 0, true })), rebootOf("w1")},
	})
	verifyAll(t, runOf(Apply), []scenario{
		{"the node that it may be waiting for is named", with(degraded, hung(w2), replacing(w2), resized(cp1)), held + "w2 volume unhealthy pvc-1"},
		{"a live change does not wait", with(degraded, patchedLive(w1)), steps("ApplyPlan ~config/w1", lastly)},
		{"no policy lets the last replica be deleted", with(removed(w1), volumeIs(false, "unknown", w1), policy("always-allow")), held + "last replica pvc-1"},
	})
	verifyAll(t, runOf(DrainHost), []scenario{
		{"a host's nodes wait too", with(degraded, forHost(pve1), noMigration, hiding("MarkVM")), held + "volume unhealthy pvc-1"},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"wait_for names what is not there", func(w *world) { w.spec.WaitFor, w.spec.NamesWaitFor = []spec.StorageSystem{spec.Longhorn}, true }, "storage missing longhorn"},
	})
}
