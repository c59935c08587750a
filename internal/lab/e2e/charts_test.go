//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// operatorChart has a CRD with its resource, a CRD and a volume among its templates, hooks, a dependency and a random secret.
var operatorChart = chart{
	"Chart.yaml":                     "dependencies: [{name: helper, version: 1.0.0}]\n",
	"charts/helper/Chart.yaml":       "apiVersion: v2\nname: helper\nversion: 1.0.0\n",
	"charts/helper/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}-helper}\n",
	"values.yaml":                    "replicas: 1\nimage: operator\nhook: 'true'\nhooks: post-install,post-upgrade\nvolume: true\n",
	"values.schema.json":             `{"properties": {"replicas": {"type": "integer"}, "mode": {"enum": ["fast", "safe"]}, "region": {"pattern": "^[a-z]+$"}}}`,
	"crds/widget.yaml":               definitionOf("Widget", ""),
	"templates/gadget.yaml":          definitionOf("Gadget", ""),
	"templates/all.yaml": `apiVersion: example.net/v1
kind: Widget
metadata: {name: own}
---
apiVersion: v1
kind: Secret
metadata: {name: random}
stringData: {key: {{ randAlpha 20 }}}
{{- if .Values.volume }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
{{- if .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: extra}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec: {containers: [{name: main, image: {{ .Values.image }}}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hook
  annotations: {helm.sh/hook: {{ quote .Values.hooks }}}
spec:
  backoffLimit: 0
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: hook, command: [{{ quote .Values.hook }}]}]}
`}

// appChart needs the operator's CRD.
var appChart = chart{"templates/widget.yaml": "apiVersion: example.net/v1\nkind: Widget\nmetadata: {name: {{ .Release.Name }}}\nspec: {{ toJson .Values }}\n"}

// chartSite has the operator over https, an app over OCI, and another from a folder.
func chartSite(t testing.TB) (*site, *repository) {
	t.Helper()
	s := smallSite(t)
	tool(t, "helm")
	var r *repository
	s.shell, r = s.withRepository()
	r.publish("operator", "1.0.0", operatorChart)
	r.publish("operator", "1.1.0", operatorChart.with(chart{"crds/widget.yaml": definitionOf("Widget", ", {name: v2, served: true, storage: false, schema: *any}")}))
	r.publish("app", "v1.0.0", appChart)
	for name, content := range appChart.named("mine", "0.1.0") {
		s.write("mine/"+name, content)
	}
	s.write("app.yaml", "\ufeffcolour: red\r\nsize: 1\r\n")
	s.add(fmt.Sprintf(`chart "operator" {
repository = %q
version = "1.0.0"
#operator#
}
chart "app" {
repository = %q
version = "v1.0.0"
after = ["operator"]
values_files = ["app.yaml"]
values = { size = 2 }
}
chart "local" {
path = "mine"
namespace = "app"
after = ["app"]
}`, r.URL, r.oci()))
	return s, r
}

func (s *site) dropChart(name string) {
	s.write("cluster.hcl", regexp.MustCompile(`(?ms)^chart "`+name+`" \{.*?^\}\n`).ReplaceAllString(s.read("cluster.hcl"), ""))
}

func (s *site) helm(args ...string) string {
	s.t.Helper()
	s.kubernetesNodes() // for its kubeconfig
	return s.run(tool(s.t, "helm"), append(args, "--kubeconfig=admin.kubeconfig")...).stdout
}

// releases lists them as NAME:STATUS.
func (s *site) releases() string {
	s.t.Helper()
	var all []string
	for _, r := range decode[[]struct{ Name, Status string }](s.t, s.helm("list", "--all-namespaces", "--output=json")) {
		all = append(all, r.Name+":"+r.Status)
	}
	return strings.Join(all, " ")
}

const allDeployed = "app:deployed local:deployed operator:deployed"

// objectsIn lists those of the operator's chart that are not being deleted.
func (s *site) objectsIn(namespace string) string {
	s.t.Helper()
	const live = `{{range .items}}{{if not .metadata.deletionTimestamp}}{{.kind}}/{{.metadata.name}} {{end}}{{end}}`
	return strings.TrimSpace(s.kubectl("-n", namespace, "get", "configmaps,deployments,pvc,widgets,crd", "-o", "go-template="+live))
}

const whatStays = "PersistentVolumeClaim/data CustomResourceDefinition/gadgets.example.net CustomResourceDefinition/widgets.example.net"

