package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

var (
	allEmpty     = with(etcdIs(snapshot.EtcdEmpty, cp1, cp2, cp3), func(w *world) { w.members = nil })
	majorityLost = with(deletedByHand(cp2), deletedByHand(cp3))
)

func TestReviewOfARecovery(t *testing.T) {
	verifyAll(t, refusalsOf(Recover), []scenario{
		{"etcd is healthy", asItIs, "etcd_is_healthy cp1 cp2 cp3 unless --allow-destroy"},
		{"a survivor may have newer data", majorityLost, "etcd_may_be_newer cp1 unless --allow-destroy"},
		{"the survivor is named", with(majorityLost, destroying(cp1)), ""},
		{"a stopped one may have data", with(allEmpty, off(cp1)), "etcd_may_be_newer cp1 unless --allow-destroy"},
		{"none has data", allEmpty, ""},
		{"a silent one cannot be wiped", with(allEmpty, mute(cp1)), "may_keep_old_data cp1"},
		{"a silent one is replaced", with(allEmpty, mute(cp1), replacing(cp1)), ""},
		{"a replaced one is not named", with(allEmpty, planned(snapshot.Replace, snapshot.PartVM, cp1)), "etcd_may_be_newer cp1 unless --allow-destroy"},
		{"a replaced one is protected", with(allEmpty, replacing(cp1), isProtected(cp1)), "vm_protected cp1"},
		{"a role changes", with(allEmpty, wantOf(w1, func(n *snapshot.SpecNode) { n.Role = talos.ControlPlane })), "role_changes w1"},
		{"the keys would change", with(allEmpty, planned(snapshot.Replace, snapshot.PartSecrets, "")), "new_secrets"},
		{"starting one would shrink its disk", with(allEmpty, off(cp1), destroying(cp1), vmUpdated(cp1, diskAttr("scsi0", "size", "20", "10"))), "disk_shrinks cp1"},
		{"the plan fails", noAnswerFrom(tofuPlan), "plan_failed"},
	})
	const reboots = "; w1 Reboot (stale caches: reboot); w2 Reboot (stale caches: reboot)"
	verifyAll(t, jobsOf(Recover), []scenario{
		{"other changes wait", with(majorityLost, resized(cp1, w1)), "cp1 (etcd erased: destroy); cp2 Add (rebuilt: create); cp3 Add (rebuilt: create)" + reboots},
		{"what a start would change is shown", with(never(cp2, cp3), off(cp1), vmUpdated(cp1, moreMemory, diskAttr("scsi1", "size", "10", ""))),
			"cp1 Revives (etcd erased: destroy; memory: reboot; data_disk scsi1: destroy)" + reboots},
	})
}

