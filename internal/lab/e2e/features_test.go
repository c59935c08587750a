package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
	"github.com/talosgen/talosgen/internal/lab/tools"
)

func (s *site) add(text string) { s.write("cluster.hcl", s.read("cluster.hcl")+text+"\n") }

func (s *site) guest(id int) lab.Guest {
	guests := s.lab.Guests()
	return guests[slices.IndexFunc(guests, func(g lab.Guest) bool { return g.ID == id })]
}

// kubectl retries, since Talos creates manifests in its own time.
func (s *site) kubectl(args ...string) string {
	s.t.Helper()
	s.kubernetesNodes()
	args = append([]string{"--kubeconfig=admin.kubeconfig", "--cache-dir=kube-cache"}, args...)
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(200 * time.Millisecond) {
		if r := s.try(tool(s.t, "kubectl"), args...); r.code == 0 {
			return r.stdout
		}
	}
	return s.run(tool(s.t, "kubectl"), args...).stdout
}

// bumpTalos rolls a new version out. The old image must stay until the last node is done with it.
func (s *site) bumpTalos() {
	s.t.Helper()
	s.seen = len(s.lab.Events())
	s.edit(`"1.13.9"`, `"1.13.8"`)
	s.rolls(1, times(1, "cp-01"), "--allow-downtime", "--only=cp")
	contains(s.t, strings.Join(s.lab.Volumes(), " "), "v1.13.9", "v1.13.8")
	s.rolls(1, times(1, "worker-01"))
	if volumes := strings.Join(s.lab.Volumes(), " "); strings.Contains(volumes, "v1.13.9") {
		s.t.Errorf("volumes: %s", volumes)
	}
}

func TestLongDHCPWithAnISO(t *testing.T) {
	s := smallSite(t)
	s.edit(`cidr    = "`+s.lab.Address(0)+`/24"`, "", `gateway = "`+s.lab.Address(1)+`"`, "", "first_ip = 101", "tpm = true",
		"first_ip = 111", "disk_bus = \"virtio\"\nencrypt_disks = true\ndata_disk \"a\" { size = \"11GiB\" }",
		"image {", "image {\nsource = \"iso\"\ndatastore = \"shared\"\nshared = true\nsecure_boot = true")
	s.grantPrinted()
	s.talosgen(0, "doctor")
	s.apply()
	s.expectEmptyPlan()
	if nodes := s.kubernetesNodes(); len(nodes) != 2 {
		t.Errorf("kubectl lists %v", nodes)
	}
	// The guest lists the VIP first.
	if config := s.run(talosgen(t), "talosconfig").stdout; strings.Contains(config, s.lab.Address(100)) || !strings.Contains(config, s.lab.Address(200)) {
		t.Error("Talos is not reached at the leases")
	}
	s.seen = len(s.lab.Events())
	s.edit("tpm = true", "tpm = true\nlabels = { a = \"b\" }")
	s.apply()
	s.expect("cp-01 configured")

	s.bumpTalos()
	s.check(s.lab.StopGuest(811)) // it starts only if its ISO is there
	s.apply()
	s.expect("worker-01 down", "worker-01 up")

	// A lease is unknown to a plan that starts or makes its VM.
	s.edit(`"8GiB"`, "\"12GiB\"\n"+needsReboot, "1 # workers", "2")
	s.grantPrinted()
	s.rolls(1, map[string]int{"worker-01": 1, "worker-02": 1})
	s.expectEmptyPlan()
}

