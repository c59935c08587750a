//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
	"github.com/talosgen/talosgen/internal/lab/proxmox"
)

// workerOn builds a control plane on pve-1, and a worker on pve-2 with some settings.
func workerOn(t *testing.T, settings ...string) *site {
	t.Helper()
	s := stageSite(t, 1, 1)
	s.set("worker", append(settings, `hosts = ["pve-2"]`)...)
	return s.build()
}

// says waits until a run has said something.
func (b *background) says(words string) {
	b.site.t.Helper()
	b.until(words, func() bool { return strings.Contains(b.output(), words) })
}

func TestLongLockedVMsAreWaitedFor(t *testing.T) {
	s := workerOn(t)
	lock := func(s *scene, kind string) { s.check(s.lab.Proxmox().SetLock(811, kind)) }
	for _, kind := range []string{"backup", "migrate", "snapshot"} {
		s.play("a "+kind+" that does not end", func(s *scene) {
			lock(s, kind)
			defer lock(s, "")
			s.raiseMemory()
			s.impatient()
			contains(s.t, s.talosgen(1, "apply", "--auto-approve").stderr, "locked ("+kind+")", "qm unlock 811")
			s.expectNone("down")
			s.expectInService("worker-01")
			s.undo()
		})
	}
	s.play("a backup that begins as the node shuts down", func(s *scene) {
		memory := s.raiseMemory()
		order := s.lab.Inject(lab.Fault{Call: "^talos Shutdown", Stall: true})
		defer order.Release()
		run := s.begin("apply", "--auto-approve")
		run.until("the shutdown", func() bool { return isClosed(order.Reached()) })
		lock(s, "backup")
		order.Release()
		run.says("has its VM locked (backup)")
		lock(s, "")
		run.ends(0)
		s.equal("the memory", memory, s.guest(811).Config["memory"])
		s.expectInService("worker-01")
	})
	s.play("a killed run's task goes on", func(s *scene) {
		s.lab.Proxmox().SetTaskTime(6 * time.Second)
		s.edit(`hosts = ["pve-2"]`, `hosts = ["pve-3"]`)
		s.killedAt(lab.Fault{Call: "^POST .*/migrate", After: true}, "apply", "--auto-approve")
		s.lab.Proxmox().SetTaskTime(time.Second / 5)
		s.apply()
		s.equal("the host", "pve-3", s.guest(811).Host)
		s.expectNone("down", "created")
	})
	s.play("a ticket ends during the rollout", func(s *scene) {
		username, password := s.lab.Login()
		s.shell = s.with("PROXMOX_VE_API_TOKEN=", "PROXMOX_VE_USERNAME="+username, "PROXMOX_VE_PASSWORD="+password)
		s.raiseMemory()
		run := s.paused("apply", "--auto-approve")
		s.lab.Proxmox().ExpireTickets()
		run.goOn().ends(0)
		s.expectInService("worker-01")
	})
	s.play("a new VM has no name in the list yet", func(s *scene) {
		s.edit("1 # workers", "2 # workers")
		s.killedAt(lab.Fault{Call: "^POST .*/qemu$", After: true}, "apply", "--auto-approve")
		s.apply()
		s.settled()
	})
}

