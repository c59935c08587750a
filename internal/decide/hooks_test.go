package decide

import "testing"

func TestBeforeAndAfterNode(t *testing.T) {
	hooks := func(w *world) { w.spec.HasBeforeNode, w.spec.HasAfterNode = true, true }
	const before, rebooted, after = "RunHook before_node w1", "Cordon w1, Drain w1, Reboot w1, Readmit w1", "RunHook after_node w1"
	first := with(hooks, only("w1"))
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"around a step", first, steps(before, rebooted, after, "Uncordon w1")},
		{"a step that has begun has had the first", with(first, heldByEarlierRun(w1)), steps(rebooted, after, "Uncordon w1")},
		{"the second fails, and the mark stays for the next run", with(first, failing("RunHook after")), steps(before, rebooted, after, "STOP failed")},
		{"a node that is given back gets the second", with(first, failing("Drain")), steps(before, "Cordon w1, Drain w1, STOP failed, Uncordon w1", after)},
		{"so does one whose first has failed", with(first, failing("RunHook before")), steps(before, "STOP failed", after)},
	})
	verifyAll(t, runOf(Apply), []scenario{
		{"not for a live change", with(hooks, patchedLive(w1)), steps("ApplyPlan ~config/w1", lastly)},
		{"around a removal", with(hooks, removed(w1), hiding("Cordon", "Drain", "DeleteNode", lastly)), steps(before, "ApplyPlan -vm/w1", after)},
	})
}
