//go:build linux

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func (s *site) talosInventory() string {
	return s.kubectl("-n", "kube-system", "get", "configmap", "talos-bootstrap-manifests-inventory", "-o", "jsonpath={.data}")
}

func lacks(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("want no %q in:\n%s", word, text)
		}
	}
}

// movingChart has a selector with the release's name, a hook, a role with a colon in its name, and a kind that is easily forgotten.
var movingChart = standIn.with(chart{"templates/more.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Chart.Name }}
spec:
  selector: {matchLabels: {instance: {{ .Release.Name }}}}
  template:
    metadata: {labels: {instance: {{ .Release.Name }}}}
    spec: {containers: [{name: main, image: program}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:{{ .Chart.Name }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Chart.Name }}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- if eq .Chart.Name "argo-cd" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argo-cd-hook
  annotations: {helm.sh/hook: "pre-install,pre-upgrade"}
{{- end }}
`})

func TestLongAddonsMoveOutOfTheConfig(t *testing.T) {
	for _, version := range [][2]string{{"1.13.9", "1.36.3"}, {"1.12.6", "1.35.2"}} {
		t.Run(version[0], func(t *testing.T) {
			s := smallSite(t)
			s.edit("1.13.9", version[0], "1.36.3", version[1])
			s.talosgen(0, "render")
			s.write("cluster.lock.hcl", strings.Replace(s.read("cluster.lock.hcl"), "format          = 2", "format          = 1", 1))
			s.add("addon \"cilium\" {}\naddon \"argocd\" {}\naddon \"metrics-server\" {\nvalues = { random = false }\n}\naddon \"flux\" {\nmanage = \"bootstrap\"\n}")
			s.shell, _ = s.mirror(func(string) chart { return movingChart })
			contains(t, s.read("tofu/terraform.tfvars"), "talosgen-3-argocd", "talosgen-3-flux")

			// Without Helm, they stay where they are.
			s.write("bin/helm", "#!/bin/sh\necho v3.18.0\n")
			s.run("chmod", "+x", "bin/helm")
			s.run("ln", "-s", tool(t, "tofu"), "bin/tofu")
			withHelm := s.shell
			s.shell = s.with("PATH=" + s.path("bin"))
			contains(t, s.apply().stderr, "talosgen install helm")
			s.shell = withHelm
			contains(t, s.read("cluster.lock.hcl"), "format          = 1")
			uids := func() string {
				return s.kubectl("get", "deployments,pvc,configmaps,serviceaccounts,clusterroles,namespaces", "--all-namespaces", "-o", `jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}:{.metadata.uid}{"\n"}{end}`)
			}
			before := uids()
			lacks(t, before, "default/argo-cd")

			s.seen = len(s.lab.Events())
			run := s.begin("apply", "--auto-approve")
			run.until("the move", func() bool { return strings.Contains(run.stderr.String(), "moving to a Helm release") })
			run.kill()
			contains(t, run.output(), "addon argocd: moves from the machine config to a Helm release")
			lacks(t, run.output(), "kind: ClusterRole")
			s.apply()
			s.expect("cp-01 configured")
			s.expectEmptyPlan()
			s.talosgen(0, "render", "--check")
			s.equal("the objects", before, uids())
			s.equal("the releases", "argo-cd:deployed metrics-server:deployed", s.releases())
			s.equal("the charts in the state", []string{"talosgen-3-cilium"}, slices.Compact(regexp.MustCompile(`talosgen-3-[a-z-]+`).FindAllString(s.read(stateFile), -1)))
			s.equal("the managers", "helm", s.kubectl("-n", "argocd", "get", "configmap", "argo-cd", "--show-managed-fields", "-o", "jsonpath={.metadata.managedFields[*].manager}"))
			if version[0] == "1.13.9" {
				contains(t, s.talosInventory(), "kube-system_cilium_apps_Deployment", "_system__cilium_")
				lacks(t, s.talosInventory(), "argo-cd", "flux2", "metrics-server")
			}
		})
	}
}

func TestLongManifestsArePruned(t *testing.T) {
	s := smallSite(t)
	s.write("a.yaml", definitionOf("Widget", "")+`---
{apiVersion: v1, kind: Namespace, metadata: {name: mine}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: example.net/v1, kind: Widget, metadata: {name: one}}
---
{apiVersion: example.net/v1, kind: Widget, metadata: {name: pool, finalizers: [example.net/wipe]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: database}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: moves}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: goes}}
`)
	const a, b = `manifest "a" { content = file("a.yaml") }`, "manifest \"b\" {\ncontent = \"{apiVersion: v1, kind: ConfigMap, metadata: {name: handed}}\"\n"
	const secret = `secret "s" { from_file = { key = "key" } }`
	s.write("key", "the value")
	s.add(a + "\n" + b + "}\n" + secret)
	s.apply()
	s.kubectl("create", "configmap", "theirs")
	s.kubectl("patch", "pvc", "data", "--type=merge", `--patch={"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "database", "uid": "`+
		s.kubectl("get", "configmap", "database", "-o", "jsonpath={.metadata.uid}")+`"}]}}`)
	s.kubectl("-n", "kube-system", "patch", "configmap", "talos-bootstrap-manifests-inventory", `--patch={"data": {"_earlier__Namespace": "", "default_theirs__ConfigMap": ""}}`)
	uid := s.kubectl("get", "configmap", "moves", "-o", "jsonpath={.metadata.uid}")

	s.edit(a, `manifest "c" { content = "{apiVersion: v1, kind: ConfigMap, metadata: {name: moves, namespace: default}}" }`,
		b, b+"manage = \"never\"\n", secret, "")
	plan := s.talosgen(0, "plan").stdout
	contains(t, plan, "ConfigMap default/goes: deleted", "Widget default/one: deleted", "Secret default/s: deleted", "does not delete")
	s.equal("the deletions", 3, strings.Count(plan, ": deleted"))
	s.killedOnceConfigured("cp-01")
	s.apply()
	s.expectEmptyPlan()
	s.equal("what is left", "ConfigMap/database ConfigMap/handed ConfigMap/moves ConfigMap/theirs PersistentVolumeClaim/data Widget/pool CustomResourceDefinition/widgets.example.net", s.objectsIn("default"))
	s.equal("the object that has moved", uid, s.kubectl("get", "configmap", "moves", "-o", "jsonpath={.metadata.uid}"))
	s.equal("the secrets", "", s.kubectl("get", "secrets", "-o", "name"))
	s.kubectl("get", "namespace", "mine")
	contains(t, s.talosInventory(), "default_moves__ConfigMap", "default_theirs__ConfigMap")
	lacks(t, s.talosInventory(), "goes", "earlier", "handed", "mine", "data", "idget", "Secret")

	// What Kubernetes does not take is named, by every apply.
	s.add(`manifest "d" { content = "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}" }`)
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "ConfigMap Not_Valid, of manifest d")
	s.edit("{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}", "{apiVersion: example.net/v1, kind: Unheard, metadata: {name: of}}")
	for range 2 {
		contains(t, s.talosgen(1, "apply", "--auto-approve", "--timeout=5s").stderr, "Unheard of, of manifest d: the cluster has no such kind")
	}
}