func TestLongDisksAndMovesAsProxmoxHasThem(t *testing.T) {
	s := workerOn(t, `datastore = "shared"`)
	pve := s.lab.Proxmox()
	pve.AddDatastore("tank", "zfspool", "pve-2")
	s.play("from files to block storage", func(s *scene) {
		s.edit(`"shared"`, `"local-lvm"`)
		s.rolls(1, times(1, "worker-01"))
		contains(s.t, s.guest(811).Config["scsi0"], "local-lvm:")
		s.expectEmptyPlan()
	})
	s.play("snapshots hold a disk where it is", func(s *scene) {
		s.check(pve.SetSnapshots(811, "before-lunch"))
		defer func() { s.check(pve.SetSnapshots(811)) }()
		s.edit(`"local-lvm"`, `"tank"`)
		s.refused("Delete before-lunch first")
		s.undo()
		s.edit(`["pve-2"]`, `["pve-3"]`)
		s.refused("Delete before-lunch first")
		s.undo()
	})
	s.play("the new host lacks the old bridge", func(s *scene) {
		pve.SetBridges("pve-3", map[string]int{"vmbr1": 0})
		defer pve.SetBridges("pve-3", map[string]int{"vmbr0": 0})
		s.edit(`["pve-2"]`, `["pve-3"]`, `network "lan" {`, "network \"lan\" {\nhost \"pve-3\" { bridge = \"vmbr1\" }")
		s.refused("pve-3 has no vmbr0")
		s.undo()
	})
	s.play("another datastore and a larger disk at once", func(s *scene) {
		s.edit(`"local-lvm"`, `"tank"`, `"100GiB"`, `"120GiB"`)
		s.rolls(1, times(1, "worker-01"))
		contains(s.t, s.guest(811).Config["scsi0"], "tank:", "size=120G")
		s.expectEmptyPlan()
	})
	s.play("the new host lacks the old datastore", func(s *scene) {
		s.edit(`"tank"`, `"local-lvm"`, `["pve-2"]`, `["pve-3"]`)
		s.refused("pve-3 has no tank")
		s.undo()
	})
	s.play("a deleted VM takes only its own disks", func(s *scene) {
		left := pve.LeaveVolume("pve-2", "local-lvm", 811)
		s.apply("--replace=worker-01", "--allow-destroy=worker-01")
		contains(s.t, strings.Join(s.lab.Volumes(), " "), left)
	})
	s.play("privileges that would go with the VM", func(s *scene) {
		acl := s.grantPrinted()
		acl["/vms/801"], acl["/vms/811"] = acl["/vms"], acl["/vms"]
		delete(acl, "/vms")
		s.lab.SetACL(acl)
		contains(s.t, s.talosgen(1, "apply", "--auto-approve", "--replace=worker-01", "--allow-destroy=worker-01").String(), "could not be made again")
		s.expectNone("down", "deleted")
		s.grantPrinted()
	})
	s.play("an image takes longer to build than a host waits", func(s *scene) {
		s.lab.Factory().SetBuildTime(7 * time.Second)
		s.set("worker", `extensions = ["btrfs"]`)
		s.rolls(1, times(1, "worker-01"))
	})
}

func TestLongDoctorKnowsProxmoxsLimits(t *testing.T) {
	s := newSite(t)
	pve, spec := s.lab.Proxmox(), s.read("cluster.hcl")
	pve.SetBridges("pve-1", map[string]int{"vmbr0": 1500})
	for _, kind := range []string{"btrfs", "lvm"} {
		pve.AddDatastore(kind, kind)
	}
	qcow2On := func(datastore string) []string {
		return []string{"first_ip = 111", fmt.Sprintf("first_ip = 111\ndisk_format = \"qcow2\"\ndatastore = %q", datastore)}
	}
	for words, edit := range map[string][]string{
		"Write shared = true":         {"image {", "image {\ndatastore = \"shared\""},
		"mtu = 9000 would not start":  {`network "lan" {`, "network \"lan\" {\nmtu = 9000"},
		"type btrfs takes only raw":   qcow2On("btrfs"),
		"type lvm takes only raw":     qcow2On("lvm"),
		"proxmox-ccm would not trust": {"image {", "addon \"proxmox-ccm\" {}\nimage {"},
	} {
		s.edit(edit...)
		contains(t, s.try(talosgen(t), "doctor").stdout, words)
		s.write("cluster.hcl", spec)
	}

	s.grantPrinted()
	pve.SetTagPolicy(proxmox.TagPolicy{Allow: "list"})
	s.refused("Only an administrator may set")
	pve.SetTagPolicy(proxmox.TagPolicy{})

	defer s.lab.Inject(lab.Fault{Call: "^GET /nodes/pve-2/storage$", Stall: true}).Release()
	lines := strings.Split(s.talosgen(1, "doctor").stdout, "\n")
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "pve-2") && strings.Contains(line, "answer") }) {
		t.Errorf("the host that hangs is not named:\n%s", strings.Join(lines, "\n"))
	}
}
