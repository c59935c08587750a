package decide

import (
	"testing"
	"time"
)

func TestUndo(t *testing.T) {
	const failed = "Cordon w1, Drain w1, ShutDown w1, ApplyPlan ~vm/w1, STOP failed"
	changeFails := with(resized(w1), failing("ApplyPlan"))
	verifyAll(t, runOf(Apply), []scenario{
		{"a failed drain gives the node back", with(resized(w1), failing("Drain")), stoppedAfterDrain("w1", "failed")},
		{"a cordon may have taken effect though it failed", with(resized(w1), unanswered("Cordon")), "Cordon w1, STOP failed, Uncordon w1"},
		{"a node that an earlier run has held stays so", with(resized(w1), heldByEarlierRun(w1), failing("Drain")), "Cordon w1, Drain w1, STOP failed"},
		{"a failed change starts the VM again", changeFails, steps(failed, "StartVM w1", "Uncordon w1")},
		{"tofu has started it before it failed", with(resized(w1), unanswered("ApplyPlan")), steps(failed, "Uncordon w1")},
		{"Proxmox is away for a moment", with(changeFails, after("ApplyPlan", noAnswerFrom(proxmoxAPI)), in(time.Minute, answerFrom(proxmoxAPI))),
			steps(failed, "StartVM w1", "Uncordon w1")},
		{"Proxmox stays away", with(changeFails, after("ApplyPlan", noAnswerFrom(proxmoxAPI))), steps(failed, "Notify may be off w1")},
		{"it does not start", with(changeFails, failing("StartVM")), steps(failed, "StartVM w1")},
		{"it starts and stays unwell", with(changeFails, after("StartVM", mute(w1))), steps(failed, "StartVM w1")},
		{"a stranger's VM is not started", with(changeFails, after("ApplyPlan", vmOf(w1, anotherUUID))), failed},
		{"a node that has left etcd stays held", with(removed(cp3), failing("ApplyPlan")), "Cordon cp3, Drain cp3, LeaveEtcd cp3, ApplyPlan -vm/cp3, STOP failed"},
		{"a node that is back from a restart is given back", with(upgraded(w1), failing("ApplyPlan")),
			"Cordon w1, Drain w1, Upgrade w1, ApplyPlan ~config/w1, STOP failed, Uncordon w1"},
		{"unless it has fallen ill since", with(upgraded(w1), after("ApplyPlan", notReady(w1))),
			"Cordon w1, Drain w1, Upgrade w1, ApplyPlan ~config/w1, STOP not_back w1 (w1 not ready)"},

		{"Ctrl-C in a drain gives the node back", with(resized(w1), after("Drain", ctrlC)), "Cordon w1, Drain w1, Uncordon w1"},
		{"Ctrl-C waits for no node that is down", with(resized(w1), after("ShutDown", ctrlC)), "Cordon w1, Drain w1, ShutDown w1"},
		{"Ctrl-C between steps undoes nothing", with(resized(w1, w2), after("FinishStep", ctrlC)), resizeOf("w1")},
	})
}
