package decide

import (
	"maps"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// whileDrained is the whole apply of one step of w1.
func whileDrained(actions ...string) string {
	return steps("Cordon w1", "Drain w1", steps(actions...), "Uncordon w1", lastly)
}

func TestLiveChanges(t *testing.T) {
	const sent = "ApplyPlan ~config/w1"
	verifyAll(t, runOf(Apply), []scenario{
		{"a label", relabelled(w1), steps(sent, lastly)},
		{"taints are swapped before the config forgets the old ones", retainted(w1), steps("SwapTaints w1", sent, lastly)},
		{"a staged config is withdrawn", stagedAndUndone(cp1), steps("ApplyPlan -+config/cp1", lastly)},
		{"a kubelet registers again", unregistered(w1), steps("RestartKubelet w1", lastly)},
		{"a node that stops beating ends the rollout", with(patchedLive(w1), patchedLive(w2), after(sent, func(w *world) { w.machines[w1].noHeartbeat = true })),
			steps(sent, "STOP not_back w1 (w1 no heartbeat)")},
		{"so does one that dies a moment later", with(patchedLive(w1), patchedLive(w2), after(sent, in(2*time.Second, mute(w1)))),
			steps(sent, "STOP not_back w1 (w1 unreachable)")},
		{"so does one that is no longer Ready", with(relabelled(w1), after(sent, notReady(w1))), steps(sent, "STOP not_back w1 (w1 not ready)")},
		{"one that was not Ready may need the manifests", with(relabelled(w1), notReady(w1), after(lastly, objectOf(w1, func(o *snapshot.KubeNode) { o.Ready = true }))),
			steps(sent, lastly)},
		{"a new Kubernetes cannot be undone", with(newKubelet(w1), after(sent, mute(w1))), steps(sent, "STOP not_back w1 (w1 unreachable) for good")},
	})
}

func TestAStaticPodIsAwaited(t *testing.T) {
	const sent = "ApplyPlan ~config/cp1"
	restartsAs := func(ready bool) edit {
		return after(sent, in(30*time.Second, objectOf(cp1, func(o *snapshot.KubeNode) {
			o.Pods = maps.Clone(o.Pods)
			o.Pods[snapshot.APIServer] = snapshot.StaticPod{UID: "new", Ready: ready}
		})))
	}
	flags := with(reconfigured(cp1, "cluster.apiServer.extraArgs.v"), relabelled(w1))
	verifyAll(t, runOf(Apply), []scenario{
		{"it restarts", with(flags, restartsAs(true)), steps(sent, "ApplyPlan ~config/w1", lastly)},
		{"it restarts and fails", with(flags, restartsAs(false)), steps(sent, "STOP not_back cp1 (cp1 pod not ready)")},
		{"it has no need to restart", flags, steps(sent, "ApplyPlan ~config/w1", lastly)},
	})
}

func TestAJobIsDerivedAgainAtItsStep(t *testing.T) {
	later := func(edits ...edit) edit { return after(theQuestion, edits...) }
	verifyAll(t, runOf(Apply), []scenario{
		{"it needs less", with(patchedForReboot(w1), later(dryRunSays(w1, snapshot.TakesLive))), steps("ApplyPlan ~config/w1", lastly)},
		{"it needs a restart", with(patchedLive(w1), later(dryRunSays(w1, snapshot.TakesReboot))), "STOP needs_restart w1"},
		{"it would blank a disk", with(patchedLive(w1), later(configOf(w1, func(c *snapshot.ConfigChange) { c.Reformats = []string{"data"} }))), "STOP needs_more w1"},
		{"the node has been reset", with(patchedLive(w1), later(answersAs(w1, snapshot.Maintenance))), "STOP lost_its_config w1"},
		{"the node refuses its config", with(patchedLive(w1), later(dryRunSays(w1, snapshot.RefusesToRun))), "STOP config_refused w1"},
		{"its config cannot be read", with(patchedLive(w1), later(configUnreadable(w1))), "STOP config_unreadable w1"},
	})
}

func TestAMoveOfDisksIsRepeated(t *testing.T) {
	const down, apply = "Cordon w1, Drain w1, ShutDown w1", "ApplyPlan ~vm/w1"
	moved := vmUpdated(w1, diskAttr("scsi0", "datastore_id", "a", "b"))
	verifyAll(t, runOf(Apply), []scenario{
		{"the second plan does the rest", with(moved, failing(apply), after(apply, func(w *world) { w.mishaps = nil })), steps(down, apply, apply, "Uncordon w1", lastly)},
		{"but not for ever", with(moved, failing(apply)), steps(down, apply, apply, apply, "STOP failed", "StartVM w1", "Uncordon w1")},
	})
}
