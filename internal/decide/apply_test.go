package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// lastly ends every apply that has had work.
const lastly = "SyncManifests"

func resizeOf(node string) string {
	return steps("Cordon "+node, "Drain "+node, "ShutDown "+node, "ApplyPlan ~vm/"+node, "Uncordon "+node)
}

var housekeeping = showing("TakeLease", "RenewLease", "KeepModule", "BackUpState", "BackUpEtcd")

func TestApplyWithNothingToDo(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"takes no Lease", housekeeping, "KeepModule"},
		{"waits for a node that recovers", with(notReady(w1), in(20*time.Second, objectOf(w1, func(o *snapshot.KubeNode) { o.Ready = true }))), ""},
		{"stops at one that does not", notReady(w1), "STOP not_healthy (w1 not ready)"},
		{"does not wait for one that is left out", with(notReady(w1), only("cp")), ""},
	})
}

func TestApplyFromItsStart(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"a new cluster has its keys recorded first", with(newCluster, housekeeping), steps(
			"KeepModule", "ApplyPlan +secrets", "BackUpState before-apply", "ApplyPlan +vm/cp1 +config/cp1 +vm/w1 +config/w1 +bootstrap",
			"BackUpState after-apply", lastly, "Notify nodes healthy cp1 w1")},
		{"a change is made under the Lease and after backups", with(resized(w1), housekeeping), steps(
			"TakeLease", "KeepModule", "BackUpState before-apply", "BackUpEtcd", "Cordon w1", "Drain w1", "RenewLease", "ShutDown w1",
			"ApplyPlan ~vm/w1", "Uncordon w1", "BackUpState after-apply", lastly)},
		{"tokens go first", with(planned(snapshot.Create, snapshot.PartToken, "csi"), relabelled(cp1)), steps("ApplyPlan +token/csi", "ApplyPlan ~config/cp1", lastly)},
		{"a new image comes before the nodes, and the old one goes last",
			with(planned(snapshot.Delete, snapshot.PartImage, "old"), planned(snapshot.Create, snapshot.PartImage, "new"), retagged(w1)),
			steps("ApplyPlan +image/new", "ApplyPlan ~vm/w1", "ApplyPlan -image/old", lastly)},
		{"a Node whose removal was cut short goes", with(leftoverNode, strangersNode), steps("DeleteNode gone", lastly)},
		{"a plain state is written again", plainState, steps("ApplyPlan", lastly)},
		{"a new node's ID is taken while the question waits", with(added(w3), after(theQuestion, guest(123, "database"))), "STOP id_taken w3"},
		{"a template's ID is taken while the keys are made", with(templateWanted, planned(snapshot.Create, snapshot.PartTemplate, "pve1"),
			after("BackUpState", guest(templateID, "database"))), "STOP id_taken"},
		{"an ID is taken, and no keys are made", with(newCluster, after(theQuestion, guest(111, "database"))), "STOP id_taken cp1"},
	})
}

func TestApplyRevivesVMs(t *testing.T) {
	kubeletHealthy := func(is bool) edit { return talosOf(w1, func(t *snapshot.Talos) { t.KubeletHealthy = is }) }
	powerCut := with(never(cp2, cp3, w2), bootstrapUnrecorded, off(cp1, w1))
	verifyAll(t, runOf(Apply), []scenario{
		{"a stopped node starts before any other goes down", with(off(w2), resized(w1)), steps("ApplyPlan ~vm/w2", resizeOf("w1"), lastly)},
		{"a stopped node takes its change as it starts", with(off(w1), resized(w1)), steps("ApplyPlan ~vm/w1", lastly)},
		{"a node that is still starting does not skip the check", with(off(w1), patchedLive(w1), withCheck, kubeletHealthy(false), in(30*time.Second, kubeletHealthy(true))),
			steps("ApplyPlan ~vm/w1", "RunCheck w1", "ApplyPlan ~config/w1", lastly)},
		{"a silent worker turns out to have a config", with(never(cp2, cp3), off(cp1), mute(w1), patchedForReboot(w1), configsCreated(w1), in(time.Minute, back(w1))),
			"ApplyPlan ~vm/cp1, STOP needs_restart w1"},
		{"it cannot get a certificate", with(off(w1), after("ApplyPlan", mute(w1), hung(cp2, cp3))), "ApplyPlan ~vm/w1, STOP no_quorum"},
		{"it does not come up", with(off(w1), after("ApplyPlan", mute(w1))), "ApplyPlan ~vm/w1, STOP not_back w1 (w1 unreachable)"},
		{"once up, it wants a restart that was not shown", with(off(w1), patchedLive(w1), after("ApplyPlan", dryRunSays(w1, snapshot.TakesReboot))),
			"ApplyPlan ~vm/w1, STOP needs_restart w1"},
		{"once up, it refuses its config", with(off(w1), patchedLive(w1), after("ApplyPlan", dryRunSays(w1, snapshot.RefusesToRun))),
			"ApplyPlan ~vm/w1, STOP config_refused w1"},
		{"once up, it turns out to be blank", with(off(w1), after("ApplyPlan", answersAs(w1, snapshot.Maintenance))),
			steps("ApplyPlan ~vm/w1", "Cordon w1", "DeleteNode w1", "ApplyPlan -+config/w1", lastly)},
		{"the plan has grown meanwhile", with(off(w1), after("ApplyPlan", resized(w2))), "ApplyPlan ~vm/w1, STOP outside_approval"},
		{"the second plan fails", with(off(w1), after("ApplyPlan", noAnswerFrom(tofuPlan))), "ApplyPlan ~vm/w1, STOP plan_failed"},
		{"a power cut after the bootstrap brings no second one", powerCut, steps("ApplyPlan ~vm/cp1 ~vm/w1", "Import bootstrap", lastly)},
		{"after it, a control plane does not tell of its etcd", with(powerCut, etcdIs(snapshot.EtcdUnknown, cp1)),
			"ApplyPlan ~vm/cp1 ~vm/w1, STOP not_back cp1 (cp1 etcd unknown)"},
	})
}
