package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

func (s *site) eventually(done func() bool) {
	s.t.Helper()
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.t.Fatal("waited in vain")
		}
	}
}

// stops applies, which must fail with these words after only these nodes have gone down.
func (s *site) stops(downs map[string]int, words ...string) {
	s.t.Helper()
	s.seen = len(s.lab.Events())
	s.edit(`node_timeout = "2m"`, `node_timeout = "6s"`)
	contains(s.t, s.talosgen(1, "apply", "--auto-approve").stderr, words...)
	s.edit(`node_timeout = "6s"`, `node_timeout = "2m"`)
	s.equal("the restarts", downs, s.judge(1)["down"])
}

// runPod deploys one pod, which Kubernetes may put on that node only.
func (s *site) runPod(name, node string) {
	s.t.Helper()
	s.write("app.yaml", fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {nodeSelector: {kubernetes.io/hostname: %[2]s},
  tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}], containers: [{name: app, image: app}]}}}}`, name, node))
	s.kubectl("apply", "-f", "app.yaml")
	s.kubectl("rollout", "status", "deployment/"+name, "--timeout=1m")
}

func TestLongARolloutStops(t *testing.T) {
	s := runningSite(t, releases["1.13"], 2)
	s.set("worker", needsReboot)

	// The check runs before each step, in the spec's folder, and can reach the cluster.
	s.write("check.sh", "#!/bin/sh\n'"+tool(t, "kubectl")+"' --cache-dir=kube-cache get nodes >/dev/null || exit 2\necho \"$1|$TALOSGEN_NODES is not welcome\"\n[ $TALOSGEN_NODES != worker-02 ]\n")
	s.run("chmod", "+x", "check.sh")
	s.set("rollout", `check = ["./check.sh", " a b"]`, `drain_timeout = "3s"`)
	s.stops(times(1, "worker-01"), "stopped before worker-02", "exit status 1", "a b|worker-02 is not welcome")
	s.edit(`check = ["./check.sh", " a b"]`, "")

	s.runPod("database", "worker-02")
	pod := s.kubectl("get", "pods", "-o", "jsonpath={.items[0].metadata.name}")
	s.kubectl("create", "poddisruptionbudget", "keep-one", "--selector=app=database", "--min-available=1")
	s.stops(nil, "worker-02 cannot be drained", "default/"+pod+": the disruption budget keep-one does not let it go")
	s.equal("the cordon", "", s.kubectl("get", "node", "worker-02", "-o", "jsonpath={.spec.unschedulable}"))
	s.kubectl("delete", "poddisruptionbudget", "keep-one")
	s.kubectl("run", "bare", "--image=app", `--overrides={"spec":{"nodeName":"worker-02"}}`)
	s.stops(nil, "default/bare: no controller")
	s.kubectl("delete", "pod", "bare")
	s.rolls(1, times(1, "worker-02"))
	s.kubectl("rollout", "status", "deployment/database", "--timeout=1m")
	s.equal("the old pod", "", s.kubectl("get", "pod", pod, "--ignore-not-found"))

	s.edit(`A = "1"`, `A = "2"`)
	s.hang("cp-03", 103)
	s.stops(nil, "stopped before worker-01", "cp-03 does not answer")
	s.lab.SetBroken("cp-03", false)

	s.lab.SetBroken("worker-01", true)
	s.stops(times(1, "worker-01"), "stopped before the next node", "worker-01 does not answer", "--replace worker-01")
	s.lab.SetBroken("worker-01", false)
	s.rolls(1, times(1, "worker-02"))

	// A live change that breaks the kubelet reaches one worker, whose Node still says Ready.
	s.edit(`{ machine = { env`, `{ machine = { kubelet = { extraArgs = { no-such-flag = "1" } }, env`)
	from := s.seen
	s.stops(nil, "worker-01 has not shown that its kubelet still works")
	s.equal("the events", []lab.Event{{Node: "worker-01", Event: "configured"}}, s.lab.Events()[from:])
	s.edit(`kubelet = { extraArgs = { no-such-flag = "1" } }, `, "")

	// A worker that its own job mends does not hold up the control planes.
	s.kubectl("delete", "node", "worker-02")
	s.set("cp", `labels = { a = "b" }`)
	s.rolls(1, nil)

	s.edit(`vip `, "pod_cidrs = [\"10.32.0.0/16\"]\nvip ")
	s.refused("The pod range changes", "--allow-downtime")
	s.edit(`pod_cidrs = ["10.32.0.0/16"]`, "")

	s.lab.SetBadRelease("v1.13.9")
	s.edit("1.13.8", "1.13.9")
	s.stops(times(1, "cp-01"), "cp-01 came back with Talos 1.13.8")
	s.edit("1.13.9", "1.13.8")
	s.rolls(1, nil)
	s.settled()
}

func TestLongVolumesAreNeverPulledOut(t *testing.T) {
	s := smallSite(t)
	s.add(`rollout { drain_timeout = "4s" }`)
	s.apply()
	s.seen = len(s.lab.Events())
	s.check(s.lab.AttachDisk(811, "scsi1"))
	volume := s.guest(811).Config["scsi1"]
	s.expectEmptyPlan()
	s.edit(`"100GiB"`, `"120GiB"`)
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "still has a volume at scsi1")
	s.equal("the volume", volume, s.guest(811).Config["scsi1"])
	contains(t, s.guest(811).Config["scsi0"], "size=100G")

	// The driver detaches a volume once its pod has gone.
	s.edit(`"4s"`, `"1m"`)
	s.runPod("user", "worker-01")
	pod := strings.TrimSpace(s.kubectl("get", "pods", "-o", "name"))
	driver := make(chan string)
	go func() {
		_ = s.command(tool(t, "kubectl"), "--kubeconfig=admin.kubeconfig", "--cache-dir=kube-cache", "wait", "--for=delete", "--timeout=1m", pod).Run()
		time.Sleep(2 * time.Second)
		found := s.guest(811).Config["scsi1"]
		_ = s.lab.DetachDisk(811, "scsi1")
		driver <- found
	}()
	s.rolls(1, nil)
	s.equal("the volume that the driver found", volume, <-driver)
	contains(t, s.guest(811).Config["scsi0"], "size=120G")

	s.check(s.lab.AttachDisk(811, "scsi1"))
	s.check(s.lab.StopGuest(811))
	s.edit(`"120GiB"`, `"130GiB"`)
	s.refused("would detach scsi1", "Start it first")
}
