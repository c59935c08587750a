package rules_test

import (
	"strconv"

	"github.com/talosgen/talosgen/internal/diag"
)

func inlineManifest(contents string) edit {
	return patch("cp", "{cluster: {inlineManifests: [{name: mine, contents: "+strconv.Quote(contents)+"}]}}"+here)
}

const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n"

var (
	cilium    = in("file", `addon "cilium" {}`)
	talosCCM  = in("file", `addon "talos-ccm" {}`)
	noPrism   = patch("defaults", "{machine: {features: {kubePrism: {enabled: false}}}}"+here)
	rotation  = flagsOf("kubelet", "rotate-server-certificates: true")
	discovery = patch("defaults", "{cluster: {discovery: {registries: {kubernetes: {disabled: false}}}}}"+here)
	noWorkers = replaced("count    = 2", "count = 0")
	metalLB   = in("file", `manifest "lb" { url = "https://example.net/metallb-native.yaml" }`+here)
)

var ofWorkloads = map[diag.Code][]example{
	"manifest-url": {
		{"an empty one", patch("cp", `{cluster: {extraManifests: [""]}}`+here), "warning: Entry 1 of extraManifests"},
		{"a path", patch("cp", `{cluster: {extraManifests: ["https://example.net/a", ./b.yaml]}}`), "warning: Entry 2"},
		{"a URL", patch("cp", `{cluster: {extraManifests: ["https://example.net/a"]}}`), ""},
	},
	"broken-manifest": {
		{"labels as text", inlineManifest(namespace + "  labels: a=b"), "warning: manifest mine is never created, since metadata.labels"},
		{"an annotation that is a number", inlineManifest(namespace + "  annotations: {a: 1}"), "warning: quotes around numbers"},
		{"no kind", inlineManifest(namespace + "---\napiVersion: v1\nKind: Namespace"), "warning: document 2 has no kind"},
		{"no YAML", inlineManifest("a: [b"), "warning: is not YAML"},
		{"YAML in braces", inlineManifest("{apiVersion: v1}"), "warning: as JSON"},
		{"a path", inlineManifest("./a.yaml"), "warning: not a Kubernetes object"},
		{"in a block", in("file", `manifest "m" { content = `+strconv.Quote(namespace+"  labels: a=b")+" }"+here), "warning: metadata.labels"},
		{"YAML in braces, in a block", in("file", `manifest "m" { content = "---\n{apiVersion: v1, kind: A, metadata: {name: a}}\n---\n {apiVersion: v1, kind: B, metadata: {name: a}}" }`), ""},
		{"a good one", inlineManifest("# a\n---\n" + namespace + "---\napiVersion: v1\nkind: List\nitems: []"), ""},
	},
	"addon-undone": {
		{"KubePrism off", with(cilium, noPrism), "error: KubePrism"},
		{"on another port", with(cilium, patch("worker", "{machine: {features: {kubePrism: {port: 7446}}}}")), "error: port: 7445"},
		{"under a contract without it", with(in("file", `addon "cilium" {}`+here), in("cluster", `config_contract = "1.5"`)), "error: KubePrism"},
		{"Flannel back", with(cilium, patch("cp", "{cluster: {network: {cni: {name: flannel}}}}")), "warning: flannel"},
		{"kube-proxy back", with(cilium, patch("cp", "{cluster: {proxy: {disabled: false}}}")), "warning: kube-proxy"},
		{"no cloud provider", with(talosCCM, patch("worker", "{cluster: {externalCloudProvider: {enabled: false}}}")), "warning: externalCloudProvider"},
		{"no Talos API", with(talosCCM, patch("cp", "{machine: {features: {kubernetesTalosAPIAccess: {$patch: delete}}}}")), "warning: talos-ccm"},
		{"Cilium with another host", with(noPrism, in("file", `addon "cilium" { values = { k8sServiceHost = "192.168.1.101", k8sServicePort = 6443 } }`)), ""},
		{"without Cilium", noPrism, ""},
		{"the add-ons as they are", with(cilium, talosCCM), ""},
	},
	"rotation-without-approver": {
		{"by a flag", rotation, "warning: approves"},
		{"by a field", patch("worker", "{machine: {kubelet: {extraConfig: {serverTLSBootstrap: true}}}}"+here), "warning: talos-ccm"},
		{"with the add-on", with(rotation, talosCCM), ""},
		{"with another approver", with(rotation, patch("cp", "{cluster: {extraManifests: ['https://example.net/kubelet-serving-cert-approver/install.yaml']}}")), ""},
	},
	"kubernetes-discovery": {
		{"on", discovery, "warning: cluster.discovery"},
		{"before 1.32", with(versions("1.13.9", "1.31.5"), discovery), ""},
	},
	"load-balancer-label": {
		{"no workers", with(noWorkers, metalLB), "warning: exclude-from-external-load-balancers"},
		{"from a patch", with(noWorkers, patch("cp", "{cluster: {extraManifests: ['https://example.net/metallb.yaml']}}"+here)), "warning: MetalLB"},
		{"as the remedy says", with(noWorkers, metalLB, in("cp", `patches = [{ machine = { nodeLabels = { "node.kubernetes.io/exclude-from-external-load-balancers" = { "$patch" = "delete" } } } }]`)), ""},
		{"with workers", metalLB, ""},
	},
}
