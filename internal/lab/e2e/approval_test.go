//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

// branch renders another version of the spec, and returns what puts its files in place as git would.
func (s *site) branch(edit func(other *site)) (switchTo func()) {
	s.t.Helper()
	other := s.checkout()
	edit(other)
	other.talosgen(0, "render")
	return func() { s.run("cp", "-r", other.dir+"/.", s.dir) }
}

func TestLongAStepStaysWithinThePlan(t *testing.T) {
	const disk = "data_disk \"raw\" {\nsize = \"10GiB\"\nmount = false\n}"
	s := stageSite(t, 1, 1)
	s.set("worker", disk)
	s.set("rollout", `drain_timeout = "5s"`)
	s.build()

	for _, c := range []struct {
		name string
		edit func(other *site)
	}{
		{"another branch lacks a disk", func(other *site) { other.edit(disk, "") }},
		{"another branch has another value", func(other *site) { other.raiseMemory() }},
	} {
		s.play(c.name, func(s *scene) {
			was := s.guest(811)
			s.raiseMemory()
			switchTo := s.branch(c.edit)
			run := s.paused("apply", "--auto-approve")
			switchTo()
			run.goOn().ends(1, "after you approved the plan")
			s.expectUntouched(was)
			s.expectInService("worker-01")
			s.undo()
		})
	}
	s.play("another branch has another patch", func(s *scene) {
		s.set("worker", needsReboot)
		switchTo := s.branch(func(other *site) { other.edit(`A = "1"`, `A = "2"`) })
		run := s.paused("apply", "--auto-approve")
		switchTo()
		run.goOn().ends(1, "after you approved the plan")
		s.expectNone("configured")
		s.expectInService("worker-01")
		s.undo()
	})
	s.play("what was set by hand is kept or shown", func(s *scene) {
		s.protect(811)
		s.byHand(http.MethodPut, 811, "config?tablet=0")
		memory := s.raiseMemory()
		plan := s.apply().stdout
		config := s.guest(811).Config
		s.equal("the memory", memory, config["memory"])
		for option, value := range map[string]string{"protection": "1", "tablet": "0"} {
			if config[option] != value && !strings.Contains(plan, option) {
				s.t.Errorf("%s was changed, which the plan does not show:\n%s", option, plan)
			}
		}
	})
	s.play("a disk that the state lacks is taken back", func(s *scene) {
		expectKept := s.addUnsavedDisk("more")
		s.apply()
		expectKept()
		s.expectInService("worker-01")
		s.expectEmptyPlan()
	})
	s.play("a disk that the state and the spec lack is kept", func(s *scene) {
		expectKept := s.addUnsavedDisk("undone")
		s.undo()
		// Nobody has named the disk, so it stays whether the run goes on or not.
		s.begin("apply", "--auto-approve").wait()
		expectKept()
		s.expectInService("worker-01")
	})
}

// addUnsavedDisk gives worker-01 a disk that the state does not record. The result checks that it is still there.
func (s *scene) addUnsavedDisk(name string) (expectKept func()) {
	s.t.Helper()
	before := s.lab.Volumes()
	s.set("worker", fmt.Sprintf(`data_disk %q { size = "11GiB" }`, name))
	s.apply()
	s.unsave()
	config, volumes := s.guest(811).Config, s.lab.Volumes()
	s.equal("the number of volumes", len(before)+1, len(volumes))
	return func() {
		s.t.Helper()
		for slot, disk := range config {
			if strings.HasPrefix(slot, "scsi") {
				s.equal(slot, disk, s.guest(811).Config[slot])
			}
		}
		s.equal("the volumes", volumes, s.lab.Volumes())
	}
}

// overrideDisk writes the system disks again as the module has them, but for these two values of worker-01.
func (s *site) overrideDisk(datastore, format string) {
	s.write("tofu/vms_override.tf", fmt.Sprintf(`resource "proxmox_virtual_environment_vm" "node" {
  disk {
    interface    = "scsi0"
    size         = each.value.disk_gib
    datastore_id = each.key == "worker-01" ? %q : each.value.datastore
    file_format  = each.key == "worker-01" ? %q : each.value.disk_format
    cache        = each.value.disk_cache
    backup       = each.value.disk_backup
    discard      = "on"
    ssd          = true
    iothread     = true
  }
}
`, datastore, format))
	s.t.Cleanup(func() { _ = os.Remove(s.path("tofu/vms_override.tf")) })
}

func TestLongAChangeThatGoesWrongLeavesTheNodeUp(t *testing.T) {
	s := stageSite(t, 1, 1).build()

	s.play("an override names no datastore", func(s *scene) {
		s.overrideDisk("nowhere", "raw")
		s.begin("apply", "--auto-approve").ends(1)
		s.expectInService("worker-01")
	})
	s.play("Proxmox refuses the change", func(s *scene) {
		refusal := s.lab.Inject(lab.Fault{Call: "^(PUT|POST) .*/811/config"})
		defer refusal.Release()
		s.raiseMemory()
		s.begin("apply", "--auto-approve").ends(1)
		s.equal("the change was tried", true, isClosed(refusal.Reached()))
		s.expectInService("worker-01")
		s.undo()
	})
	s.play("a resize is killed while the VM is off, and undone", func(s *scene) {
		memory := s.guest(811).Config["memory"]
		s.raiseMemory()
		s.killedAt(lab.Fault{Call: "^POST .*/811/status/start"}, "apply", "--auto-approve")
		s.undo()
		s.apply()
		s.equal("the memory", memory, s.guest(811).Config["memory"])
		s.expectNone("deleted")
		s.settled()
	})
	s.play("a config for the next boot is withdrawn", func(s *scene) {
		const variable = "OF_AN_UNDONE_EDIT"
		configs := func() string { return s.talosctl(111, "get", "machineconfig", "-o", "yaml") }
		s.set("worker", `patches = [{ machine = { env = { `+variable+` = "1" } } }]`)
		s.killedOnceConfigured("worker-01")
		s.unsave()
		s.undo()
		s.equal("the lab has stored it", true, strings.Contains(configs(), variable))
		contains(s.t, s.talosgen(2, "plan", "--detailed-exitcode").stdout, "staged")
		s.apply()
		s.expectInService("worker-01")
		s.check(s.lab.StopGuest(811))
		s.startAll()
		s.equal("the undone patch is in force", false, strings.Contains(configs(), variable))
		s.expectEmptyPlan()
	})
	s.play("an override changes a disk's format", func(s *scene) {
		s.overrideDisk("local-lvm", "qcow2")
		plan := s.begin("plan").wait()
		s.begin("apply", "--auto-approve", "--allow-destroy=worker-01").wait()
		if announced, done := strings.Contains(plan.String(), "--allow-destroy"), s.count("deleted") > 0; announced != done {
			s.t.Errorf("%d VMs were deleted, after this plan:\n%s", s.count("deleted"), plan)
		}
		s.expectInService("worker-01")
	})
}
