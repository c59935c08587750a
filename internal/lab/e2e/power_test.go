//go:build linux

package e2e

import (
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
	"github.com/talosgen/talosgen/internal/lab/proxmox"
)

func TestLongStopAndStart(t *testing.T) {
	s := stageSite(t, 3, 2)
	s.set("worker", "on_boot = false")
	before := s.build().places()
	s.runPod("database", "worker-01")
	s.admin("create", "poddisruptionbudget", "keep-one", "--selector=app=database", "--min-available=1")
	expectOff := func(s *scene) {
		s.t.Helper()
		s.equal("whether a VM runs", false, slices.ContainsFunc(s.lab.Guests(), func(g lab.Guest) bool { return g.Running }))
	}
	starts := func(s *scene) {
		s.t.Helper()
		contains(s.t, s.talosgen(0, "start", "--auto-approve").stdout, "homelab is healthy")
		s.equal("the VMs", before, s.places())
		s.quorumLosses = s.lab.QuorumLosses()
		s.settled()
	}

	s.play("under a budget that lets no pod go", func(s *scene) {
		contains(s.t, s.talosgen(0, "stop", "--auto-approve").String(), "snapshot of etcd", "homelab is off")
		expectOff(s)
		for i, e := range s.lab.Events()[s.seen:] {
			s.equal("whether a worker is the next to go down", i < 2, e.Node[0] == 'w')
		}
		s.talosgen(0, "stop")
		starts(s)
	})
	s.play("a node that does not shut down, and another run", func(s *scene) {
		s.raiseMemory()
		other := s.paused("apply", "--auto-approve")
		deaf := s.lab.Inject(lab.Fault{Call: "^talos Shutdown", Stall: true})
		defer deaf.Release()
		contains(s.t, s.talosgen(0, "stop", "--auto-approve", "--timeout=40s").stderr, "That run will be stopped", "cutting the power")
		expectOff(s)
		other.kill()
		s.undo()
		starts(s)
	})
	s.play("a power cut in the middle of a rollout", func(s *scene) {
		s.killedAt(lab.Fault{Call: "^talos Reboot"}, "reboot", "worker-02", "--auto-approve")
		s.equal("the cordon", true, s.isCordoned("worker-02"))
		for _, online := range []bool{false, true} {
			for _, host := range proxmox.HostNames {
				s.lab.SetOnline(host, online)
			}
		}
		starts(s)
	})
}