func TestChartsComeChangeAndGo(t *testing.T) {
	s, r := chartSite(t)
	s.add(`manifest "late" { content = "{apiVersion: example.net/v1, kind: Gadget, metadata: {name: late}}" }`)
	contains(t, s.apply().String(), "chart operator: none → 1.0.0 (installed in operator)", "chart local: none → 0.1.0")
	s.equal("the releases", allDeployed, s.releases())
	s.equal("the values", `{"colour":"red","size":2}`, s.kubectl("-n", "app", "get", "widget", "app", "-o", "jsonpath={.spec}"))
	s.kubectl("get", "gadget", "late")
	contains(t, s.read("cluster.lock.hcl"), `chart "operator" {`, `digest  = "sha256:`)
	s.talosgen(0, "render", "--check")

	// What has been applied needs no repository, and is not applied again.
	random := func() string { return s.kubectl("-n", "operator", "get", "secret", "random", "-o", "jsonpath={.data}") }
	first := random()
	r.isDown.Store(true)
	s.expectEmptyPlan()
	s.apply()
	s.equal("the random secret", first, random())
	r.isDown.Store(false)

	s.seen = len(s.lab.Events())
	s.edit(`"1.0.0"`, `"1.1.0"`)
	s.put("operator", "values = { replicas = 2, volume = false }")
	contains(t, s.apply().stdout, "chart operator: 1.0.0 → 1.1.0 (replicas: none → 2, volume: none → false)")
	s.equal("the CRD's versions", "v1 v2", s.kubectl("get", "crd", "widgets.example.net", "-o", "jsonpath={.spec.versions[*].name}"))
	s.equal("the ready pods", "2", s.kubectl("-n", "operator", "get", "deployment", "operator", "-o", "jsonpath={.status.readyReplicas}"))
	s.expect()

	for _, name := range []string{"operator", "app", "local"} {
		s.dropChart(name)
	}
	s.refused("chart operator: removed", "--allow-destroy local,app,operator")
	s.apply("--allow-destroy=local,app,operator")
	s.equal("the releases", "", s.releases())
	s.equal("what is left", whatStays, s.objectsIn("operator"))
	s.kubectl("get", "gadget", "late")
	s.expectEmptyPlan()
}

func TestLongChartsThatCannotBeInstalled(t *testing.T) {
	s, r := chartSite(t)
	refused := func(old, text string, words ...string) string {
		t.Helper()
		s.edit(old, text)
		defer s.edit(text, old)
		s.refused(words...)
		return s.talosgen(1, "plan").String()
	}
	refused(`"1.0.0"`, `"7.0.0"`, "chart operator: cannot fetch version 7.0.0")
	refused(`"v1.0.0"`, `"v7.0.0"`, "chart app: cannot fetch version v7.0.0")
	refused("#operator#", `name = "absent"`, "cannot fetch", "absent")
	refused(`path = "mine"`, "path = \"mine\"\nversion = \"0.2.0\"", "has version 0.1.0, and not 0.2.0")
	if output := refused("#operator#", `values = { region = "Unquotable-7", replicas = "Several" }`, "/region", "/replicas"); strings.Contains(output, "Unquotable") || strings.Contains(output, "Several") {
		t.Errorf("a value is in the error:\n%s", output)
	}
	s.equal("the VMs", 0, len(s.lab.Guests()))

	// A pod that does not start holds up what comes after, and is named each time.
	s.put("operator", `values = { image = "no-such-image" }`)
	for range 2 {
		contains(t, s.talosgen(1, "apply", "--auto-approve", "--timeout=20s").stderr, "operator: the pod operator/operator-", "ImagePullBackOff")
	}
	s.equal("the releases", "operator:deployed", s.releases())
	s.put("operator", `values = { hook = "false", extra = true }`)
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "operator failed at upgrading", "The pod operator/hook-")
	s.put("operator", "")
	s.apply()
	s.equal("the releases", allDeployed, s.releases())
	lacks(t, s.objectsIn("operator"), "extra")

	r.publish("operator", "1.0.0", operatorChart.with(chart{"README.md": "tampered"}))
	s.expectEmptyPlan()
	s.check(os.RemoveAll(s.path("cache")))
	s.refused("has changed since it was last applied", `delete the block chart "operator"`)
	r.publish("operator", "1.0.0", operatorChart)

	s.write("mine/values.yaml", "new: default\n")
	contains(t, s.apply().stdout, "chart local: 0.1.0 (the chart's files have changed)")

	// What is left to others is neither upgraded nor removed.
	s.edit(`path = "mine"`, "path = \"mine\"\nmanage = \"bootstrap\"")
	contains(t, s.apply().stdout, "chart local: no longer kept up to date")
	s.kubectl("-n", "app", "delete", "secret", "--selector=name=local")
	s.expectEmptyPlan()
	s.kubectl("-n", "app", "delete", "widget", "local")
	contains(t, s.apply().stdout, "chart local: none → 0.1.0")
	s.dropChart("local")
	s.expectEmptyPlan()
}

