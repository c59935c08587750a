//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

func (s *site) uuidOfWorker() string {
	_, uuid, _ := strings.Cut(s.guest(811).Config["smbios1"], "uuid=")
	return uuid
}

// keptDisk is what the worker has to find again: the data, and the UUID that its key comes from.
func (s *site) keptDisk() []string {
	s.t.Helper()
	disk := []string{s.lab.Proxmox().DiskIn(811, "scsi1"), s.uuidOfWorker()}
	if slices.Contains(disk, "") {
		s.t.Fatalf("the worker has the disk and the UUID %q", disk)
	}
	return disk
}

func TestLongAKeptDisk(t *testing.T) {
	s := stageSite(t, 1, 1)
	s.set("worker", "encrypt_disks = true", "data_disk \"data\" {\nsize = \"10GiB\"\nkeep = true\n}")
	s.grantPrinted()
	disk := s.build().keptDisk()
	s.secrets = append(s.secrets, disk[1])
	isKept := func(s *site) {
		s.t.Helper()
		s.equal("the disk", disk, s.keptDisk())
		s.expectEmptyPlan()
	}
	replace := []string{"apply", "--auto-approve", "--replace=worker-01", "--allow-destroy=worker-01"}

	s.play("a rebuild", func(s *scene) {
		system := s.lab.Proxmox().DiskIn(811, "scsi0")
		contains(s.t, s.talosgen(0, replace...).stdout, "kept, with its data")
		s.equal("whether the system disk is new", true, system != s.lab.Proxmox().DiskIn(811, "scsi0"))
		isKept(s.site)
	})
	s.play("one that is killed", func(s *scene) {
		s.killedAt(lab.Fault{Call: "^POST /nodes/pve-1/qemu$", After: true}, replace...)
		s.apply()
		isKept(s.site)
	})
	s.play("a larger size", func(s *scene) {
		s.edit(`"10GiB"`, `"20GiB"`)
		s.rolls(1, nil)
		contains(s.t, s.guest(811).Config["scsi1"], "size=20G")
		isKept(s.site)
		s.talosgen(0, replace...)
		isKept(s.site)
	})
	s.play("a second one", func(s *scene) {
		s.set("worker", "data_disk \"logs\" {\nsize = \"5GiB\"\nkeep = true\n}")
		s.rolls(1, nil)
		contains(s.t, s.guest(811).Config["scsi2"], "size=5G")
		isKept(s.site)
		s.write("cluster.hcl", s.spec)
		s.rolls(1, nil, "--allow-destroy=worker-01/logs")
		s.equal("the guests", 3, len(s.lab.Guests()))
		isKept(s.site)
	})
	s.play("what would lose it", func(s *scene) {
		s.edit("keep = true", "keep = false")
		s.refused("keep = true again")
		s.edit("keep = false", "keep = true\ndatastore = \"shared\"")
		s.refused("cannot move")
		for _, edit := range [][]string{{"encrypt_disks = true", ""}, {"keep = true", "keep = true\nmount = \"/var/lib/data\""}} {
			s.undo()
			s.edit(edit...)
			contains(s.t, s.talosgen(1, replace...).stderr, "Talos would format or refuse it")
		}
		s.undo()
		s.edit(`"20GiB"`, `"15GiB"`)
		contains(s.t, s.talosgen(1, replace...).stderr, "would shrink from 20GiB to 15GiB")
		s.undo()
		s.set("worker", `node "worker-01" { host = "pve-2" }`)
		contains(s.t, s.talosgen(1, replace...).stderr, "which pve-2 cannot read")
		s.undo()
		isKept(s.site)
	})

	contains(t, s.talosgen(0, "destroy", "--auto-approve").stderr, "--allow-destroy worker-01/data")
	s.equal("the guests", 1, len(s.lab.Guests()))
	isKept(s.build())
	s.talosgen(0, "destroy", "--auto-approve")
	s.run("rm", stateFile)
	isKept(s.build())

	s.edit("data_disk \"data\" {\nsize = \"20GiB\"\nkeep = true\n}", "")
	contains(t, s.talosgen(1, "apply", "--auto-approve", "--allow-destroy=worker-01").stderr, "--allow-destroy worker-01/data")
	s.equal("the disk", disk, s.keptDisk())
	s.apply("--allow-destroy=worker-01/data")
	s.equal("the UUID", disk[1], s.uuidOfWorker())
	s.quorumLosses = s.lab.QuorumLosses()
	s.settled()
}

func TestLongKeepingADiskThatExists(t *testing.T) {
	s := workerOn(t, "encrypt_disks = true", "data_disk \"data\" {\nsize = \"10GiB\"\n#keep#\n}")
	disk := s.keptDisk()
	s.edit("#keep#", "keep = true")
	contains(t, s.talosgen(1, "apply", "--auto-approve", "--replace=worker-01", "--allow-destroy=worker-01").stderr, "First apply keep = true")
	for _, call := range []string{"^POST /nodes/pve-2/qemu$", "/move_disk"} {
		s.killedAt(lab.Fault{Call: call, After: true}, "apply", "--auto-approve")
	}
	s.apply()
	s.equal("the disk", disk, s.keptDisk())
	s.expectEmptyPlan()
	s.apply("--replace=worker-01", "--allow-destroy=worker-01")
	s.equal("the disk", disk, s.keptDisk())
	s.expectEmptyPlan()
	s.talosgen(0, "destroy", "--auto-approve", "--allow-destroy=worker-01/data")
	s.equal("the guests and volumes", 0, len(s.lab.Guests())+len(s.lab.Volumes()))
}

func TestLongPlainTofuKeepsADisk(t *testing.T) {
	s := stageSite(t, 1, 1)
	s.set("worker", "data_disk \"data\" {\nsize = \"10GiB\"\nkeep = true\n}")
	s.talosgen(0, "render")
	tofu := func(args ...string) result {
		return s.try(tool(t, "tofu"), append([]string{"-chdir=tofu"}, args...)...)
	}
	succeeds := func(args ...string) {
		t.Helper()
		if r := tofu(args...); r.code != 0 {
			t.Fatal(r)
		}
	}
	succeeds("init")
	succeeds("apply", "-auto-approve")
	disk := s.keptDisk()
	succeeds("apply", "-auto-approve", `-replace=proxmox_virtual_environment_vm.node["worker-01"]`)
	s.equal("the disk", disk, s.keptDisk())
	succeeds("plan", "-detailed-exitcode")
	s.equal("the exit code of a destroy", 1, tofu("destroy", "-auto-approve").code)
	s.equal("the holder's disk", disk[0], s.lab.Proxmox().DiskIn(s.lab.Guests()[0].ID, "scsi0"))
}

func TestLongLettingGoOfAKeptDisk(t *testing.T) {
	s := stageSite(t, 1, 2)
	const disk = "data_disk \"data\" {\nsize = \"10GiB\"\nkeep = true\n}"
	s.set("worker", "node \"worker-01\" {\n"+disk+"\n}", "node \"worker-02\" {\n"+disk+" # goes\n}")
	s.build().edit(disk+" # goes", "")
	s.apply("--replace=worker-02", "--allow-destroy=worker-02,worker-02/data")
	s.equal("the guests", 4, len(s.lab.Guests()))
	s.expectEmptyPlan()
}
