package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func nothingPlanned(w *world) { w.changes = nil }

func TestRemovingNodes(t *testing.T) {
	const drained = "Cordon cp3, Drain cp3, "
	verifyAll(t, runOf(Apply), []scenario{
		{"a worker", removed(w1), steps("Cordon w1", "Drain w1", "ApplyPlan -vm/w1", "DeleteNode w1", lastly)},
		{"a control plane leaves etcd first", removed(cp3), drained + steps("LeaveEtcd cp3", "ApplyPlan -vm/cp3", "DeleteNode cp3", lastly)},
		{"a dead one is taken out by a peer", with(off(cp3), removed(cp3)), steps("Cordon cp3", "RemoveMember cp3", "ApplyPlan -vm/cp3", "DeleteNode cp3", lastly)},
		{"one that the state has sent no config is known by etcd", with(adopted(cp3), off(cp3), nothingPlanned, removed(cp3)),
			steps("Cordon cp3", "RemoveMember cp3", "ApplyPlan -vm/cp3", "DeleteNode cp3", lastly)},
		{"an orphan loses its member, VM and Node", with(orphaned(cp4), destroying(cp4)),
			steps("Cordon cp4", "Drain cp4", "LeaveEtcd cp4", "DeleteVM cp4", "DeleteNode cp4", lastly)},
		{"Proxmox stops telling of an orphan", with(orphaned(w3), destroying(w3), after("Drain", noAnswerFrom(proxmoxAPI))), stoppedAfterDrain("w3", "proxmox_unreachable w3")},
		{"and tells of it again", with(orphaned(w3), destroying(w3), after("Drain", noAnswerFrom(proxmoxAPI)), in(time.Minute, answerFrom(proxmoxAPI))),
			steps("Cordon w3", "Drain w3", "DeleteVM w3", "DeleteNode w3", lastly)},
		{"an orphan counts for the budget", with(orphaned(w3), destroying(w3), after("Drain", off(w1))), stoppedAfterDrain("w3", "too_many_workers_down w3 (w1 unreachable)")},
		{"a member joins again just before its VM goes", with(removed(cp3), after("ApplyPlan", func(w *world) { w.members = healthyWorld().members })),
			drained + steps("LeaveEtcd cp3", "ApplyPlan -vm/cp3", "RemoveMember cp3", "DeleteNode cp3", lastly)},
		{"the VM stays while the member does", with(removed(cp3), ignored("LeaveEtcd")), drained + "LeaveEtcd cp3, STOP still_a_member cp3"},
		{"the module gets a worker back", with(removed(w1), after("Drain", nothingPlanned)), stoppedAfterDrain("w1", "vm_would_stay w1")},
		{"a control plane then stays in etcd", with(removed(cp3), after("Drain", nothingPlanned)), stoppedAfterDrain("cp3", "vm_would_stay cp3")},
		{"somebody has deleted the VM already", with(removed(w1), after("Drain", nothingPlanned, vanished(w1))), steps("Cordon w1", "Drain w1", "DeleteNode w1", "ForgetRecords vm/w1", lastly)},
		{"no peer can confirm it", with(removed(cp3), after("Drain", off(cp1, cp2))), stoppedAfterDrain("cp3", "no_peer cp3")},
	})
}

func TestBuildingNodes(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"a worker is replaced", replacing(w1), steps("Cordon w1", "Drain w1", "ApplyPlan -+vm/w1", "DeleteNode w1", "ApplyPlan -+config/w1", lastly)},
		{"a control plane is replaced", replacing(cp3),
			steps("Cordon cp3", "Drain cp3", "LeaveEtcd cp3", "ApplyPlan -+vm/cp3", "DeleteNode cp3", "ApplyPlan -+config/cp3", lastly)},
		{"a deleted control plane loses its member first", deletedByHand(cp3),
			steps("Cordon cp3", "RemoveMember cp3", "DeleteNode cp3", "ApplyPlan +vm/cp3 -+config/cp3", lastly)},
		{"all dead members go with the first", with(built(cp4, cp5), deletedByHand(cp4), deletedByHand(cp5), hiding("Cordon", "DeleteNode")),
			steps("RemoveMember cp4", "RemoveMember cp5", "ApplyPlan +vm/cp4 -+config/cp4", "ApplyPlan +vm/cp5 -+config/cp5", lastly)},
		{"a blank VM gets its config", blankVM(w3), steps("ApplyPlan +config/w3", lastly)},
		{"so does a blank control plane", blankVM(cp4), steps("ApplyPlan +config/cp4", lastly)},
		{"a dead member of no node keeps a new one out", with(blankVM(cp4), func(w *world) { w.members = append(w.members, snapshot.Member{ID: 9, Hostname: "cp9"}) },
			after("ApplyPlan", func(w *world) { w.dropMember(cp4) })), "ApplyPlan +config/cp4, STOP not_back cp4 (cp4 not in etcd); stranger_in_etcd"},
		{"a new node that fails ends the rollout", with(added(cp4, cp5), after("ApplyPlan", mute(cp4))), "ApplyPlan +vm/cp4 +config/cp4, STOP not_back cp4 (cp4 unreachable)"},
	})
}

func TestAMemberThatNeverStarted(t *testing.T) {
	unstarted := func(name NodeName) edit {
		return func(w *world) {
			w.members = append(w.members, snapshot.Member{ID: 99, Address: specNodeOf(name).Address, Learner: true})
		}
	}
	stuck := with(func(w *world) { w.dropMember(cp3) }, etcdIs(snapshot.EtcdEmpty, cp3), unstarted(cp3))
	verifyAll(t, runOf(Apply), []scenario{
		{"it is removed, so that its node can join", with(stuck, after("RemoveMember", func(w *world) { w.joinEtcd(cp3) })), steps("RemoveMember cp3", lastly)},
		{"it is nobody's", with(unstarted(cp5), patchedLive(cp1)), "STOP stranger_joins"},
	})
}
