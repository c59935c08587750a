package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestAsFewRestartsAsPossible(t *testing.T) {
	const sent, changed = "ApplyPlan ~config/w1", "ApplyPlan ~vm/w1"
	both := with(upgraded(w1), patchedForReboot(w1))
	verifyAll(t, runOf(Apply), []scenario{
		{"hardware", resized(w1), whileDrained("ShutDown w1", changed)},
		{"a config", patchedForReboot(w1), whileDrained(sent, "Reboot w1")},
		{"hardware and a config share one", with(resized(w1), patchedForReboot(w1)), whileDrained(sent, "ShutDown w1", changed)},
		{"Talos", upgraded(w1), whileDrained("Upgrade w1", sent)},
		{"Talos and a config share one", both, whileDrained(sent, "Upgrade w1")},
		{"Talos and hardware cannot", with(upgraded(w1), resized(w1)), whileDrained("Upgrade w1", sent, "ShutDown w1", changed)},
		{"only the new Talos takes the config", with(both, dryRunSays(w1, snapshot.RefusesToRun), after("Upgrade", dryRunSays(w1, snapshot.TakesReboot))),
			whileDrained("Upgrade w1", sent, "Reboot w1")},
		{"a staged config is withdrawn before the upgrade's reboot", with(upgraded(w1), configOf(w1, hasStaged)), whileDrained(sent, "Upgrade w1")},
		{"a first config reboots by itself", with(patchedForReboot(w1), adopted(w1)), whileDrained("ApplyPlan +config/w1")},
		{"so it waits for the others", with(patchedForReboot(w1), adopted(w1), after("Drain", off(w2))), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"a first config does not stand for a reboot that etcd needs", with(adopted(cp3), etcdIs(snapshot.EtcdLeft, cp3), func(w *world) { w.dropMember(cp3) }),
			steps("Cordon cp3", "Drain cp3", "ApplyPlan +config/cp3", "Reboot cp3", "Uncordon cp3", lastly)},
		{"one of two control planes is upgraded by force", with(never(cp3), upgraded(cp1), downtimeAllowed, hiding("Cordon", "Drain", "Uncordon")),
			steps("Upgrade cp1 by force", "ApplyPlan ~config/cp1", lastly)},
		{"one of three is not", with(upgraded(cp1), downtimeAllowed, hiding("Cordon", "Drain", "Uncordon")), steps("Upgrade cp1", "ApplyPlan ~config/cp1", lastly)},
	})
}

func TestARestartGoesWrong(t *testing.T) {
	const drained = "Cordon w1, Drain w1, "
	rollsBack := after("Upgrade", talosOf(w1, func(t *snapshot.Talos) { t.Version = testTalos }))
	verifyAll(t, runOf(Apply), []scenario{
		{"the old image boots", with(upgraded(w1), upgraded(w2), rollsBack), drained + "Upgrade w1, STOP old_image w1"},
		{"the config cannot be read after the upgrade", with(upgraded(w1), retainted(w1), after("Upgrade", configUnreadable(w1))),
			drained + "SwapTaints w1, Upgrade w1, STOP config_unreadable w1, Uncordon w1"},
		{"the new Talos refuses it too", with(upgraded(w1), patchedLive(w1), dryRunSays(w1, snapshot.RefusesToRun)), drained + "Upgrade w1, STOP config_refused w1, Uncordon w1"},
		{"the node stays on its boot", with(upgraded(w1), ignored("Upgrade")), drained + "Upgrade w1, STOP not_back w1 (w1 going down)"},
		{"the node does not come back", with(resized(w1, w2), after("ApplyPlan", mute(w1))), drained + "ShutDown w1, ApplyPlan ~vm/w1, STOP not_back w1 (w1 unreachable)"},
		{"the VM does not power off", with(resized(w1), ignored("ShutDown")), drained + "ShutDown w1, STOP still_running w1"},
		{"Proxmox does not tell", with(resized(w1), after("ShutDown", noAnswerFrom(proxmoxAPI))), drained + "ShutDown w1, STOP still_running w1, Notify may be off w1"},
		{"its host does not tell", with(resized(w1), after("ShutDown", silentHost("pve1"))), drained + "ShutDown w1, STOP still_running w1, Notify may be off w1"},
	})
}