func TestLongClonesWithTwoNICsAndTokens(t *testing.T) {
	s := smallSite(t)
	s.edit("image {", "image {\nsource = \"template\"\nfirst_template_id = 900", "proxmox {", "proxmox {\nresource_pool = \"homelab\"",
		`network "lan" {`, "network \"storage\" {\nbridge = \"vmbr1\"\nmtu = 9000\nvlan = 7\nqueues = 2\ncidr = \""+s.lab.SecondAddress(0)+"/24\"\ncidr6 = \"fd00:1::/64\"\n}\n"+
			"network \"lan\" {\nprimary = true\nfirewall = true")
	s.add(`defaults { security_groups = ["web"] }
addon "proxmox-ccm" {
#ca#
}`)
	s.shell = s.mirrorCharts()
	s.refused("proxmox-ccm would not trust")
	s.set("ca", `values = { extraVolumeMounts = [{ name = "ca", mountPath = "/etc/ssl/certs" }] }`)
	contains(t, s.talosgen(0, "doctor").stdout, "would shut out Talos's API")
	s.edit(`["web"]`, `["web", "kubernetes"]`)
	s.check(s.lab.AddGuest(lab.Guest{ID: 901, Name: "nas", Host: "pve-1"}))
	s.edit("first_ip = 111", "first_ip = 111\nhosts = [\"pve-2\"]\npci \"igpu\" { pcie = true }")
	s.refused(`901 of a template belongs to the VM "nas"`)
	s.check(s.lab.DeleteGuest(901))
	s.grantPrinted()
	s.apply()
	s.expectEmptyPlan()
	worker := s.guest(811)
	contains(t, worker.Config["net0"]+worker.Config["ipconfig0"]+worker.Config["hostpci0"]+worker.Pool, "tag=7", "mtu=9000", s.lab.SecondAddress(111), "fd00:1::6f/64", "mapping=igpu", "homelab")
	contains(t, s.kubectl("get", "node", "worker-01", "-o", "yaml"), "address: "+s.lab.Address(111), "topology.kubernetes.io/zone: pve-2")

	// A token for a running cluster is unknown when planning, which the Talos provider gets wrong.
	repository := strings.Split(s.read("cluster.hcl"), "chart_repository")[1]
	s.add("addon \"proxmox-csi\" {\nchart_repository" + strings.Split(repository, "\n")[0] + "\nstorage_class \"fast\" { datastore = \"local-lvm\" }\n}")
	s.seen = len(s.lab.Events())
	s.apply()
	s.expect("cp-01 configured")
	s.expectEmptyPlan()
	contains(t, s.kubectl("-n", "csi-proxmox", "get", "configmap", "proxmox-csi-plugin", "-o", "jsonpath={.data.values}"), `"storage":"local-lvm"`)
	stored := string(must(base64.StdEncoding.DecodeString(s.kubectl("-n", "csi-proxmox", "get", "secret", "proxmox-csi-plugin", "-o", `jsonpath={.data.config\.yaml}`))))
	if output := s.in("tofu").run(tool(t, "tofu"), "output", "-raw", "proxmox_csi_config").stdout; stored != output {
		t.Error("the Secret and the output differ")
	}
	contains(t, stored, "talosgen-homelab-csi@pve!csi", "/api2/json")
	_, secret, _ := strings.Cut(stored, `"token_secret": "`)
	s.secrets = append(s.secrets, strings.Split(secret, `"`)[0])
	s.expectPrivate("tofu")

	s.bumpTalos()
	s.talosgen(0, "destroy", "--auto-approve")
	if left := len(s.lab.Guests()) + len(s.lab.Volumes()); left > 0 {
		t.Errorf("destroy left %v and %v", s.lab.Guests(), s.lab.Volumes())
	}
}

func TestLongDataDisks(t *testing.T) {
	s := smallSite(t)
	s.edit("first_ip = 111", `first_ip = 111
data_disk "a" { size = "11GiB" }
data_disk "b" { size = "12GiB" }
data_disk "c" { size = "13GiB" }
data_disk "raw" {
size = "15GiB"
mount = false
}`)
	s.apply()
	before := s.guest(811).Config
	s.edit(`data_disk "b" { size = "12GiB" }`, "")
	s.refused("data_disk scsi2: 12GiB → none", "1 to lose a data disk", "--allow-destroy worker-01")
	s.apply("--allow-destroy=worker-01")
	s.expect("worker-01 configured")
	if after := s.guest(811).Config; after["scsi2"] != "" || after["scsi1"] != before["scsi1"] || after["scsi3"] != before["scsi3"] {
		t.Errorf("the disks went from %v to %v", before, after)
	}
	s.expectEmptyPlan()

	s.edit("mount = false", "mount = true")
	s.refused("data_disk raw", "can format it", "--allow-destroy worker-01")
	s.edit("mount = true", "mount = false")
}