func TestLongAddonsAreGuarded(t *testing.T) {
	s := smallSite(t)
	s.edit("proxmox {", "proxmox {\ninsecure = true\nregion = \"one\"")
	s.add("addon \"talos-ccm\" {\n#ccm#\n}\naddon \"proxmox-csi\" {}")
	var r *repository
	s.shell, r = s.mirror(standInFor)
	s.grantPrinted()
	s.put("ccm", `values = { image = "no-such-image" }`)
	contains(t, s.talosgen(1, "apply", "--auto-approve", "--timeout=30s").stderr, "talos-ccm: the pod kube-system/talos-cloud-controller-manager-", "ImagePullBackOff")
	s.put("ccm", "")
	s.apply()
	lacks(t, s.kubectl("get", "nodes", "-o", "jsonpath={..taints}"), "uninitialized")

	s.write("volume.yaml", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},
  csi: {driver: csi.proxmox.sinextra.dev, volumeHandle: one/pve-1/local-lvm/vm-9999-v}}}`)
	s.edit(`region = "one"`, `region = "two"`)
	s.talosgen(0, "plan")
	s.kubectl("apply", "-f", "volume.yaml")
	s.refused(`Set region = "one"`)
	s.edit(`region = "two"`, `region = "one"`)

	s.add(`addon "cilium" { chart_repository = "` + r.URL + `" }`)
	s.refused("changes the network plugin")
	contains(t, s.talosgen(1, "apply", "--auto-approve", "--allow-downtime").stderr, "changes the network plugin")
}
