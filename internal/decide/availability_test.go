package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestQuorumAtARestart(t *testing.T) {
	learner := func(w *world) { w.members = append(w.members, snapshot.Member{ID: 9, Hostname: "cp9", Learner: true}) }
	stranger := func(w *world) { w.members = append(w.members, snapshot.Member{ID: 9, Hostname: "cp9"}) }
	leaving := talosOf(cp2, func(t *snapshot.Talos) { t.Leaving = true })
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"two others serve", only("cp1"), rebootOf("cp1")},
		{"another stops during the drain", with(only("cp1"), after("Drain", off(cp2))), stoppedAfterDrain("cp1", "rest_unhealthy (cp2 unreachable)")},
		{"another stops and is back in time", with(only("cp1"), after("Drain", off(cp2), in(45*time.Second, back(cp2)))), rebootOf("cp1")},
		{"another is about to go down", with(only("cp1"), after("Drain", leaving)), stoppedAfterDrain("cp1", "rest_unhealthy (cp2 going down)")},
		{"another fails a question", with(only("cp1"), after("Drain", answersInPart(cp2))), stoppedAfterDrain("cp1", "rest_unhealthy (cp2 answers in part)")},
		{"the node fails a question and may still vote", with(built(cp4, cp5), only("cp1"), after("Drain", answersInPart(cp1), off(cp2))),
			stoppedAfterDrain("cp1", "rest_unhealthy (cp2 unreachable)")},
		{"the node misses an answer while another is down", with(only("cp1"), after("Drain", mute(cp1), off(cp2))),
			stoppedAfterDrain("cp1", "cannot_take_order cp1 (cp1 unreachable)")},
		{"none answers for a moment", with(only("cp1"), after("Drain", mute(cp1, cp2, cp3), in(10*time.Second, back(cp1, cp2, cp3)))), rebootOf("cp1")},
		{"one of five is down already", with(built(cp4, cp5), only("cp1"), after("Drain", off(cp2))), stoppedAfterDrain("cp1", "rest_unhealthy (cp2 unreachable)")},
		{"downtime does not excuse a second failure", with(only("cp1"), downtimeAllowed, after("Drain", off(cp2))),
			stoppedAfterDrain("cp1", "rest_unhealthy (cp2 unreachable)")},
		{"a learner has no vote to miss", with(only("cp1"), after("Drain", learner)), rebootOf("cp1")},
		{"a member without a VM counts as down", with(only("cp1"), after("Drain", stranger)), stoppedAfterDrain("cp1", "rest_unhealthy (cp9 has no VM)")},
		{"etcd has shrunk to two", with(only("cp1"), after("Drain", never(cp3))), stoppedAfterDrain("cp1", "would_lose_quorum cp1 unless --allow-downtime")},
		{"one of two, with downtime allowed", with(never(cp3), only("cp1"), downtimeAllowed), rebootOf("cp1")},
		{"the only one, with downtime allowed", with(never(cp2, cp3), only("cp1"), downtimeAllowed), rebootOf("cp1")},
		{"a node whose etcd is down costs no vote", with(built(cp4, cp5), etcdIs(snapshot.EtcdStarting, cp1), only("cp1"),
			after("Drain", off(cp2)), after("Reboot", func(w *world) { w.joinEtcd(cp1) })), rebootOf("cp1")},
		{"nobody can tell who serves", with(only("cp1"), after("Drain", answersInPart(cp1), mute(cp2, cp3))),
			stoppedAfterDrain("cp1", "would_lose_quorum cp1 (cp1 answers in part; cp2 unreachable; cp3 unreachable) unless --allow-downtime")},
	})
}

func TestQuorumAtAChangeOfMembers(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"a second joins the only one", with(never(cp2, cp3), added(cp2)), "ApplyPlan +vm/cp2 +config/cp2, SyncManifests"},
		{"one joins after etcd has lost its majority", with(replacing(cp3), hiding("Cordon", "Drain"), after("DeleteNode", off(cp2))),
			"LeaveEtcd cp3, ApplyPlan -+vm/cp3, DeleteNode cp3, STOP would_lose_quorum cp3 (cp1 etcd unhealthy; cp2 unreachable; cp3 in maintenance)"},
		{"one of two leaves", with(never(cp3), removed(cp2)), "Cordon cp2, Drain cp2, LeaveEtcd cp2, ApplyPlan -vm/cp2, DeleteNode cp2, SyncManifests"},
		{"one leaves while another is down", with(removed(cp3), after("Drain", off(cp2))), stoppedAfterDrain("cp3", "rest_unhealthy (cp2 unreachable)")},
		{"a silent one leaves while another is down", with(removed(cp3), mute(cp3), after("Drain", off(cp2)), downtimeAllowed),
			stoppedAfterDrain("cp3", "rest_unhealthy (cp2 unreachable)")},
		{"a sick one leaves while another fails a question, even with downtime allowed",
			with(removed(cp3), etcdIs(snapshot.EtcdStarting, cp3), downtimeAllowed, after("Drain", answersInPart(cp2))),
			stoppedAfterDrain("cp3", "would_lose_quorum cp3 (cp2 answers in part)")},
	})
}

