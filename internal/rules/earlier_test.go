package rules_test

import "github.com/talosgen/talosgen/internal/diag"

func patchFile(text string) edit {
	return with(in("worker", `patches = ["p.yaml"]`), file(text))
}

func specIs(text string) edit { return func(s *site) { s.spec = text } }

const (
	ciphertext = "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"
	timeServer = "machine:\n  time:\n    servers:\n      - "
)

var ofEarlierStages = map[diag.Code][]example{
	diag.ContractChanges: {
		{"another", with(locked, in("cluster", `config_contract = "1.12"`)), "warning: 1.12"},
		{"the lock's", with(locked, in("cluster", `config_contract = "1.13"`)), ""},
	},
	diag.DiskNotEncrypted: {
		{"elsewhere", with(in("worker", "encrypt_disks = true"), dataDisk(`"/var/lib/a"`)), "warning: /var/mnt/data"},
		{"at its usual place", with(in("worker", "encrypt_disks = true"), dataDisk("true")), ""},
	},
	diag.EmptyPatch: {
		{"a comment", patchFile("# later\n"), "warning: left out"},
		{"a PTP clock and the bridge's MTU", with(in("cluster", `time_servers = ["/dev/ptp0"]`), replaced("cidr ", "mtu = 1\ncidr ")), ""},
	},
	diag.EncryptedFile: {
		{"a whole encrypted file", patchFile(timeServer + "a\n  token: " + ciphertext + "\nsops:\n  mac: " + ciphertext), ""},
		{"one without its sops key", patchFile(timeServer + ciphertext), "error: ciphertext"},
		{"the spec", specIs(`{"data": "` + ciphertext + `", "sops": {}}`), "error: sops decrypt"},
		{"a manifest for a controller", with(in("cp", `patches = ["p.yaml"]`), file("cluster:\n  inlineManifests:\n  - name: a\n    contents: |\n      apiVersion: a/v1\n      kind: Sealed\n      metadata: {name: a}\n      spec: "+ciphertext)), ""},
	},
	diag.EndpointIsOneNode: {
		{"of three", with(threePlanes, in("cluster", `endpoint = "192.168.1.101"`)), "warning: cp-01"},
		{"the only one", in("cluster", `endpoint = "192.168.1.101"`), ""},
	},
	diag.EvenControlPlanes: {
		{"four", with(threePlanes, replaced("count = 3", "count = 4")), "warning: majority"},
		{"three", threePlanes, ""},
	},
	diag.LoadBalancersOffLAN: {
		{"elsewhere", in("file", `addon "cilium" { load_balancer_ips = ["172.16.0.0/28"] }`), "warning: 172.16.0.0/28"},
		{"within it", in("file", `addon "cilium" { load_balancer_ips = ["192.168.1.240/29"] }`), ""},
	},
	diag.VMNameHidesNode: {
		{"another name", csiWithVMName("vm"), "warning: no volume"},
		{"one that begins with the node's", csiWithVMName("worker-01.lan"), ""},
	},
	diag.NewerTalos: {
		{"a later one", versions("1.30.0", "1.50.0"), "warning: 1.30.0"},
		{"the last that is known", versions("1.14.1", "1.37.0"), ""},
	},
	diag.NotASpec: {
		{"a talconfig", specIs("\ufeff---\r\nclusterName: demo\r\nnodes:\r\n  - hostname: a\r\n"), "error: talhelper"},
		{"topf's file", specIs("clusterName: demo\nclusterEndpoint: https://a\n"), "error: topf"},
		{"a Talos config", specIs("version: v1alpha1\nmachine:\n  type: worker\n"), "error: patches"},
		{"tfvars", specIs("cluster_name = \"a\"\n"), "error: talosgen import"},
		{"nothing", specIs(""), "error: talosgen init"},
		{"only comments", specIs("# later\n\n"), "error: no cluster"},
		{"a spec with such words in a patch", patch("worker", "cluster:\n  clusterName: demo"), ""},
	},
	diag.Placeholder: {
		{"a variable", patchFile(timeServer + "${NTP_SERVER}" + here), `warning: templatefile("p.yaml", { NTP_SERVER =`},
		{"one without braces", patchFile(timeServer + "$NTP_SERVER"), "warning: NTP_SERVER"},
		{"a template in quotes", patchFile(timeServer + `"{{ .ntp }}"`), "warning: {{ }}"},
		{"one for a secret", patchFile("machine:\n  registries:\n    config:\n      a:\n        auth:\n          username: a\n          password: ${PASS}"), "warning: git ignores"},
		{"one in an environment", patchFile(doc("ExtensionServiceConfig", `name: a, environment: ["TS_AUTHKEY=${TS_AUTHKEY}"]`)), "warning: git ignores"},
		{"one with a default", patchFile(timeServer + "${NTP:-a}"), "warning: Write the value."},
		{"one without quotes", patchFile(timeServer + "{{ .ntp }}" + here), "error: {{ }}"},
		{"a loop", patchFile("machine:\n  {{- range .a }}" + here + "\n  type: a\n  {{- end }}"), "error: {{ }}"},
		{"one for a number", patchFile("machine:\n  features:\n    kubePrism:\n      port: ${PORT}" + here), "error: PORT"},
		{"as the remedy says", with(file(timeServer+"${NTP_SERVER}"), in("worker", `patches = [templatefile("p.yaml", { NTP_SERVER = "ntp.example.net" })]`)), ""},
		{"in a script and a comment", patchFile("# ${A}\nmachine:\n  files:\n  - {path: /var/a, op: create, content: 'echo ${HOME} {{ b }}'}"), ""},
	},
	diag.PossibleSecret: {
		{"in the spec", patch("worker", "machine:\n  env:\n    my_passwd: abc"), "warning: UTF-8 file"},
		{"in a file", patchFile("machine:\n  nodeLabels:\n    a: b"), ""},
	},
	diag.RenamedExtension: {
		{"an old name", extensions(`"siderolabs/i915-ucode"`), `warning: Write "i915"`},
		{"today's", extensions(`"i915"`), ""},
	},
	diag.SecretNeedsQuotes: {
		{"a comma", patchFile("machine: {env: {password: a,b}}"), "error: comma"},
		{"a comment", patchFile("machine:\n  env:\n    password: #abc"), "warning: comment"},
		{"in quotes", patchFile("machine: {registries: {config: {a: {auth: {username: a, password: 'a,b'}}}}}"), ""},
	},
	diag.SettingHasNoEffect: {
		{"a version", in("file", "addon \"metrics-server\" {\nmanage = \"never\"\nversion = \"3.0.0\"\n}"), "warning: never"},
		{"none", in("file", `addon "metrics-server" { manage = "never" }`), ""},
	},
	diag.TalosWarning: {
		{"a deprecated field", patch("worker", "{machine: {network: {interfaces: [{interface: eth0, cidr: 192.168.1.9/24}]}}}"), "warning: deprecated"},
		{"today's", interfaces("worker", "{interface: eth0, addresses: [192.168.1.9/24]}"), ""},
	},
	diag.UnknownExtension: {
		{"a misspelt one", extensions(`"iscsi-tool"`), "error: iscsi-tools"},
		{"on a later Talos", with(versions("1.30.0", "1.50.0"), extensions(`"future"`)), "warning: future"},
		{"a known one", extensions(`"iscsi-tools"`), ""},
	},
}

func csiWithVMName(name string) edit {
	return with(replaced(`hosts = ["pve-1"] }`, "hosts = [\"pve-1\"]\nendpoint = \"pve\"\n}"), replaced("proxmox { ", "proxmox {\n"),
		in("worker", `node "worker-01" { vm_name = "`+name+`" }`), in("file", `addon "proxmox-csi" {}`))
}