func TestRecovery(t *testing.T) {
	healthy := steps(rebootOf("w1"), rebootOf("w2"))
	const wiped = "WipeEtcd cp1 cp2 cp3"
	named := destroying(cp1, cp2, cp3)
	verifyAll(t, runOf(Recover), []scenario{
		{"all are wiped at once", named, steps(wiped, "RecoverEtcd cp1", healthy)},
		{"the survivor is wiped before new ones start", with(majorityLost, destroying(cp1)),
			steps("WipeEtcd cp1", "ApplyPlan +vm/cp2 -+config/cp2 +vm/cp3 -+config/cp3", "RecoverEtcd cp1", healthy)},
		{"a run that was killed after the wipe is finished", allEmpty, steps("RecoverEtcd cp1", healthy)},
		{"a stopped one is started to be wiped", with(named, off(cp3)), steps("ApplyPlan ~vm/cp3", wiped, "RecoverEtcd cp1", healthy)},
		{"a silent one is replaced first", with(hung(cp3), replacing(cp3), named), steps("ApplyPlan -+vm/cp3", "WipeEtcd cp1 cp2", "ApplyPlan -+config/cp3", "RecoverEtcd cp1", healthy)},
		{"one that the spec has lost goes first", with(built(cp4), dropped(cp4), destroying(cp1, cp2, cp3, cp4)),
			steps("ApplyPlan -vm/cp4", wiped, "RecoverEtcd cp1", "Notify strangers listed cp4", healthy)},
		{"so does an orphan", with(orphaned(cp4), unregistered(cp4), destroying(cp1, cp2, cp3, cp4)), steps("DeleteVM cp4", wiped, "RecoverEtcd cp1", healthy)},
		{"a token is made first", with(allEmpty, planned(snapshot.Create, snapshot.PartToken, "csi")), steps("ApplyPlan +token/csi", "RecoverEtcd cp1", healthy)},
		{"one that was empty has data by now", with(allEmpty, after(theQuestion, etcdIs(snapshot.EtcdRunning, cp2))), "STOP needs_more cp2"},
		{"one falls silent before the wipe", with(named, after(theQuestion, mute(cp2))), "STOP may_keep_old_data cp2"},
		{"a VM changes hands before the wipe", with(named, after(theQuestion, vmOf(cp2, anotherUUID))), "STOP id_changed_hands cp2"},
		{"the answers to the wipe are lost", with(named, unanswered("WipeEtcd")), steps(wiped, "RecoverEtcd cp1", healthy)},
		{"one keeps its data", with(named, after("WipeEtcd", etcdIs(snapshot.EtcdStarting, cp2))), steps(wiped, "STOP etcd_not_wiped (cp2 etcd not empty)")},
		{"no new one starts while one keeps its data", with(majorityLost, destroying(cp1), after("WipeEtcd", etcdIs(snapshot.EtcdStarting, cp1))), "WipeEtcd cp1, STOP etcd_not_wiped (cp1 etcd not empty)"},
		{"one has data again at the last moment", with(majorityLost, destroying(cp1), after("ApplyPlan", etcdIs(snapshot.EtcdStarting, cp1))),
			steps("WipeEtcd cp1", "ApplyPlan +vm/cp2 -+config/cp2 +vm/cp3 -+config/cp3", "STOP etcd_not_wiped (cp1 etcd not empty)")},
		{"the snapshot lacks the Node of one that has not restarted", with(allEmpty, after("RecoverEtcd", unregistered(cp3))), steps("RecoverEtcd cp1", "RestartKubelet cp3", healthy)},
		{"the workers' reboots are noted first", with(allEmpty, showing("NoteDue")), steps("RecoverEtcd cp1", "NoteDue w1 w2", healthy)},
		{"a worker is down, so all are left to apply", with(allEmpty, off(w2)), "RecoverEtcd cp1, Notify reboots left w1"},
		{"so they are when one is newer than the backup", with(allEmpty, built(w3), unrecordedNode(w3), after("RecoverEtcd", unregistered(w3))), "RecoverEtcd cp1, Notify reboots left w1 w2"},
		{"so they are when the snapshot holds one that is blank now", with(allEmpty, blankVM(w3), after("RecoverEtcd", func(w *world) { w.objects[w3] = &snapshot.KubeNode{Held: true} })),
			"RecoverEtcd cp1, Notify reboots left w1 w2"},
		{"so they are when one has a staged config", with(allEmpty, configOf(w2, func(c *snapshot.ConfigChange) { c.Staged = []string{"machine.env"} })), "RecoverEtcd cp1, Notify reboots left w1 w2"},
		{"so they are when one may have", with(allEmpty, after("RecoverEtcd", configUnreadable(w2))), "RecoverEtcd cp1, Notify reboots left w1 w2"},
		{"the Lease is taken again for the workers", with(named, showing("TakeLease"), after("RecoverEtcd", func(w *world) { w.lease = snapshot.Lease{} })),
			steps("TakeLease", wiped, "RecoverEtcd cp1", "TakeLease", healthy)},
		{"one does not join", with(allEmpty, after("RecoverEtcd", mute(cp3))), "RecoverEtcd cp1, STOP restored_not_back (cp3 unreachable)"},
		{"the snapshot has a run that was under way", with(allEmpty, heldByEarlierRun(cp2), leaseFrom("there"), showing("TakeLease")),
			steps("RecoverEtcd cp1", "Uncordon cp2", "TakeLease", healthy)},
	})
}
