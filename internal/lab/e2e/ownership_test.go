//go:build linux

package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

func TestLongACopiedSpecCannotUseTheFirstClustersState(t *testing.T) {
	s := stageSite(t, 1, 1).build()
	s.seen = len(s.lab.Events())
	guests := s.lab.Guests()
	other := s.checkout()
	other.run("rm", "cluster.lock.hcl")
	other.edit(`"homelab"`, `"staging"`, "first_id = 801", "first_id = 901", "first_id = 811", "first_id = 911",
		"first_ip = 101", "first_ip = 151", "first_ip = 111", "first_ip = 161", s.lab.Address(100), s.lab.Address(150))
	refuses := func(args ...string) {
		t.Helper()
		other.begin(args...).ends(1, "homelab", "staging")
	}
	refuses("plan")
	other.talosgen(0, "render")
	refuses("plan")
	for _, command := range []string{"status", "kubeconfig", "talosconfig", "backup"} {
		refuses(command)
	}
	refuses("inspect", "report.json")
	refuses("forget", "--auto-approve", "worker-01")
	refuses("reboot", "--auto-approve", "worker-01")
	refuses("apply", "--auto-approve", "--allow-downtime", "--allow-destroy=cp-01,worker-01")
	refuses("destroy", "--auto-approve")
	s.expect()
	s.equal("the VMs", guests, s.lab.Guests())
	s.expectEmptyPlan()
}

func TestLongAVMChangesBehindARunsBack(t *testing.T) {
	s := stageSite(t, 1, 2).build()

	s.play("a colleague applies an older spec", func(s *scene) {
		colleague := s.colleague()
		s.edit("2 # workers", "3 # workers")
		s.apply()
		colleague.refused("--allow-destroy worker-03")
		s.undo()
		s.apply("--allow-destroy=worker-03")
	})
	s.play("it is migrated by hand", func(s *scene) {
		s.byHand(http.MethodPost, 811, "migrate?target=pve-3&online=1&with-local-disks=1")
		s.apply()
		s.expect()
		s.settled()
	})
	s.play("a replacement is killed, and run without the flag", func(s *scene) {
		s.killedAt(lab.Fault{Call: "^POST /nodes/[^/]+/qemu$", After: true}, "apply", "--auto-approve", "--replace=worker-02", "--allow-destroy=worker-02")
		s.apply()
		s.judge(1, "worker-02")
		s.settled()
	})
	s.play("it is deleted during the check", func(s *scene) {
		s.set("worker", `node "worker-02" { cores = 6 }`)
		run := s.paused("apply", "--auto-approve")
		s.check(s.lab.DeleteGuest(812))
		run.goOn().wait()
		s.apply()
		s.equal("the new VMs", times(1, "worker-02"), s.judge(1, "worker-02")["created"])
		s.settled()
		s.undo()
		s.apply()
	})
	s.play("a stranger gets its ID before it is removed", func(s *scene) {
		s.edit("2 # workers", "1 # workers")
		run := s.paused("apply", "--auto-approve", "--allow-destroy=worker-02")
		stranger := s.giveIDAway(812)
		run.goOn().ends(1, "no longer")
		s.expectUntouched(stranger)
		_ = s.lab.DeleteGuest(812) // unless the run has
		s.undo()
		s.apply()
	})
	s.play("a stranger gets its ID before it is resized", func(s *scene) {
		s.impatient()
		s.set("worker", `node "worker-02" { cores = 6 }`)
		run := s.paused("apply", "--auto-approve")
		stranger := s.giveIDAway(812)
		run.goOn().ends(1, "no longer")
		s.expectUntouched(stranger)
		s.check(s.lab.DeleteGuest(812))
		s.undo()
		s.apply()
	})
	s.play("a copy gets its ID and name before it is removed", func(s *scene) {
		s.edit("2 # workers", "1 # workers")
		run := s.paused("apply", "--auto-approve", "--allow-destroy=worker-02")
		s.copyVM(812, 850, "spare")
		s.check(s.lab.DeleteGuest(812))
		copied := s.copyVM(850, 812, "worker-02")
		run.goOn().ends(1, "no longer")
		s.expectUntouched(copied)
	})
}

// abandonAddition applies an edit that adds a node, kills the run once that has joined, and undoes the edit.
func (s *scene) abandonAddition(node, count, more string) {
	s.t.Helper()
	s.edit(count, more)
	s.killedOnceConfigured(node)
	s.admin("wait", "--for=create", "node/"+node)
	s.unsave()
	s.undo()
}

func TestLongControlPlanesAreNeverLeftHalfDone(t *testing.T) {
	s := stageSite(t, 3, 1).build()

	s.play("one that is protected is not touched", func(s *scene) {
		s.protect(803)
		// The lab's kubelets leave a Node alone while nothing changes, so a cordon shows even if it is lifted.
		version := func() string {
			return s.admin("get", "node", "cp-03", "-o", "jsonpath={.metadata.resourceVersion}")
		}
		before := version()
		s.begin("apply", "--auto-approve", "--replace=cp-03", "--allow-destroy=cp-03").ends(1, "protection")
		s.edit("3 # control planes", "2 # control planes")
		s.begin("apply", "--auto-approve", "--allow-downtime", "--allow-destroy=cp-03").ends(1, "protection")
		s.expect()
		s.equal("etcd's members", controlPlanes, s.lab.EtcdMembers())
		s.equal("the version of its Node", before, version())
		s.undo()
	})
	s.play("a removal is killed after it has left etcd, and undone", func(s *scene) {
		s.edit("3 # control planes", "2 # control planes")
		s.killedAt(lab.Fault{Call: "^talos EtcdLeaveCluster", After: true}, "apply", "--auto-approve", "--allow-downtime", "--allow-destroy=cp-03")
		s.undo()
		s.apply()
		s.judge(1)
		s.settled()
	})
	s.play("a restore is killed at the wipe", func(s *scene) {
		s.admin("create", "configmap", "before")
		s.talosgen(0, "backup", "backup.tar.gz")
		s.admin("create", "configmap", "after")
		restore := []string{"restore", "backup.tar.gz", "--etcd", "--auto-approve", "--allow-destroy=cp-01,cp-02,cp-03"}
		s.killedAt(lab.Fault{Call: "^talos Reset", After: true}, restore...)
		s.eventually(func() bool { return s.count("up") > 0 && s.count("up") == s.count("down") })
		s.talosgen(0, restore...)
		s.equal("the objects", "configmap/before\n", s.kubectl("get", "configmaps", "-o", "name"))
		s.apply()
		s.expectNone("deleted")
		s.quorumLosses = s.lab.QuorumLosses()
		s.settled()
	})
	s.play("an addition is killed and undone", func(s *scene) {
		s.abandonAddition("cp-04", "3 # control planes", "4 # control planes")
		s.equal("it is a member", true, slices.Contains(s.lab.EtcdMembers(), "cp-04"))
		copied := s.copyVM(803, 805, "cp-05")
		s.refused("--allow-destroy cp-04")
		contains(s.t, s.apply("--allow-destroy=cp-04").stderr, "left alone")
		s.expect("cp-04 down", "cp-04 deleted")
		s.expectUntouched(copied)
		s.check(s.lab.DeleteGuest(copied.ID))
		s.equal("the Node objects", []string{"cp-01", "cp-02", "cp-03", "worker-01"}, s.kubernetesNodes())
		s.settled()
	})
}