func TestWorkerBudget(t *testing.T) {
	lost := objectOf(w2, func(o *snapshot.KubeNode) { o.Lost = true })
	ownNetworkPlugin := talosOf(w2, func(t *snapshot.Talos) { t.Config.HasCNI = false })
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"one at a time", only("worker"), steps(rebootOf("w1"), rebootOf("w2"))},
		{"two at a time", with(built(w3), only("worker"), workerBudget(2)), steps(rebootOf("w1 w2"), rebootOf("w3"))},
		{"all at once", with(built(w3), only("worker"), workerBudget(3)), rebootOf("w1 w2 w3")},
		{"another stops during the drain", with(only("w1"), after("Drain", off(w2))), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"another stops, and the budget has room", with(only("w1"), workerBudget(2), after("Drain", off(w2))), rebootOf("w1")},
		{"another stops, and is back in time", with(only("w1"), after("Drain", off(w2), in(20*time.Second, back(w2)))), rebootOf("w1")},
		{"another is not Ready", with(only("w1"), after("Drain", notReady(w2))), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 not ready)")},
		{"another waits for the user's network plugin", with(only("w1"), ownNetworkPlugin, notReady(w2)), rebootOf("w1")},
		{"another's kubelet is lost", with(only("w1"), after("Drain", lost)), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 has not reported)")},
		{"an adopted one is off, and has no Node", with(only("w1"), adopted(w2), after("Drain", off(w2), unregistered(w2))),
			stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"another has lost its Node", with(only("w1"), after("Drain", unregistered(w2))), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 not in Kubernetes)")},
		{"Kubernetes cannot tell of the others", with(only("w1"), after("Drain", noAnswerFrom(kubernetesAPI))),
			stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 Kubernetes unreachable)")},
		{"a worker that is down already costs nothing", with(only("w1"), notReady(w1), off(w2)), rebootOf("w1")},
		{"a worker with an old kubelet still serves", with(only("w1"), objectOf(w1, func(o *snapshot.KubeNode) { o.Kubelet = "v1.33.0" }), off(w2)),
			stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"a worker that fails a question may still serve", with(only("w1"), after("Drain", answersInPart(w1), off(w2))),
			stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
	})
	verifyAll(t, runOf(Apply), []scenario{
		{"a silent worker whose Node reports is not mended first", with(replacing(w1), mute(w1), off(w2), only("w1")), "STOP rest_unhealthy (w2 unreachable)"},
		{"it counts for the budget", with(replacing(w1), mute(w1), after("Drain", off(w2))), stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"so does one that fails to tell its boot", with(replacing(w1), after("Drain", off(w2), answersInPart(w1), talosOf(w1, func(t *snapshot.Talos) { t.BootID = "" }))),
			stoppedAfterDrain("w1", "too_many_workers_down w1 (w2 unreachable)")},
		{"no drain for a disk beside a held worker", with(diskGrown(w2), heldByEarlierRun(w1), only("w2")), "STOP others_held w1"},
	})
}

func TestHeldNodes(t *testing.T) {
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"a held worker uses up the budget", with(heldByEarlierRun(w1), only("w2")), "STOP others_held w1"},
		{"a held worker leaves room for one more", with(built(w3), heldByEarlierRun(w1), only("w2", "w3"), workerBudget(2)), steps(rebootOf("w2"), rebootOf("w3"))},
		{"a worker is held during the drain", with(only("w2"), after("Drain", heldByEarlierRun(w1))), stoppedAfterDrain("w2", "others_held w1")},
		{"two held workers do not block each other", with(heldByEarlierRun(w1, w2), only("worker")), steps(rebootOf("w1"), rebootOf("w2"))},
		{"a held control plane blocks another", with(heldByEarlierRun(cp1), only("cp2")), "STOP others_held cp1"},
		{"a control plane is held during the drain", with(only("cp2"), after("Drain", heldByEarlierRun(cp1))), stoppedAfterDrain("cp2", "others_held cp1")},
		{"a held worker blocks no control plane", with(heldByEarlierRun(w1), only("cp2")), rebootOf("cp2")},
		{"a held control plane blocks no worker", with(heldByEarlierRun(cp1), only("w1")), rebootOf("w1")},
	})
}
