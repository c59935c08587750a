//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// holdDrain puts a pod on a node whose finalizer keeps a drain from ending, until the result is called.
func (s *site) holdDrain(node string) (release func()) {
	s.t.Helper()
	s.runPod("slow", node)
	pod := strings.TrimSpace(s.admin("get", "pods", "--selector=app=slow", "-o", "name"))
	s.admin("patch", pod, "--type=merge", "-p", `{"metadata":{"finalizers":["example.net/slow"]}}`)
	return func() {
		s.admin("delete", "deployment", "slow")
		s.admin("patch", pod, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	}
}

// untilDraining waits until the pod of holdDrain has been evicted.
func (b *background) untilDraining() {
	b.site.t.Helper()
	b.until("the drain", func() bool {
		return b.site.admin("get", "pods", "--selector=app=slow", "-o", "jsonpath={.items[*].metadata.deletionTimestamp}") != ""
	})
}

// TestLongNoNodeGoesDownBesideAnother has a node fail after the run has found the cluster healthy.
func TestLongNoNodeGoesDownBesideAnother(t *testing.T) {
	s := stageSite(t, 3, 2).build()
	stopsFor := func(s *scene, run *background, failed, spared string) {
		s.t.Helper()
		run.ends(1, failed)
		s.expect(failed + " down")
		s.equal("the losses of quorum", s.quorumLosses, s.lab.QuorumLosses())
		s.expectInService(spared)
		s.undo()
	}

	s.play("a control plane fails during the check", func(s *scene) {
		s.impatient()
		s.set("cp", `node "cp-01" { memory = "6GiB" }`)
		run := s.paused("apply", "--auto-approve")
		s.check(s.lab.StopGuest(802))
		stopsFor(s, run.goOn(), "cp-02", "cp-01")
	})
	s.play("a control plane fails during the drain", func(s *scene) {
		s.impatient()
		release := s.holdDrain("cp-03")
		run := s.begin("reboot", "--auto-approve", "cp-03")
		run.untilDraining()
		s.check(s.lab.StopGuest(802))
		release()
		stopsFor(s, run, "cp-02", "cp-03")
	})
	s.play("a worker fails during the check", func(s *scene) {
		s.impatient()
		run := s.paused("reboot", "--auto-approve", "worker-01")
		s.check(s.lab.StopGuest(812))
		stopsFor(s, run.goOn(), "worker-02", "worker-01")
	})
	s.play("a control plane fails before another is replaced", func(s *scene) {
		s.impatient()
		run := s.paused("apply", "--auto-approve", "--replace=cp-03", "--allow-destroy=cp-03")
		s.check(s.lab.StopGuest(802))
		stopsFor(s, run.goOn(), "cp-02", "cp-03")
		s.equal("etcd's members", controlPlanes, s.lab.EtcdMembers())
	})
	s.play("a control plane that comes back is waited for", func(s *scene) {
		run := s.paused("reboot", "--auto-approve", "cp-01")
		s.check(s.lab.StopGuest(802))
		run.goOn()
		time.Sleep(3 * time.Second) // for a run that does not wait to take cp-01 down
		s.byHand(http.MethodPost, 802, "status/start")
		run.ends(0)
		s.equal("the restarts", times(1, "cp-01", "cp-02"), s.judge(1)["down"])
		s.expectInService("cp-01")
	})
	s.play("a held worker counts as down", func(s *scene) {
		release := s.holdDrain("worker-01")
		run := s.begin("reboot", "--auto-approve", "worker-01")
		run.untilDraining()
		run.kill()
		release()
		s.impatient()
		s.begin("reboot", "--auto-approve", "worker-02").ends(1, "worker-01", "cordoned")
		s.expect()
		s.expectInService("worker-02")
		s.undo()
		s.apply()
		s.expectInService("worker-01")
	})
	s.play("the lab's members tell of their own etcd", func(s *scene) {
		const noLeader = "etcdserver: no leader"
		if status := s.talosctl(101, "etcd", "status"); strings.Contains(status, noLeader) || strings.Contains(status, " 0000000000000000 ") {
			s.t.Errorf("there is no leader:\n%s", status)
		}
		s.check(s.lab.StopGuest(802))
		s.check(s.lab.StopGuest(803))
		contains(s.t, s.talosctl(101, "etcd", "status"), noLeader, " 0000000000000000 ")
	})
}
