//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// defineKind installs a CRD that takes any fields. The objects below have those of the real projects.
func (s *site) defineKind(group, version, kind string) {
	s.t.Helper()
	plural := strings.ToLower(kind) + "s"
	s.putObject(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {group: %[2]s, scope: Namespaced,
  names: {plural: %[1]s, kind: %[3]s}, versions: [{name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural, group, kind, version))
	s.admin("wait", "--for=condition=Established", "crd/"+plural+"."+group)
}

func (s *site) putObject(object string) {
	s.t.Helper()
	s.write("object.yaml", object)
	s.admin("apply", "-f", "object.yaml")
}

const (
	longhornVolume = `{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: pvc-7f3a}, spec: {numberOfReplicas: 2},
  status: {state: attached, robustness: %s, currentNodeID: worker-01, kubernetesStatus: {namespace: shop, pvcName: orders, pvStatus: Bound}}}`
	longhornReplica = `{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-7f3a-r-%s},
  spec: {volumeName: pvc-7f3a, nodeID: %[1]s, healthyAt: "2026-01-01T00:00:00Z", failedAt: %q}}`
	longhornPolicy = `{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: node-drain-policy}, value: always-allow}`
	cephCluster    = `{apiVersion: ceph.rook.io/v1, kind: CephCluster, metadata: {name: rook-ceph}, spec: {disruptionManagement: {managePodBudgets: %t}},
  status: {phase: Ready, ceph: {health: %s, lastChecked: %q, details: {%s}}}}`
	postgresCluster = `{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders}, spec: {instances: 3},
  status: {instances: 3, readyInstances: %d, phase: %s, currentPrimary: orders-1, targetPrimary: orders-1}}`
)

func TestLongStorageGates(t *testing.T) {
	s := stageSite(t, 1, 2).build()
	isHeld := func(s *scene, words ...string) {
		s.t.Helper()
		s.impatient()
		contains(s.t, s.talosgen(1, "reboot", "worker-01", "--auto-approve").stderr, words...)
		s.expectNone("down")
		s.undo()
	}
	s.play("Longhorn", func(s *scene) {
		for _, kind := range []string{"Volume", "Replica", "Setting"} {
			s.defineKind("longhorn.io", "v1beta2", kind)
		}
		s.putObject(fmt.Sprintf(longhornVolume, "healthy"))
		s.putObject(fmt.Sprintf(longhornReplica, "worker-01", ""))
		s.putObject(fmt.Sprintf(longhornReplica, "worker-02", "2026-02-01T00:00:00Z"))
		isHeld(s, "has its only healthy replica on worker-01")
		s.putObject(longhornPolicy)
		s.putObject(fmt.Sprintf(longhornVolume, "degraded"))
		isHeld(s, "stopped before worker-01", "the Longhorn volume pvc-7f3a (shop/orders) is degraded")

		s.raiseMemory()
		run := s.begin("apply", "--auto-approve")
		run.says("Waiting for the storage, since the Longhorn volume pvc-7f3a (shop/orders) is degraded")
		s.expectNone("down")
		s.putObject(fmt.Sprintf(longhornVolume, "healthy"))
		run.ends(0)
	})
	s.play("Rook Ceph", func(s *scene) {
		s.defineKind("ceph.rook.io", "v1", "CephCluster")
		later, earlier := time.Now().Add(time.Hour).UTC().Format(time.RFC3339), "2020-01-01T00:00:00Z"
		s.putObject(fmt.Sprintf(cephCluster, false, "HEALTH_WARN", later, `PG_DEGRADED: {message: "Degraded data redundancy", severity: HEALTH_WARN}`))
		isHeld(s, "Ceph default/rook-ceph reports HEALTH_WARN: PG_DEGRADED")
		s.putObject(fmt.Sprintf(cephCluster, false, "HEALTH_OK", earlier, ""))
		isHeld(s, "Rook has not checked")
		s.putObject(fmt.Sprintf(cephCluster, true, "HEALTH_OK", later, ""))
		isHeld(s, "rook-ceph-osd")
		s.putObject(fmt.Sprintf(cephCluster, false, "HEALTH_WARN", later, `RECENT_CRASH: {message: "1 daemons have recently crashed", severity: HEALTH_WARN}`))
	})
	s.play("CloudNativePG", func(s *scene) {
		s.defineKind("postgresql.cnpg.io", "v1", "Cluster")
		s.putObject(fmt.Sprintf(postgresCluster, 2, "Waiting for the instances to become active"))
		isHeld(s, "the CloudNativePG cluster default/orders has 2 of 3 instances ready")
		s.set("rollout", `wait_for = ["Longhorn", "rook-ceph"]`)
		s.talosgen(0, "reboot", "worker-01", "--auto-approve")
		s.undo()
		s.putObject(fmt.Sprintf(postgresCluster, 3, "Cluster in healthy state"))
	})
	s.play("before_node and after_node", func(s *scene) {
		hook := `%s = ["sh", "-c", "echo %[1]s $TALOSGEN_NODES $('` + tool(t, "kubectl") + `' --cache-dir=kube-cache get node $TALOSGEN_NODES -o jsonpath={.spec.unschedulable}) >>hooks; [ ! -e fail-%[1]s ]"]`
		s.set("rollout", fmt.Sprintf(hook, "before_node"), fmt.Sprintf(hook, "after_node"))
		s.write("fail-after_node", "")
		contains(s.t, s.talosgen(1, "reboot", "worker-02", "--auto-approve").stderr, "stopped after worker-02, since after_node")
		s.run("rm", "fail-after_node")
		s.apply()
		s.equal("the hooks", "before_node worker-02\nafter_node worker-02\nafter_node worker-02\n", s.read("hooks"))
		s.settled()
	})
}
