//go:build unix

package e2e

import (
	"bytes"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

// creation is one call from each phase of building a cluster, in their order.
var creation = []struct{ name, call string }{
	{"schematic", "^factory POST /schematics"},
	{"download", "^POST .*/download-url"},
	{"create", "^POST /nodes/[^/]+/qemu$"},
	{"resize", "^PUT .*/resize"},
	{"start", "^POST .*/status/start"},
	{"config", "^talos ApplyConfiguration"},
	{"bootstrap", "^talos Bootstrap"},
	{"kubeconfig", "^talos Kubeconfig"},
}

// interrupt applies until the fault is reached, and then calls disturb. It reports whether the
// fault was reached, which it is not when an earlier run has got past that phase.
func (s *site) interrupt(fault lab.Fault, disturb func(pid int, injection *lab.Injection)) bool {
	s.t.Helper()
	injection := s.lab.Inject(fault)
	defer injection.Release()
	var output bytes.Buffer
	cmd := s.command(talosgen(s.t), "apply", "--auto-approve", "--timeout=2m")
	cmd.Stdout, cmd.Stderr = &output, &output
	s.check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-injection.Reached():
		disturb(cmd.Process.Pid, injection)
		<-ended
		s.checkSecrets("the output", output.String())
		s.t.Logf("%s:\n%s", fault.Call, &output)
		return true
	case err := <-ended:
		if err != nil {
			s.t.Fatalf("before %s: %v\n%s", fault.Call, err, &output)
		}
		return false
	}
}

var osCertificate = regexp.MustCompile(`"ca_certificate": ?"([^"]+)"`)

// firstCA is the CA of the backup that was made before any VM.
func (s *site) firstCA() string {
	return osCertificate.FindStringSubmatch(s.run("sh", "-c", "cat $(ls state/talosgen/backups/*/* | head -n 1)").stdout)[1]
}

// finishes applies once more, which must leave one whole cluster with the CA that it began with.
func (s *site) finishes() {
	s.t.Helper()
	s.t.Log(s.apply())
	contains(s.t, s.run(talosgen(s.t), "talosconfig").stdout, s.firstCA())
	events := s.lab.Events()[s.seen:]
	if nodes := s.kubernetesNodes(); len(nodes) != 2 || len(s.lab.Guests()) != 2 || s.count("bootstrapped") != 1 {
		s.t.Errorf("nodes %v, events %v", nodes, events)
	}
	for i, e := range events {
		if e.Event == "down" && slices.Contains(events[:i], lab.Event{Node: e.Node, Event: "configured"}) {
			s.t.Errorf("%s went down after it had its config", e.Node)
		}
	}
	s.expectEmptyPlan()
}

func (s *site) startOver() {
	s.t.Helper()
	s.talosgen(0, "destroy", "--auto-approve")
	s.run("rm", "-r", "state")
	s.seen = len(s.lab.Events())
}

// TestLongResume disturbs one creation in each of its phases in turn, so that every run but the first
// also has to pick up from the one before.
func TestLongResume(t *testing.T) {
	signal := func(sig syscall.Signal) func(int, *lab.Injection) {
		return func(pid int, injection *lab.Injection) {
			_ = syscall.Kill(pid, sig)
			time.Sleep(500 * time.Millisecond) // for the signal to reach tofu
			injection.Release()
		}
	}
	for name, c := range map[string]struct {
		fault   lab.Fault
		disturb func(int, *lab.Injection)
	}{
		"SIGINT":                       {lab.Fault{Stall: true}, signal(syscall.SIGINT)},
		"SIGKILL after the call":       {lab.Fault{Stall: true, After: true}, signal(syscall.SIGKILL)},
		"SIGKILL while the call hangs": {lab.Fault{Stall: true}, signal(syscall.SIGKILL)},
		// The Talos provider would retry for ten minutes, and the Proxmox provider gives up sooner.
		"500": {lab.Fault{}, func(pid int, _ *lab.Injection) {
			timer := time.AfterFunc(5*time.Second, func() { _ = syscall.Kill(pid, syscall.SIGINT) })
			for syscall.Kill(pid, 0) == nil {
				time.Sleep(50 * time.Millisecond)
			}
			timer.Stop()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := smallSite(t)
			for _, phase := range creation {
				// A call that was let through can take the run past the next phases too.
				if c.fault.Call = phase.call; !s.interrupt(c.fault, c.disturb) {
					s.finishes()
					s.startOver()
					if !s.interrupt(c.fault, c.disturb) {
						t.Fatalf("a creation has no phase %s", phase.name)
					}
				}
			}
			s.finishes()
		})
	}
}

func TestLongAnEmptyStateIsRestored(t *testing.T) {
	s := smallSite(t)
	s.edit("first_ip = 111", "first_ip = 111\ntpm = true") // which an import misses
	s.interrupt(lab.Fault{Call: "^talos Kubeconfig", Stall: true}, func(pid int, _ *lab.Injection) { _ = syscall.Kill(pid, syscall.SIGKILL) })
	s.write("tofu/terraform.tfstate", "")
	s.finishes()
	if s.count("created") != 2 {
		t.Errorf("the VMs were not taken back: %v", s.lab.Events())
	}

	// Taking a VM back edits the state, and rounds no number of the user's.
	s.write("tofu/mine.tf", `resource "terraform_data" "mine" { input = 9007199254740993 }`)
	s.apply()
	s.in("tofu").run(tool(t, "tofu"), "state", "rm", vmResource+`["worker-01"]`)
	s.apply()
	contains(t, s.read("tofu/terraform.tfstate"), "9007199254740993")
}

func TestLongDestroyAfterAKillLeavesNothing(t *testing.T) {
	s := smallSite(t)
	s.interrupt(lab.Fault{Call: "^POST .*/status/start", Stall: true, After: true}, func(pid int, _ *lab.Injection) { _ = syscall.Kill(pid, syscall.SIGKILL) })
	s.talosgen(0, "destroy", "--auto-approve")
	if guests := s.lab.Guests(); len(guests) > 0 {
		t.Errorf("it left %v", guests)
	}
}

func TestLongOneRunAtATime(t *testing.T) {
	s := smallSite(t)
	s.interrupt(lab.Fault{Call: "^factory POST", Stall: true}, func(pid int, injection *lab.Injection) {
		for _, command := range []string{"apply", "plan", "destroy", "render"} {
			contains(t, s.talosgen(1, command).stderr, "another talosgen is working there")
		}
		_ = syscall.Kill(pid, syscall.SIGINT)
		injection.Release()
	})
}
