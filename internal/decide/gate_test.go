package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestGate(t *testing.T) {
	stranger := func(w *world) { w.members = append(w.members, snapshot.Member{ID: 9, Hostname: "cp9"}) }
	verifyAll(t, runOf(Apply), []scenario{
		{"a control plane is down", with(resized(w1), hung(cp2)), "STOP rest_unhealthy (cp2 unreachable)"},
		{"a worker is down", with(resized(cp1), hung(w2)), "STOP rest_unhealthy (w2 unreachable)"},
		{"a worker goes silent before Kubernetes knows", with(resized(cp1), after(theQuestion, mute(w2))), "STOP rest_unhealthy (w2 unreachable)"},
		{"it is back in time", with(resized(cp1), hung(w2), in(20*time.Second, back(w2))), steps(resizeOf("cp1"), lastly)},
		{"a live change waits too", with(relabelled(w1), hung(w2)), "STOP rest_unhealthy (w2 unreachable)"},
		{"a worker that is down is no reason not to add one", with(added(w3), hung(w2), only("w3")), steps("ApplyPlan +vm/w3 +config/w3", lastly)},
		{"a control plane that is down is", with(added(w3), hung(cp2)), "STOP rest_unhealthy (cp2 unreachable)"},
		{"a blank VM that --only leaves out is not", with(blankVM(w3), relabelled(w1), only("w1")), steps("ApplyPlan ~config/w1")},
		{"a node goes down during the check", with(withCheck, patchedLive(cp1), after("RunCheck", hung(cp2))), "RunCheck cp1, STOP rest_unhealthy (cp2 unreachable)"},
		{"etcd has a member that is no node", with(resized(w1), stranger), "STOP stranger_in_etcd"},
		{"a config may bring the API server back", with(patchedLive(cp1), noAnswerFrom(kubernetesAPI), after("ApplyPlan", answerFrom(kubernetesAPI))),
			steps("ApplyPlan ~config/cp1", lastly)},
		{"a restart cannot", with(resized(cp1), never(w1, w2), noAnswerFrom(kubernetesAPI)), "STOP rest_unhealthy (cp2 Kubernetes unreachable; cp3 Kubernetes unreachable)"},
		{"a dead control plane waits for the others' etcd", with(hung(cp3), removed(cp3), after(theQuestion, hung(cp2))), "STOP rest_unhealthy (cp2 unreachable)"},
		{"a worker gets an endpoint that answers", newEndpoint(w1), steps("ApplyPlan ~config/w1", lastly)},
		{"and none that is silent", with(newEndpoint(cp1), newEndpoint(w1), noAnswerFrom(apiEndpoint)), "ApplyPlan ~config/cp1, STOP endpoint_silent"},
	})
}

func TestTheUsersCheck(t *testing.T) {
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"runs before each step", with(withCheck, only("worker")), steps("RunCheck w1", rebootOf("w1"), "RunCheck w2", rebootOf("w2"))},
		{"fails", with(withCheck, only("w1"), failing("RunCheck")), "RunCheck w1, STOP failed"},
		{"is skipped for a step that has begun", with(withCheck, only("w1"), heldByEarlierRun(w1)), rebootOf("w1")},
		{"is skipped for a node that is down", with(withCheck, only("w1"), notReady(w1)), rebootOf("w1")},
	})
}

func TestEtcdIsBackedUp(t *testing.T) {
	backups := with(showing("BackUpEtcd"), hiding("Cordon", "Drain", "ShutDown", "Uncordon", lastly))
	verifyAll(t, runOf(Apply), []scenario{
		{"once before the first restart", with(backups, resized(w1, w2)), "BackUpEtcd, ApplyPlan ~vm/w1, ApplyPlan ~vm/w2"},
		{"before a new control plane", with(backups, added(cp4)), "BackUpEtcd, ApplyPlan +vm/cp4 +config/cp4"},
		{"not for a new worker", with(backups, added(w3)), "ApplyPlan +vm/w3 +config/w3"},
		{"not for a tag", with(backups, retagged(w1)), "ApplyPlan ~vm/w1"},
	})
}

func TestOneFailedHealthCheckSkipsNothing(t *testing.T) {
	kubelet := func(healthy bool) edit { return talosOf(w1, func(t *snapshot.Talos) { t.KubeletHealthy = healthy }) }
	given := with(patchedForReboot(w1), withCheck, failing("RunCheck"), kubelet(false))
	verifyAll(t, runOf(Apply), []scenario{
		{"the next one passes", with(given, in(10*time.Second, kubelet(true))), "RunCheck w1, STOP failed"},
		{"the node stays down", with(given, after("Reboot", kubelet(true))), steps("Cordon w1, Drain w1, ApplyPlan ~config/w1, Reboot w1, Uncordon w1", lastly)},
	})
}

func TestAnAPIServerThatDoesNotServe(t *testing.T) {
	answers := func(name NodeName, r snapshot.Readiness) edit {
		return talosOf(name, func(t *snapshot.Talos) { t.APIServer = r })
	}
	const stopped = "STOP rest_unhealthy (cp2 API server not ready)"
	verifyAll(t, runOf(Apply), []scenario{
		{"it is not ready", with(patchedLive(cp1), answers(cp2, snapshot.IsNotReady)), stopped},
		{"its port is closed, and another's is open", with(patchedLive(cp1), answers(cp2, snapshot.Refused), answers(cp3, snapshot.IsReady)), stopped},
		{"a firewall closes all", with(patchedLive(cp1), answers(cp2, snapshot.Refused)), steps("ApplyPlan ~config/cp1", lastly)},
	})
}
