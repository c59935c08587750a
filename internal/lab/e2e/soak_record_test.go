//go:build linux

package e2e

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

var recordings = flag.String("soak.record", "", "the folder to which TestLongRecord writes")

// TestLongRecord writes down what real tofu plans and what each action does, for the model to match.
// The soak's rounds give the situations that faults leave, and the tours the actions that it never needs.
func TestLongRecord(t *testing.T) {
	if *recordings == "" {
		t.Skip("-soak.record names no folder")
	}
	file := func(t *testing.T) string { return filepath.Join(*recordings, filepath.Base(t.Name())+".jsonl") }
	t.Run("soak", func(t *testing.T) {
		k := newSoak(t, *firstSeed)
		k.undisturbed = newRecorder(k.site, file(t)).record
		k.rounds(*firstSeed, *firstSeed+*seeds)
	})
	for name, tour := range map[string]func(*recorder){"changes": tourChanges, "repairs": tourRepairs, "disasters": tourDisasters} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.edit("count    = 3", "count = 3 # control planes", "count    = 4", "count = 1 # workers", "first_ip = 111", "first_ip = 111\n#worker#")
			s.add("rollout {\nnode_timeout = \"2m\"\ncheck = [\"true\"]\n}")
			r := newRecorder(s, file(t))
			r.applies(0, "--parallelism=8")
			tour(r)
		})
	}
}

func (r *recorder) applies(code int, args ...string) {
	r.t.Helper()
	r.record(code, append([]string{"apply", "--auto-approve", "--timeout=2m"}, args...)...)
}

// unsaved applies, and leaves the state as a kill would before tofu has saved.
func (r *recorder) unsaved() {
	state := r.read(stateFile)
	r.applies(0)
	r.write(stateFile, state)
}

func tourChanges(r *recorder) {
	r.set("worker", `taints = ["a=1:NoSchedule"]`)
	r.raiseMemory()
	injection := r.lab.Inject(lab.Fault{Call: `^PUT .*/config`})
	r.applies(1)
	injection.Release()
	r.applies(0)

	r.edit(`"1.13.9"`, `"1.13.8"`)
	r.add("defaults {\npatches = [{ machine = { env = { A = \"1\" } } }]\n}")
	r.applies(0)
	r.record(0, "reboot", "--auto-approve", "worker-01")
	r.applies(0, "--replace=cp-02", "--replace=worker-01", "--allow-destroy=cp-02,worker-01")
	r.record(0, "destroy", "--auto-approve")
}

func tourRepairs(r *recorder) {
	r.edit("1 # workers", "2 # workers")
	r.unsaved()
	r.applies(0)

	spec, lock := r.read("cluster.hcl"), r.read("cluster.lock.hcl")
	r.edit("3 # control planes", "4 # control planes")
	r.unsaved()
	r.write("cluster.hcl", spec)
	r.write("cluster.lock.hcl", lock)
	r.applies(0, "--allow-destroy=cp-04")

	r.kubernetesNodes()
	r.admin("delete", "node", "worker-01")
	r.edit("2 # workers", "1 # workers")
	r.applies(0, "--allow-destroy=worker-02")

	r.set("worker", `data_disk "data" {`, `size = "10GiB"`, "mount = false", "}")
	r.unsaved()
	r.applies(0)
}

func tourDisasters(r *recorder) {
	r.stopAll()
	r.applies(0)
	r.record(0, "reboot", "--auto-approve", "cp", "worker")

	r.talosgen(0, "backup", "backup.tar.gz")
	r.record(0, "restore", "backup.tar.gz", "--etcd", "--auto-approve", "--allow-destroy=cp-01,cp-02,cp-03")
	r.record(0, "reboot", "--auto-approve", "cp", "worker")

	r.check(r.lab.DeleteGuest(r.idOf("cp-02")))
	r.applies(0)

	forget := []string{"forget", "--auto-approve"}
	for _, g := range r.lab.Guests() {
		if strings.HasSuffix(g.Host, "3") {
			r.check(r.lab.StopGuest(g.ID))
			forget = append(forget, g.Name)
		}
	}
	r.lab.SetOnline("pve-3", false)
	r.hostsDown = []int{hostNumber("pve-3")}
	r.awaitLost(forget[2:]...)
	r.record(0, forget...)
}

func (r *recorder) idOf(name string) (id int) {
	for _, g := range r.lab.Guests() {
		if g.Name == name {
			id = g.ID
		}
	}
	return id
}