func TestLongChartsShareAndInheritData(t *testing.T) {
	s, _ := chartSite(t)
	s.dropChart("app")
	s.dropChart("local")
	blocks := regexp.MustCompile(`(?ms)^chart .*`).FindString(s.read("cluster.hcl"))
	s.dropChart("operator")
	s.write("gadget.yaml", definitionOf("Gadget", ""))
	s.write("widget.yaml", definitionOf("Widget", ", {name: v3, served: true, storage: false, schema: *any}"))
	const gadget = `manifest "gadget" { content = file("gadget.yaml") }`
	s.add(gadget + "\n" + `manifest "widget" { content = file("widget.yaml") }`)
	s.apply()

	// A chart takes the place of a manifest, and leaves the CRD of another as it is.
	s.edit(gadget, blocks)
	s.apply()
	s.equal("the shared CRD", "v1 v3", s.kubectl("get", "crd", "widgets.example.net", "-o", "jsonpath={.spec.versions[*].name}"))
	s.expectEmptyPlan()

	// It gets its CRDs back in another namespace, and the claim that an object of it owns stays.
	s.write("claim.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, metadata: {name: owned,
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: operator, uid: `+s.kubectl("-n", "operator", "get", "deployment", "operator", "-o", "jsonpath={.metadata.uid}")+"}]}}")
	s.kubectl("-n", "operator", "create", "-f", "claim.yaml")
	s.put("operator", `namespace = "other"`)
	s.apply("--allow-destroy=operator")
	s.equal("the releases", "operator:deployed", s.releases())
	contains(t, s.objectsIn("operator"), "PersistentVolumeClaim/owned")
	s.expectEmptyPlan()
}

func TestLongChartsSurviveAKill(t *testing.T) {
	s, _ := chartSite(t)
	whole := s.read("cluster.hcl")
	s.dropChart("app")
	s.dropChart("local")
	only := s.read("cluster.hcl")
	s.dropChart("operator")
	none := s.read("cluster.hcl")
	s.apply()
	const flag = "--allow-destroy=operator,app,local"
	killedInHook := func(status string) {
		t.Helper()
		run := s.begin("apply", "--auto-approve", flag)
		run.until("its hook", func() bool {
			return strings.Contains(s.kubectl("get", "jobs", "--all-namespaces", "-o", "jsonpath={..command}"), "sleep")
		})
		run.kill()
		s.equal("the release", "operator:"+status, s.releases())
	}
	applies := func(text, values string) {
		t.Helper()
		s.write("cluster.hcl", strings.Replace(text, "#operator#", "values = { "+values+" }", 1))
	}
	finishes := func(text, values, releases string) {
		t.Helper()
		applies(text, values)
		s.apply(flag)
		s.equal("the releases", releases, s.releases())
		s.expectEmptyPlan()
	}

	applies(only, `hook = "sleep"`)
	killedInHook("pending-install")
	finishes(only, "", "operator:deployed")
	applies(only, `hook = "sleep", extra = true`)
	killedInHook("pending-upgrade")
	finishes(only, "", "operator:deployed")
	if left := s.objectsIn("operator"); strings.Contains(left, "extra") {
		t.Errorf("the edit is undone, and its object is left: %s", left)
	}
	uid := func() string {
		return s.kubectl("-n", "operator", "get", "secret", "random", "-o", "jsonpath={.metadata.uid}")
	}
	was := uid()
	finishes(only, `hook = "sleep", hooks = "pre-delete"`, "operator:deployed")
	applies(none, "")
	killedInHook("uninstalling")
	finishes(only, `hook = "sleep", hooks = "post-delete"`, "operator:deployed")
	s.equal("the Secret, after an uninstall that was undone", was, uid())
	s.kubectl("-n", "operator", "delete", "job", "hook", "--cascade=foreground")
	applies(none, "")
	killedInHook("uninstalling")
	run := s.begin("apply", "--auto-approve", flag)
	run.until("its end", func() bool { // the hook is run again, and the pod's end is the test's to bring about
		for pod := range strings.FieldsSeq(s.kubectl("-n", "operator", "get", "pods", "--selector=job-name=hook", "--field-selector=status.phase=Running", "-o", "name")) {
			s.try(tool(t, "kubectl"), "--kubeconfig=admin.kubeconfig", "-n", "operator", "patch", pod, "--subresource=status", "--type=merge", `--patch={"status": {"phase": "Succeeded"}}`)
		}
		return isClosed(run.ended)
	})
	run.ends(0)
	s.equal("what is left", whatStays, s.objectsIn("operator"))

	// Kills by the clock strike wherever Helm happens to be.
	for _, phase := range []struct{ spec, values, releases string }{
		{whole, "", allDeployed}, {whole, "extra = true", allDeployed}, {none, "", ""},
	} {
		applies(phase.spec, phase.values)
		for delay := time.Duration(0); ; delay += 150 * time.Millisecond {
			run := s.begin("apply", "--auto-approve", flag)
			run.until("Helm", func() bool { return strings.Contains(run.stderr.String(), "operator: ") || isClosed(run.ended) })
			if time.Sleep(delay); isClosed(run.ended) {
				run.ends(0)
				break
			}
			run.kill()
		}
		finishes(phase.spec, phase.values, phase.releases)
	}
	s.equal("what is left", whatStays, s.objectsIn("operator"))
}

func TestLongChartsUnderPlainTofu(t *testing.T) {
	s, _ := chartSite(t)
	s.put("operator", "pod_security = \"privileged\"\nvalues = { volume = false }") // the provider would wait for it
	s.talosgen(0, "render")
	module, charts, tofu := s.in("tofu"), s.in("tofu/charts"), tool(t, "tofu")
	module.run(tofu, "init")
	module.run(tofu, "apply", "-auto-approve")
	s.write("tofu/kubeconfig", module.run(tofu, "output", "-raw", "kubeconfig").stdout)
	s.eventually(func() bool {
		return s.try(tool(t, "kubectl"), "--kubeconfig=tofu/kubeconfig", "get", "namespace/operator", "node/worker-01").code == 0
	})
	charts.run(tofu, "init")
	charts.run(tofu, "apply", "-auto-approve")
	s.equal("the releases", allDeployed, s.releases())
	contains(t, s.kubectl("get", "namespace", "operator", "--show-labels"), "enforce=privileged")

	uid := func() string {
		return s.kubectl("-n", "operator", "get", "deployment", "operator", "-o", "jsonpath={.metadata.uid}")
	}
	was := uid()
	s.put("operator", "")
	contains(t, s.apply().stdout, "chart operator: 1.0.0 (taken over, volume)")
	s.kubectl("-n", "operator", "patch", "pvc", "data", "--subresource=status", "--type=merge", `--patch={"status": {"phase": "Bound"}}`)
	s.expectEmptyPlan()
	s.equal("the Deployment", was, uid())

	// Each can upgrade what the other has written, and talosgen leaves the volume all the same.
	s.edit("size = 2", "size = 3", `"1.0.0"`, `"1.1.0"`)
	s.talosgen(0, "render")
	charts.run(tofu, "apply", "-auto-approve")
	contains(t, s.talosgen(0, "plan").stdout, "chart app: v1.0.0 (changed by another program)")
	for _, name := range []string{"operator", "app", "local"} {
		s.dropChart(name)
	}
	s.apply("--allow-destroy=operator,app,local")
	s.equal("what is left", whatStays, s.objectsIn("operator"))
}

func TestLongChartsWhileKubernetesIsDown(t *testing.T) {
	s, r := chartSite(t)
	s.add(`addon "cilium" { chart_repository = "` + r.URL + `" }`)
	r.publish("cilium", "1.19.6", standIn)
	s.apply()
	s.talosgen(0, "backup", "backup.tar.gz")
	r.isDown.Store(true)
	s.check(s.lab.StopGuest(801))
	contains(t, s.talosgen(0, "plan").String(), "chart operator: cannot be seen now", "cannot be compared")
	s.check(s.lab.DeleteGuest(801))
	s.talosgen(0, "restore", "backup.tar.gz", "--etcd", "--auto-approve")
	s.equal("the releases", allDeployed, s.releases())
	s.apply()
	s.expectEmptyPlan()
	s.check(s.lab.StopGuest(801))
	s.talosgen(0, "destroy", "--auto-approve")
	s.equal("the VMs", 0, len(s.lab.Guests()))
}

// put is set for a line that takes the place of the last one put there.
func (s *site) put(block, line string) {
	s.write("cluster.hcl", regexp.MustCompile(`(?m)^.*#`+block+`#`).ReplaceAllLiteralString(s.read("cluster.hcl"), line+" #"+block+"#"))
}
