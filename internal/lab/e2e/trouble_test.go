//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
	"github.com/talosgen/talosgen/internal/lab/node"
)

var firstApplies = flag.Int("first.applies", 1, "how many clusters TestLongAFirstApplyNeedsNoDiscovery builds")

// A worker answers only once etcd runs, and must not keep the bootstrap from its turn meanwhile.
func TestLongAFirstApplyNeedsNoDiscovery(t *testing.T) {
	for i := range *firstApplies {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			s := newSite(t)
			s.apply(fmt.Sprint("--parallelism=", 1+i%2))
			s.equal("the Nodes", 7, len(s.kubernetesNodes()))
		})
	}
}

func (s *site) troubled(name string, trouble node.Trouble) (mend func()) {
	s.lab.Nodes().SetTrouble(name, trouble)
	return func() { s.lab.Nodes().SetTrouble(name, node.NoTrouble) }
}

func TestLongANodeSaysWhyItIsNotUp(t *testing.T) {
	s := stageSite(t, 1, 1).build()
	for trouble, words := range map[node.Trouble]string{node.NoDNS: "It cannot look up names", node.NoNTP: "It gets no time"} {
		s.play(words, func(s *scene) {
			s.impatient()
			reboot := s.lab.Inject(lab.Fault{Call: "^talos Reboot", Stall: true})
			run := s.begin("reboot", "--auto-approve", "worker-01")
			run.until("the reboot", func() bool { return isClosed(reboot.Reached()) })
			mend := s.troubled("worker-01", trouble)
			reboot.Release()
			run.ends(1, words)
			mend()
			s.undo()
			s.apply()
		})
	}
	s.play("no image", func(s *scene) {
		s.lab.Nodes().SetMissingImage("kubelet")
		s.impatient()
		s.edit("1 # workers", "2 # workers")
		contains(s.t, s.talosgen(1, "apply", "--auto-approve", "--timeout=8s").stderr, "It cannot pull the image of kubelet")
		s.lab.Nodes().SetMissingImage("")
		s.edit(`"8s"`, `"2m"`)
		s.apply()
	})
	s.play("a wiped disk", func(s *scene) {
		s.talosctl(112, "reset", "--graceful=false", "--wait=false")
		s.eventually(func() bool { return !s.guest(812).Running })
		s.impatient()
		contains(s.t, s.talosgen(1, "apply", "--auto-approve", "--timeout=8s").stderr, "talosctl reset", "--replace")
		s.undo()
		s.apply("--replace=worker-02", "--allow-destroy=worker-02")
	})
	s.play("a slow answer is no lost quorum", func(s *scene) {
		defer s.lab.Inject(lab.Fault{Call: "^talos EtcdMemberList", Stall: true}).Release()
		contains(s.t, s.talosgen(0, "status").stdout, "etcd: not known", "does not answer in time")
	})
	s.play("one failed health check waives no flag", func(s *scene) {
		defer s.troubled("cp-01", node.FailingKubeletCheck)()
		s.set("cp", needsReboot)
		s.refused("--allow-downtime")
		s.undo()
	})
	s.play("a worker that has recovered since the plan gets its check", func(s *scene) {
		mend := s.troubled("worker-01", node.FailingKubeletCheck)
		s.edit(pausingCheck, `check = ["false"]`)
		s.set("worker", needsReboot)
		run := s.asking("apply", "--only=worker-01")
		mend()
		run.answer("yes").ends(1, "exit status 1")
		s.expectNone("down")
		s.undo()
	})
}

// impatientProvider spares a test the ten minutes for which the provider tries a node.
const impatientProvider = `
resource "talos_machine_configuration_apply" "initial" { timeouts = { create = "15s" } }
resource "talos_machine_configuration_apply" "current" { timeouts = { create = "15s" } }
`

func TestLongAFirstApplySaysWhyItFails(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(s *site)
		words   string
	}{
		"no cloud controller": {func(s *site) {
			s.set("cp", `patches = [{ cluster = { externalCloudProvider = { enabled = true } } }]`)
		}, "waits for a cloud controller"},
		"the wrong disk": {func(s *site) {
			s.edit("image {", "image {\nsource = \"iso\"")
			s.set("worker", `patches = [{ machine = { install = { disk = "/dev/nvme0n1" } } }]`)
		}, "Its config installs on /dev/nvme0n1"},
		"a first boot that hangs": {func(s *site) { s.troubled("worker-01", node.HangingBoot) }, "reset its VM"},
		"no DNS":                  {func(s *site) { s.troubled("cp-01", node.NoDNS) }, "It cannot look up names"},
	} {
		t.Run(name, func(t *testing.T) {
			s := stageSite(t, 1, 1)
			s.impatient()
			c.prepare(s)
			s.write("tofu/timeouts_override.tf", impatientProvider)
			contains(t, s.begin("apply", "--auto-approve", "--timeout=20s").wait().stderr, c.words)
		})
	}
}

func TestLongAControlPlaneIsBlankBeforeTheBootstrap(t *testing.T) {
	s := smallSite(t)
	s.killedAt(lab.Fault{Call: "^talos Bootstrap"}, "apply", "--auto-approve")
	s.seen = len(s.lab.Events())
	s.lab.Nodes().LoseConfig("cp-01")
	s.eventually(func() bool { return s.count("up") == 1 })
	s.begin("apply", "--auto-approve").ends(0)
	s.settled()
}

func TestLongAMemberThatNeverStartedIsRemoved(t *testing.T) {
	s := stageSite(t, 3, 1).build()
	mend := s.troubled("cp-04", node.StalledJoin)
	s.edit("3 # control planes", "4 # control planes")
	s.impatient()
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "cp-04")
	s.check(s.lab.DeleteGuest(804))
	mend()
	s.edit(`"8s"`, `"2m"`)
	s.apply()
	s.settled()
}
