package decide

import (
	"testing"
	"time"
)

func TestVolumes(t *testing.T) {
	grown := with(diskGrown(w1), hasVolume(w1))
	verifyAll(t, runOf(Apply), []scenario{
		{"without one, a disk grows under a cordon", diskGrown(w1), steps("Cordon w1", "ApplyPlan ~vm/w1", "Uncordon w1", lastly)},
		{"one goes some time after the drain", with(grown, in(20*time.Second, noVolume(w1))), steps("Cordon w1", "Drain w1", "ApplyPlan ~vm/w1", "Uncordon w1", lastly)},
		{"one stays", grown, stoppedAfterDrain("w1", "volume_stays w1")},
		{"one comes just before the cordon", with(diskGrown(w1), after("Cordon", hasVolume(w1))), stoppedAfterDrain("w1", "volume_stays w1")},
		{"one comes after the wait for them", with(diskGrown(w1), relabelled(w1), after("ApplyPlan ~config", hasVolume(w1))),
			"Cordon w1, ApplyPlan ~config/w1, STOP volume_stays w1, Uncordon w1"},
		{"the host does not tell", with(grown, after("Drain", noVolume(w1), silentHost("pve1"))), stoppedAfterDrain("w1", "proxmox_unreachable w1")},
		{"a stopped VM is started and given one while the question waits", with(off(w1), diskGrown(w1), after(theQuestion, back(w1), hasVolume(w1))), "STOP volume_stays w1"},
		{"a silent Proxmox does not mean that it has gone", with(grown, after("Drain", noAnswerFrom(proxmoxAPI), in(20*time.Second, noVolume(w1), answerFrom(proxmoxAPI)))),
			steps("Cordon w1", "Drain w1", "ApplyPlan ~vm/w1", "Uncordon w1", lastly)},
		{"a resize leaves one attached", with(resized(w2), hasVolume(w2)), steps(resizeOf("w2"), lastly)},
	})
}

func TestWhoIsDrained(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"not a node whose kubelet is gone", with(hung(w1), removed(w1)), steps("Cordon w1", "ApplyPlan -vm/w1", "DeleteNode w1", lastly)},
		{"not a node that Kubernetes lacks", with(unregistered(w1), resized(w1)), steps("ShutDown w1", "ApplyPlan ~vm/w1", lastly)},
		{"a node is, though Kubernetes misses a question", with(resized(w1), withCheck, after("RunCheck", noAnswerFrom(kubernetesAPI), in(10*time.Second, answerFrom(kubernetesAPI)))),
			steps("RunCheck w1", resizeOf("w1"), lastly)},
		{"not a node that only has to be given back", heldByEarlierRun(w1), steps("Uncordon w1", lastly)},
		{"not a node that is protected during the check", with(removed(w1), withCheck, after("RunCheck", isProtected(w1))), "RunCheck w1, STOP vm_protected w1"},
	})
}
