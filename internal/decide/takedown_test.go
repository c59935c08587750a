package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestNoNodeGoesDownWithoutTheLease(t *testing.T) {
	takenOver := func(w *world) {
		w.lease = snapshot.Lease{Holder: snapshot.Holder{Run: "other", Checkout: "there"}, Version: "9"}
	}
	lonely := with(never(cp2, cp3, w1, w2), downtimeAllowed)
	renewals := with(showing("RenewLease"), hiding("Cordon", "Drain", "Uncordon"))
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"it is renewed before each node", with(only("worker"), renewals), "RenewLease, Reboot w1, RenewLease, Reboot w2"},
		{"and again after a long wait", with(only("w1"), renewals, after("Drain", off(w2), in(45*time.Second, back(w2)))), "RenewLease, RenewLease, Reboot w1"},
		{"it cannot be renewed", with(only("w1"), failing("RenewLease")), stoppedAfterDrain("w1", "no_lease")},
		{"a node that is down needs none", with(only("w1"), notReady(w1), failing("RenewLease")), rebootOf("w1")},
		{"another run takes it during the drain", with(only("w1"), after("Drain", takenOver)), "Cordon w1, Drain w1, STOP lease_lost"},
		{"another run takes it and ends", with(only("w1"), after("Drain", func(w *world) { w.lease = snapshot.Lease{} })), "Cordon w1, Drain w1, STOP lease_lost"},
		{"another run takes it while a node restarts", with(only("worker"), after("Reboot", takenOver)), steps(rebootOf("w1"), "STOP lease_lost")},
		{"the API goes during the drain", with(only("cp1"), after("Drain", noAnswerFrom(kubernetesAPI))), stoppedAfterDrain("cp1", "no_lease")},
		{"there is no API, and downtime is allowed", with(lonely, noAnswerFrom(kubernetesAPI), after("Reboot", answerFrom(kubernetesAPI))), "Reboot cp1"},
		{"the API comes back at the last moment", with(lonely, renewals, showing("TakeLease"), noAnswerFrom(kubernetesAPI), after("BackUpEtcd", answerFrom(kubernetesAPI))),
			"TakeLease, RenewLease, Reboot cp1"},
		{"the API comes back at the gate, and shows another run", with(only("w1"), noAnswerFrom(kubernetesAPI), leaseFrom("there"),
			in(8*time.Second, answerFrom(kubernetesAPI)), in(20*time.Second, leaseRenewed)), "STOP lease_held"},
		{"downtime does not excuse it while there is an API", with(lonely, failing("RenewLease")), stoppedAfterDrain("cp1", "no_lease")},
	})
}

func TestAnOrderFails(t *testing.T) {
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"only its answer is lost", with(only("w1"), unanswered("Reboot")), rebootOf("w1")},
		{"it is not taken for done because the node was silent", with(only("cp1"), after("Drain", mute(cp1), in(3*time.Second, back(cp1))), failing("Reboot")),
			"Cordon cp1, Drain cp1, Reboot cp1, STOP failed"},
		{"the node refuses it, and stays held", with(only("worker"), failing("Reboot")), "Cordon w1, Drain w1, Reboot w1, STOP failed"},
	})
}

func TestTheLastLookBeforeALoss(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"the VM is protected during the drain", with(removed(cp3), after("Drain", isProtected(cp3))), stoppedAfterDrain("cp3", "vm_protected cp3")},
		{"its Node could not be deleted", with(removed(w2), never(w1), after("Drain", noAnswerFrom(kubernetesAPI))), stoppedAfterDrain("w2", "needs_kubernetes w2")},
		{"Proxmox stays silent", with(removed(w2), after("Drain", noAnswerFrom(proxmoxAPI))), stoppedAfterDrain("w2", "proxmox_unreachable w2")},
		{"Proxmox answers again", with(removed(w2), after("Drain", noAnswerFrom(proxmoxAPI), in(10*time.Second, answerFrom(proxmoxAPI)))),
			steps("Cordon w2", "Drain w2", "ApplyPlan -vm/w2", "DeleteNode w2", lastly)},
	})
}