func TestLongAddonsManifestsAndSecrets(t *testing.T) {
	s := smallSite(t)
	s.write("key.bin", "\x00\xff")
	s.add(`addon "cilium" {}
addon "flux" {
  manage = "bootstrap"
  values = { a = "$${b}" }
}
addon "metrics-server" {}
manifest "note" { content = "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}" }
secret "age" {
  namespace = "flux-system"
  from_env  = { key = "AGE_KEY" }
  from_file = { bin = "key.bin" }
}`)
	s.shell = s.mirrorCharts()
	s.refused("AGE_KEY, which is not set")
	const value = "the value of a secret"
	s.shell, s.secrets = s.with("AGE_KEY="+value), append(s.secrets, value, base64.StdEncoding.EncodeToString([]byte(value)))
	s.apply()
	s.expectEmptyPlan()
	s.expectPrivate("tofu")
	s.kubectl("get", "configmap", "note")
	contains(t, s.kubectl("-n", "flux-system", "get", "secret", "age", "-o", "jsonpath={.data}"), s.secrets[len(s.secrets)-1], `"bin":"AP8="`)
	contains(t, s.kubectl("-n", "flux-system", "get", "configmap", "flux2", "-o", "jsonpath={.data.values}"), `"a":"${b}"`, `"clusterDomain":"cluster.local"`)

	// What is left to GitOps stays as it was. Cilium reaches the control planes' configs.
	s.seen = len(s.lab.Events())
	s.edit(`manage = "bootstrap"`, "manage = \"bootstrap\"\nversion = \"9.9.9\"")
	s.expectEmptyPlan()
	s.edit(`addon "metrics-server" {`, "addon \"metrics-server\" {\nversion = \"9.9.9\"", `addon "cilium" {`, "addon \"cilium\" {\nversion = \"9.9.9\"")
	contains(t, s.apply().stdout, "cluster.inlineManifests", "addon metrics-server: 3.13.1 → 9.9.9")
	s.expect("cp-01 configured")
	version := func(namespace, chart string) string {
		return s.kubectl("-n", namespace, "get", "configmap", chart, "-o", "jsonpath={.data.version}")
	}
	s.equal("Cilium's chart", "9.9.9", version("kube-system", "cilium"))
	if s.equal("the chart", "9.9.9", version("kube-system", "metrics-server")); version("flux-system", "flux2") == "9.9.9" {
		t.Error("what is left to GitOps was changed")
	}

	// A secret, a dropped field, a download, and an edit by hand.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: fetched}\ndata: {from: %q}", r.URL.Path)
	}))
	defer server.Close()
	s.add(`manifest "fetched" { url = "` + server.URL + `/v1" }`)
	s.apply()
	s.shell = s.with("AGE_KEY=another value")
	s.edit(`from_file = { bin = "key.bin" }`, "", "/v1\"", "/v2\"")
	s.apply()
	s.equal("the secret", `{"key":"`+base64.StdEncoding.EncodeToString([]byte("another value"))+`"}`, s.kubectl("-n", "flux-system", "get", "secret", "age", "-o", "jsonpath={.data}"))
	s.kubectl("patch", "configmap", "fetched", "-p", `{"data":{"from":"a person"}}`)
	s.kubectl("-n", "flux-system", "patch", "configmap", "flux2", "-p", `{"data":{"version":"of GitOps"}}`)
	contains(t, s.apply().stdout, `the objects of manifest fetched: brought up to date`)
	s.equal("the download", "/v2", s.kubectl("get", "configmap", "fetched", "-o", "jsonpath={.data.from}"))
	s.equal("what is left to GitOps", "of GitOps", version("flux-system", "flux2"))
	s.expectEmptyPlan()

	// A chart that never renders the same, as one that makes certificates, still lies within the approved plan.
	s.edit(`addon "cilium" {`, "addon \"cilium\" {\nvalues = { random = true }")
	s.apply()
	contains(t, s.kubectl("-n", "kube-system", "get", "configmap", "cilium", "-o", "jsonpath={.data}"), `"random":`)
}

// TestLongOurManifestsAreAccepted gives the real API server every manifest of the golden cases.
func TestLongOurManifestsAreAccepted(t *testing.T) {
	s := smallSite(t)
	s.apply()
	s.write("definitions.yaml", definitionsOf("cilium")+definitionsOf("argo-cd")+definitionsOf("flux2"))
	s.kubectl("apply", "-f", "definitions.yaml")
	files := slices.DeleteFunc(must(filepath.Glob(filepath.Join(tools.Root(), "golden", "*", "tofu", "manifests", "*"))), func(name string) bool {
		return strings.HasSuffix(name, ".values.yaml")
	})
	if len(files) < 8 {
		t.Fatalf("found only %v", files)
	}
	s.kubectl("apply", "-f", strings.Join(files, ","))
}
