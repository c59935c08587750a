package e2e

import (
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

var controlPlanes = []string{"cp-01", "cp-02", "cp-03"}

const needsReboot = `patches = [{ machine = { env = { A = "1" } } }]`

func TestLongRollingChanges(t *testing.T) {
	for line, r := range releases {
		t.Run(line, func(t *testing.T) {
			s := runningSite(t, r, 3)
			workers := []string{"worker-01", "worker-02", "worker-03"}
			all := slices.Concat(controlPlanes, workers)
			s.kubectl("cordon", "worker-03")

			// Talos, its extensions and arguments, and a config that needs a reboot: one restart.
			s.edit(r.talos, r.nextTalos)
			s.set("cp", `kernel_args = ["quiet"]`)
			s.set("worker", `extensions = ["btrfs"]`, needsReboot)
			counts := s.rolls(1, times(1, "worker-02"), "--only=worker-02")
			s.equal("the configs sent", times(1, "worker-02"), counts["configured"])
			rest := slices.DeleteFunc(slices.Clone(all), func(node string) bool { return node == "worker-02" })
			s.equal("the upgrades", times(1, rest...), s.rolls(1, times(1, rest...))["upgraded"])
			contains(t, s.kubectl("get", "node", "worker-03"), "SchedulingDisabled")
			s.kubectl("uncordon", "worker-03")
			s.settled()

			// Kubernetes restarts no node, and reaches the control planes first.
			s.edit(r.kubernetes, r.nextKubernetes)
			contains(t, s.talosgen(1, "apply", "--auto-approve", "--only=worker").stderr, "before the control planes")
			from := s.seen
			s.rolls(1, nil)
			var order []string
			for _, e := range s.lab.Events()[from:] {
				order = append(order, e.Node)
			}
			s.equal("the order", all, order)
			s.equal("the kubelets", strings.Repeat("v"+r.nextKubernetes, 6), s.kubectl("get", "nodes", "-o", "jsonpath={range .items[*]}{.status.nodeInfo.kubeletVersion}{end}"))
			contains(t, s.kubectl("-n", "kube-system", "get", "daemonset", "kube-proxy", "-o", "wide"), "kube-proxy:v"+r.nextKubernetes)

			// Hardware, some of which needs the VM off, with a config that needs a reboot: one restart.
			s.set("rollout", "max_unavailable_workers = 2")
			s.set("cp", "cores = 4")
			s.set("worker", "tpm = true", `data_disk "a" { size = "10GiB" }`)
			s.edit(`"8GiB"`, `"12GiB"`, `"100GiB"`, `"120GiB"`, `A = "1"`, `A = "2"`)
			s.rolls(2, times(1, all...))
			contains(t, s.guest(811).Config["memory"]+s.guest(811).Config["scsi0"]+s.guest(801).Config["cores"], "12288", "size=120G", "4")

			// A move, a taint and an argument of the API server restart nothing.
			s.set("cp", `node "cp-03" { host = "pve-1" }`, `patches = [{ cluster = { apiServer = { extraArgs = { v = "2" } } } }]`)
			s.set("worker", `node "worker-01" { host = "pve-3" }`, `taints = ["a=b:NoSchedule"]`)
			s.rolls(2, nil)
			s.equal("the hosts", "pve-1 pve-3", s.guest(803).Host+" "+s.guest(811).Host)
			contains(t, s.kubectl("get", "node", "worker-02", "-o", "jsonpath={.spec.taints}"), `"key":"a"`)
			s.settled()

			// All at once. From 1.12, the old Talos refuses the new Kubernetes.
			next := map[string][2]string{"1.12": {"1.13.9", "1.36.3"}, "1.13": {"1.13.7", "1.36.4"}}[line]
			s.edit(r.nextTalos, next[0], r.nextKubernetes, next[1], `"12GiB"`, `"8GiB"`, `A = "2"`, `A = "3"`, `"a=b:NoSchedule"`, "")
			downs := times(1, controlPlanes...)
			maps.Copy(downs, times(2, workers...))
			s.equal("the upgrades", times(1, all...), s.rolls(2, downs)["upgraded"])
			s.equal("the taints", "", s.kubectl("get", "node", "worker-02", "-o", "jsonpath={.spec.taints}"))
			s.settled()
			s.expectPrivate("tofu")
		})
	}
}

func TestLongNodesComeAndGo(t *testing.T) {
	for line, r := range releases {
		t.Run(line, func(t *testing.T) {
			s := runningSite(t, r, 2)
			s.edit("3 # control planes", "5 # control planes", "2 # workers", "3 # workers")
			s.equal("the new VMs", times(1, "cp-04", "cp-05", "worker-03"), s.rolls(1, nil)["created"])
			s.settled()

			// Alive.
			contains(t, s.talosgen(1, "apply", "--auto-approve", "--replace=cp-01").stderr, "--allow-destroy cp-01")
			s.kubectl("label", "node", "worker-01", "old=yes")
			s.edit("5 # control planes", "4 # control planes")
			s.apply("--replace=cp-01,worker-01", "--allow-destroy=cp-01,worker-01,cp-05")
			s.equal("the VMs deleted", times(1, "cp-01", "worker-01", "cp-05"), s.judge(1, "cp-01", "worker-01", "cp-05")["deleted"])
			s.equal("the old Node", "", s.kubectl("get", "nodes", "-l", "old", "-o", "name"))

			// Dead: removed while off, replaced while hung, and deleted behind tofu's back.
			s.check(s.lab.StopGuest(804))
			s.check(s.lab.StopGuest(813))
			s.seen = len(s.lab.Events())
			s.edit("4 # control planes", "3 # control planes", "3 # workers", "2 # workers")
			s.rolls(1, nil, "--allow-destroy=cp-04,worker-03")
			s.hang("cp-02", 102)
			s.check(s.lab.DeleteGuest(812))
			s.seen = len(s.lab.Events())
			s.equal("the new VMs", times(1, "cp-02", "worker-02"), s.rolls(1, nil, "--replace=cp-02,worker-02", "--allow-destroy=cp-02")["created"])
			s.settled()

			// Every control plane in turn, at new addresses.
			s.edit("first_ip = 101", "first_ip = 121")
			s.rolls(1, times(1, controlPlanes...), "--allow-destroy=cp-01,cp-02,cp-03")
			s.settled()
		})
	}
}

// talosctl runs the real one against a node.
func (s *site) talosctl(address byte, args ...string) string {
	s.t.Helper()
	s.write("admin.talosconfig", s.run(talosgen(s.t), "talosconfig").stdout)
	return s.run(tool(s.t, "talosctl"), append([]string{"--talosconfig=admin.talosconfig", "-e", s.lab.Address(address), "-n", s.lab.Address(address)}, args...)...).stdout
}

// hang leaves a VM running, and its node dead.
func (s *site) hang(name string, address byte) {
	s.t.Helper()
	s.lab.SetBroken(name, true)
	from := len(s.lab.Events())
	s.talosctl(address, "reboot", "--wait=false")
	s.eventually(func() bool { return slices.Contains(s.lab.Events()[from:], lab.Event{Node: name, Event: "down"}) })
}

func TestLongFewControlPlanes(t *testing.T) {
	s := smallSite(t)
	s.apply()
	s.edit(`"1.13.9"`, `"1.13.8"`, "first_ip = 101", "first_ip = 101\ncores = 4")
	s.refused("With 1 control plane, the Kubernetes API stops", "--allow-downtime")
	contains(t, s.talosgen(1, "apply", "--auto-approve", "--allow-downtime", "--replace=cp-01", "--allow-destroy=cp-01").stderr, "No control plane would be left")
	s.rolls(1, map[string]int{"cp-01": 2, "worker-01": 1}, "--allow-downtime")

	// Talos itself refuses to upgrade one of two members.
	s.edit("count    = 1\n", "count    = 2\n")
	s.apply()
	s.edit(`"1.13.8"`, `"1.13.9"`)
	s.refused("With 2 control planes")
	s.apply("--allow-downtime", "--only=cp")
	s.equal("the upgrades", times(1, "cp-01", "cp-02"), s.judge(1)["upgraded"])
}

func TestLongAnEndpointOnOneControlPlane(t *testing.T) {
	s := newSite(t)
	vip := `vip                = "` + s.lab.Address(100) + `"`
	s.edit("count    = 4", "count = 1", vip, `endpoint = "`+s.lab.Address(101)+`"`)
	s.apply()
	s.seen = len(s.lab.Events())
	contains(t, s.apply("--replace=cp-01", "--allow-destroy=cp-01").stderr, "endpoint is the address of cp-01")
	s.judge(1, "cp-01")

	// No worker gets an endpoint that does not answer.
	s.add(`rollout { node_timeout = "8s" }`)
	nowhere := `endpoint = "` + s.lab.Address(3) + `"`
	// The lab would open any endpoint, so something else holds this one.
	stranger := &http.Server{Handler: http.NotFoundHandler()}
	listener := must(net.Listen("tcp", s.lab.Address(3)+":6443"))
	go func() { _ = stranger.Serve(listener) }()
	defer stranger.Close()
	s.edit(`endpoint = "`+s.lab.Address(101)+`"`, nowhere)
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "stopped before worker-01", "the new endpoint does not answer")
	s.edit(nowhere, vip, `"8s"`, `"2m"`)
	contains(t, s.apply().stderr, "The cluster's endpoint changes")
	s.settled()
}
