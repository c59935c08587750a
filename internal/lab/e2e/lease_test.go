//go:build linux

package e2e

import (
	"os"
	"os/user"
	"strings"
	"testing"
)

func (s *site) hasLease() bool {
	s.t.Helper()
	return s.admin("-n", "kube-system", "get", "lease", "talosgen", "--ignore-not-found", "-o", "name") != ""
}

func (s *site) expectLease(when string, want bool) {
	s.t.Helper()
	s.equal("there is a Lease "+when, want, s.hasLease())
}

// TestLongOneOperatorAtATime is about the Lease. Its name is in every path that a run prints, and so lacks that word.
func TestLongOneOperatorAtATime(t *testing.T) {
	s := stageSite(t, 1, 1).build()
	reboot := []string{"reboot", "--auto-approve", "worker-01"}

	s.play("the only control plane is resized", func(s *scene) {
		s.expectLease("after the first build", false)
		s.set("cp", "cores = 4")
		run := s.paused("apply", "--auto-approve", "--allow-downtime")
		s.expectLease("during the run", true)
		run.goOn().ends(0)
		s.expect("cp-01 down", "cp-01 up")
		s.equal("the cores", "4", s.guest(801).Config["cores"])
		s.expectInService("cp-01")
		s.expectLease("after the run", false)
	})
	s.play("a second checkout is refused", func(s *scene) {
		other := s.colleague()
		run := s.paused(reboot...)
		other.begin("reboot", "--auto-approve", "--allow-downtime", "cp-01").
			ends(1, "is changing", must(user.Current()).Username, must(os.Hostname()), s.path("tofu"))
		s.expect()
		s.expectLease("after the refusal", true)
		other.expectEmptyPlan() // which changes nothing, and so needs none
		run.goOn().ends(0)
		s.expect("worker-01 down", "worker-01 up")
		s.expectLease("after the run", false)
	})
	s.play("a run that stops gives it up", func(s *scene) {
		s.edit(pausingCheck, `check = ["false"]`)
		s.begin(reboot...).ends(1)
		s.expectLease("after the run", false)
		s.undo()
	})
	s.play("a killed run is resumed at once in its folder", func(s *scene) {
		run := s.paused(reboot...)
		run.kill()
		run.goOn()
		s.expectLease("after the kill", true)
		if resumed := s.talosgen(0, reboot...); strings.Contains(resumed.String(), "Lease") {
			s.t.Errorf("its own Lease held it up:\n%s", resumed)
		}
		s.expect("worker-01 down", "worker-01 up")
		s.expectLease("after the run", false)
	})
	s.play("another folder takes over from a killed run", func(s *scene) {
		other := s.colleague()
		s.paused(reboot...).kill()
		s.expectLease("after the kill", true)
		other.begin(reboot...).ends(0, "Waiting")
		s.expect("worker-01 down", "worker-01 up")
		s.expectLease("after the run", false)
	})
	s.play("the state changes before the answer", func(s *scene) {
		other := s.colleague()
		memory := s.guest(811).Config["memory"]
		s.raiseMemory()
		run := s.asking("apply")
		s.expectLease("before the answer", false)
		other.set("cp", `tags = ["theirs"]`)
		other.apply()
		run.answer("yes").ends(1, "state has changed")
		s.expect()
		s.equal("the memory", memory, s.guest(811).Config["memory"])
		contains(s.t, s.guest(801).Config["tags"], "theirs")
		s.expectLease("after the run", false)
		s.undo()
	})
}
