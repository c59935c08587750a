package rules_test

import "github.com/talosgen/talosgen/internal/diag"

func flagsOf(section, flags string) edit {
	if section == "kubelet" {
		return patch("worker", "{machine: {kubelet: {extraArgs: {"+flags+"}}}}"+here)
	}
	return patch("cp", "{cluster: {"+section+": {extraArgs: {"+flags+"}}}}"+here)
}

func podSecurity(fields string) edit {
	return patch("cp", "{cluster: {apiServer: {admissionControl: [{name: PodSecurity, configuration: {"+fields+"}}]}}}"+here)
}

func files(entries string) edit { return patch("worker", "{machine: {files: ["+entries+"]}}"+here) }

const criPart = "{path: /etc/cri/conf.d/20-customization.part, op: create, content: a}"

var ofPrograms = map[diag.Code][]example{
	"denied-flag": {
		{"the API server's", flagsOf("apiServer", "etcd-servers: a"), "error: etcd-servers"},
		{"the controller manager's", flagsOf("controllerManager", "root-ca-file: a"), "error: root-ca-file"},
		{"the scheduler's", flagsOf("scheduler", "config: a"), "error: kube-scheduler"},
		{"etcd's", flagsOf("etcd", "listen-client-urls: a"), "error: listen-client-urls"},
		{"the kubelet's", flagsOf("kubelet", "cert-dir: a"), "error: cert-dir"},
		{"kube-proxy's, while it is off", patch("cp", "{cluster: {proxy: {disabled: true, extraArgs: {kubeconfig: a}}}}"), "error: kube-proxy"},
		{"one that 1.14 denies", with(versions("1.14.1", "1.36.3"), flagsOf("apiServer", "tls-min-version: a")), "error: tls-min-version"},
		{"the same before", flagsOf("apiServer", "tls-min-version: VersionTLS12"), ""},
		{"on a worker, which runs no API server", patch("worker", "{cluster: {apiServer: {extraArgs: {etcd-servers: a}}}}"), ""},
	},
	"removed-flag": {
		{"the API server's", flagsOf("apiServer", "cloud-provider: external"), "error: cloud-provider was removed by release 1.33"},
		{"while it exists", with(versions("1.13.9", "1.32.3"), flagsOf("apiServer", "cloud-provider: external")), ""},
		{"one long gone", flagsOf("kubelet", "network_plugin: cni"), "error: network-plugin"},
		{"a gate", flagsOf("scheduler", `feature-gates: "AllBeta=true, kube:KMSv2=true"`), "error: feature gate KMSv2"},
		{"a gate in the kubelet's file", patch("worker", "{machine: {kubelet: {extraConfig: {featureGates: {CPUManager: true}}}}}"), "error: CPUManager"},
		{"a plugin", flagsOf("apiServer", "enable-admission-plugins: PodSecurityPolicy"), "error: admission plugin"},
		{"etcd's, under Talos 1.14", with(versions("1.14.1", "1.36.3"), flagsOf("etcd", "experimental-memory-mlock: true")), "error: etcd 3.7"},
		{"for a program that is off", patch("cp", "{cluster: {proxy: {disabled: true, extraArgs: {udp-timeout: 1s}}}}"), ""},
	},
	"unknown-flag": {
		{"a misspelt flag", flagsOf("kubelet", "max-pod: 200"), `warning: Did you mean "max-pods"`},
		{"another program's", flagsOf("scheduler", "oidc-client-id: a"), "warning: kube-scheduler 1.36 has no flag"},
		{"etcd's", flagsOf("etcd", "quota-backend-byte: 1"), "warning: quota-backend-bytes"},
		{"a gate", flagsOf("apiServer", "feature-gates: ImageVolumes=true"), `warning: "ImageVolume"`},
		{"a field", patch("worker", "{machine: {kubelet: {extraConfig: {maxpods: 200}}}}"), `warning: "maxPods"`},
		{"one that comes later", with(versions("1.13.9", "1.34.1"), flagsOf("apiServer", "tls-curve-preferences: a")), "warning: came with 1.36"},
		{"one with dashes", flagsOf("kubelet", "--max-pods: 200"), "error: Write max-pods."},
		{"good ones", flagsOf("apiServer", "oidc_client_id: a, feature-gates: ImageVolume=true, enable-admission-plugins: AlwaysPullImages"), ""},
	},
	"gate-value": {
		{"a locked one", flagsOf("apiServer", "feature-gates: AuthorizeNodeWithSelectors=false"), "error: locked to true"},
		{"in the kubelet's file", patch("worker", "{machine: {kubelet: {extraConfig: {featureGates: {SidecarContainers: false}}}}}"), "error: SidecarContainers"},
		{"none", flagsOf("scheduler", "feature-gates: ImageVolume"), "error: ImageVolume=true"},
		{"before it is locked", with(versions("1.13.9", "1.33.4"), flagsOf("apiServer", "feature-gates: AuthorizeNodeWithSelectors=false")), ""},
		{"the value that it is locked to", flagsOf("apiServer", "feature-gates: SidecarContainers=true"), ""},
	},
	"kubelet-field": {
		{"a number in quotes", patch("worker", `{machine: {kubelet: {extraConfig: {maxPods: "250"}}}}`+here), "error: maxPods"},
		{"without them", patch("worker", `{machine: {kubelet: {extraConfig: {maxPods: 250, failSwapOn: false, cpuManagerPolicy: none}}}}`), ""},
	},
	"kubelet-label": {
		{"a reserved one", flagsOf("kubelet", `node-labels: "a=b,node-role.kubernetes.io/worker="`), "error: node-role.kubernetes.io/worker"},
		{"one without a value", flagsOf("kubelet", "node-labels: gpu"), "error: KEY=VALUE"},
		{"allowed ones", flagsOf("kubelet", `node-labels: "a=b,node.kubernetes.io/pool=,topology.kubernetes.io/zone=a"`), ""},
	},
	"pod-security-config": {
		{"a field in the wrong place", podSecurity("namespaces: [storage]"), `error: unknown field "namespaces"`},
		{"a level", podSecurity("defaults: {enforce: strict}"), "error: strict"},
		{"a version", podSecurity(`defaults: {warn-version: "1.30"}`), "error: warn-version"},
		{"a good one", podSecurity("defaults: {enforce: restricted}, exemptions: {namespaces: [storage]}"), ""},
		{"none at all", patch("cp", "{cluster: {apiServer: {admissionControl: {$patch: delete}}}}"), ""},
	},
	"duplicate-exemption": {
		{"Talos's own", podSecurity("exemptions: {namespaces: [kube-system, storage]}"), "error: kube-system"},
		{"a user", podSecurity("exemptions: {usernames: [a, a]}"), "error: exemptions.usernames"},
		{"further ones only", podSecurity("exemptions: {namespaces: [storage], usernames: [a]}"), ""},
	},
	"file-operation": {
		{"none", files("{path: /var/a, content: a}"), "error: op: create"},
		{"another word", files("{path: /var/a, op: Create, content: a}"), "error: no op"},
		{"containerd's twice", files(criPart + ", " + criPart), "error: twice"},
		{"good ones", files(criPart + ", {path: /var/a, op: create, content: a}"), ""},
	},
	"file-outside-var": {
		{"under /opt", files("{path: /opt/a, op: create, content: a}"), "error: under /var"},
		{"only like /var", files("{path: /variable/a, op: create, content: a}"), "error: /variable/a"},
		{"what Talos allows", files("{path: /etc/kubernetes/manifests/a.yaml, op: create, content: a}, {path: /etc/nfsmount.conf, op: overwrite, content: a}"), ""},
	},
	"file-missing": {
		{"under /var", files("{path: /var/a, op: overwrite, content: a}"), "warning: /var/a"},
		{"after it is created", files("{path: /var/a, op: create, content: a}, {path: /var/a, op: append, content: b}"), ""},
	},
}
