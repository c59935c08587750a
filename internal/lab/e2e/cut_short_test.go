//go:build linux

package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

func TestLongADestroyThatIsCutShortFinishes(t *testing.T) {
	s := stageSite(t, 1, 3).build()

	// It deletes two VMs at a time, so Ctrl-C leaves the others.
	stop := s.lab.Inject(lab.Fault{Call: "^POST .*/status/(stop|shutdown)", Stall: true, After: true})
	run := s.begin("destroy", "--auto-approve")
	run.until("the first VM", func() bool { return isClosed(stop.Reached()) })
	s.check(run.cmd.Process.Signal(syscall.SIGINT))
	time.Sleep(time.Second) // for the signal to reach tofu
	stop.Release()
	run.ends(1)
	left := s.lab.Guests()
	if len(left) == 0 {
		t.Fatal("Ctrl-C left no VM")
	}

	lift := s.protect(left[0].ID)
	s.begin("destroy", "--auto-approve").ends(1, "protection")
	lift()

	s.killedAt(lab.Fault{Call: "^DELETE .*/qemu/", After: true}, "destroy", "--auto-approve")
	s.talosgen(0, "destroy", "--auto-approve")
	if len(s.lab.Guests())+len(s.lab.Volumes()) > 0 {
		t.Errorf("it left %v and %v", s.lab.Guests(), s.lab.Volumes())
	}
}

func TestLongDestroyTakesAnAbandonedVMAndNoCopy(t *testing.T) {
	s := stageSite(t, 1, 1).build()
	before := &scene{s, s.read("cluster.hcl"), s.read("cluster.lock.hcl"), s.read(stateFile)}
	before.abandonAddition("worker-02", "1 # workers", "2 # workers")
	// The first has the name and the ID that the pool's next node would get.
	copies := []lab.Guest{s.copyVM(811, 813, "worker-03"), s.copyVM(811, 850, "worker-01")}
	s.begin("destroy", "--auto-approve").ends(0, "left alone")
	s.equal("the VMs", copies, s.lab.Guests())
}

func TestLongDestroySparesAnIDThatHasChangedHands(t *testing.T) {
	s := stageSite(t, 1, 1).build()
	run := s.asking("destroy")
	stranger := s.giveIDAway(811)
	run.answer("homelab").ends(1, "no longer")
	s.expectUntouched(stranger)
}

func TestLongAPowerCutAtTheBootstrap(t *testing.T) {
	s := smallSite(t)
	apply := []string{"apply", "--auto-approve", "--timeout=2m"}
	s.killedAt(lab.Fault{Call: "^talos Bootstrap"}, apply...)
	s.stopAll()
	s.equal("the bootstraps", 0, s.count("bootstrapped"))

	s.killedAt(lab.Fault{Call: "^talos Bootstrap", After: true}, apply...)
	s.stopAll()
	s.equal("the bootstraps", 1, s.count("bootstrapped"))

	s.seen, s.quorumLosses = len(s.lab.Events()), s.lab.QuorumLosses()
	again := s.lab.Inject(lab.Fault{Call: "^talos Bootstrap"})
	run := s.begin(apply...)
	run.until("its end", func() bool { return isClosed(run.ended) || isClosed(again.Reached()) })
	if isClosed(again.Reached()) {
		t.Fatalf("a second bootstrap was sent:\n%s", run.output())
	}
	run.ends(0)
	s.expectNone("deleted", "created")
	s.settled()
}

var recordedVM = regexp.MustCompile(`"vm_id": ?8\d\d`)

func TestLongAnAdoptionIsCutShort(t *testing.T) {
	s := smallSite(t).build()
	s.write("old.tfstate", s.read(stateFile))
	adopt := []string{"adopt", "--auto-approve", "--from-state=old.tfstate"}
	// Each case begins in a new folder, with the cluster up.
	adopting := func(name string, test func(s *site)) {
		s.startAll()
		t.Run(name, func(t *testing.T) {
			own := *s
			own.shell, own.seen = &shell{t, t.TempDir(), s.env}, len(s.lab.Events())
			own.shell = own.with("XDG_STATE_HOME=" + own.path("state"))
			own.run("cp", s.path("cluster.hcl"), s.path("old.tfstate"), ".")
			test(&own)
			own.expectNone("deleted", "created", "bootstrapped")
		})
	}

	adopting("by a kill", func(s *site) {
		run := s.begin(adopt...)
		run.until("the first VM", func() bool {
			state, _ := os.ReadFile(s.path(stateFile))
			return recordedVM.Match(state)
		})
		run.kill()
		s.talosgen(0, adopt...)
		s.apply()
		s.expectNone("down")
		s.expectEmptyPlan()
	})
	adopting("by a power cut before the first apply", func(s *site) {
		s.talosgen(0, adopt...)
		s.stopAll()
		if plan := s.begin("plan").wait(); strings.Contains(plan.String(), "restore --etcd") {
			s.t.Fatalf("the cluster's data is taken for lost:\n%s", plan)
		}
		// The nodes cannot be asked before the question, so the first run may stop once it has started them.
		s.begin("apply", "--auto-approve", "--timeout=2m").wait()
		s.apply()
		s.expectEmptyPlan()
	})
	adopting("by a power cut before the workers have their config", func(s *site) {
		s.talosgen(0, adopt...)
		s.apply("--only=cp")
		s.stopAll()
		s.edit("first_ip = 111", "first_ip = 111\ndisk_bus = \"virtio\"")
		s.begin("apply", "--auto-approve", "--timeout=1m").ends(1, "--allow-destroy worker-01")
	})
}
