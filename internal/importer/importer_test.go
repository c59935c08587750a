package importer

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
)

// run imports one file, and also gives the diagnostics as they are printed.
func run(t testing.TB, name, text string) (*Result, string) {
	t.Helper()
	var diags diag.List
	result := Import([]File{{name, []byte(text)}}, &diags)
	var printed strings.Builder
	if err := diags.Print(&printed, diag.Style{}); err != nil {
		t.Fatal(err)
	}
	if (result == nil) != diags.HasErrors() {
		t.Fatalf("result = %v with these diagnostics:\n%s", result, &printed)
	}
	if result != nil && !bytes.Equal(hclwrite.Format(result.Spec), result.Spec) {
		t.Errorf("the spec is not formatted:\n%s", result.Spec)
	}
	return result, printed.String()
}

func expand(t testing.TB, text string) (*cluster.Cluster, string) {
	t.Helper()
	result, printed := run(t, "a.tfvars", text)
	if result == nil {
		t.Fatal(printed)
	}
	p, err := project.Load(project.Paths{Spec: "cluster.hcl", Lock: "lock"}, func(name string) ([]byte, error) {
		if name == "lock" {
			return nil, fs.ErrNotExist
		}
		return result.Spec, nil
	}, new(diag.List))
	if err != nil {
		t.Fatalf("%v:\n%s", err, result.Spec)
	}
	return p.Cluster, string(result.Spec)
}

const (
	moortuHosts = `
talos_k8s_cluster_vip = "192.168.1.9"
proxmox_nodes = {
  b = { control_planes = [{ name = "anna", boot_disk_storage_pool = "fast", boot_disk_size = 30 }]
        workers = [{ name = "w1", boot_disk_storage_pool = "fast", memory = 1.5, cpu_sockets = 2 }] }
  a = { control_planes = [{ name = "zoe", boot_disk_storage_pool = "slow", boot_disk_size = 30 }] }
}
`
	roeldevHosts = `
cluster_vip = "10.0.0.9"
proxmox_servers = { b = { disk_storage_pool = "fast" }, a = { disk_storage_pool = "slow", control_planes_count = 2 } }
`
)

// The expected nodes follow from each module's own expressions.
func TestNodesAreThoseOfTheModule(t *testing.T) {
	for name, c := range map[string]struct {
		vars, hardware string
		nodes          []string
	}{
		"Moortu counts hosts by name": {moortuHosts + "talos_network_dhcp = false", "iso q35 ovmf virtio host virtio-scsi-single", []string{
			"anna b 8101 192.168.1.162 2 8GiB 30GiB fast", "w1 b 8200 192.168.1.171 4 1536MiB 10GiB fast", "zoe a 8100 192.168.1.161 2 8GiB 30GiB slow"}},
		"later Moortu counts nodes by name": {moortuHosts + "talos_network_dhcp = false\nuse_kube_proxy = false", "disk q35 ovmf scsi host virtio-scsi-single", []string{
			"anna b 8100 DHCP 2 8GiB 30GiB fast", "w1 b 8200 DHCP 4 1536MiB 10GiB fast", "zoe a 8101 DHCP 2 8GiB 30GiB slow"}},
		"Moortu names from 0": {`proxmox_nodes = { a = { control_planes = [{ boot_disk_storage_pool = "x" }] } }`, "iso q35 ovmf virtio host virtio-scsi-single", []string{
			"talos-control-plane-0 a 8100 DHCP 2 8GiB 10GiB x"}},
		"0x1d has default nodes": {"talos_worker_config = []", "disk pc seabios virtio x86-64-v2-AES virtio-scsi-pci", []string{
			"talos-cp-01 ms-01 101 192.168.1.181 2 2GiB 20GiB local-lvm", "talos-cp-02 ms-01 102 192.168.1.182 2 2GiB 20GiB local-lvm", "talos-cp-03 ms-01 103 192.168.1.183 2 2GiB 20GiB local-lvm"}},
		"roeldev numbers through its groups": {roeldevHosts + `worker_nodes = [{ target_server = "b", memory = 6 }, { target_server = "a", disk_size = 50, cpu_cores = 0 }]`, "iso pc seabios virtio host virtio-scsi-pci", []string{
			"talos-control-plane-1 a 8101 10.0.0.111 2 4GiB 10GiB slow", "talos-control-plane-2 a 8102 10.0.0.112 2 4GiB 10GiB slow", "talos-control-plane-3 b 8103 10.0.0.113 2 4GiB 10GiB fast",
			"talos-worker-node-1 b 8201 10.0.0.121 4 6GiB 16GiB fast", "talos-worker-node-2 a 8202 10.0.0.122 4 16GiB 50GiB slow"}},
		"sergelogvinov counts all as a zone": {`
controlplane = { h1 = { id = 500, count = 2, cpu = 4 }, h2 = { id = 600, count = 1 } }
instances = { all = { version = "v1.35.0" }, h1 = { enabled = true }, h2 = { enabled = true, db_count = 2, db_id = 700, db_mem = 3000 } }`, "template q35 seabios scsi host virtio-scsi-single", []string{
			"controlplane-01a h1 500 172.16.0.142 4 2GiB 50GiB data", "controlplane-01b h1 501 172.16.0.141 4 2GiB 50GiB data", "controlplane-02a h2 600 172.16.0.158 2 2GiB 50GiB data",
			"db-02a h2 700 172.16.0.149 1 3000MiB 32GiB data", "db-02b h2 701 172.16.0.150 1 3000MiB 32GiB data"}},
	} {
		t.Run(name, func(t *testing.T) {
			built, _ := expand(t, c.vars)
			var nodes []string
			for _, n := range built.Nodes {
				nodes = append(nodes, fmt.Sprintf("%s %s %d %s %d %s %s %s", n.Name, n.Host, n.VMID, n.Where(), n.CPUs(), n.Memory.Val, n.Disk.Val, n.Datastore.Val))
				if got := fmt.Sprintf("%s %s %s %s %s %s", built.Image.Source.Val, n.MachineType.Val, n.BIOS.Val, n.DiskBus.Val, n.CPUType.Val, n.SCSIHardware.Val); got != c.hardware {
					t.Errorf("%s has %s, want %s", n.Name, got, c.hardware)
				}
			}
			if diff := cmp.Diff(c.nodes, slices.Sorted(slices.Values(nodes))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestVersionsFitEachOther(t *testing.T) {
	for vars, want := range map[string]string{
		"": "1.9.0 1.30.0",
		`talos_version = "1.6.7"` + "\n" + `k8s_version = "1.25.3"`: "1.9.0 1.27.0",
		`talos_version = "v1.13.2"`:                                 "1.13.2 1.31.0",
		`k8s_version = "1.34.1"`:                                    "1.11.0 1.34.1",
	} {
		c, text := expand(t, roeldevHosts+vars)
		if got := fmt.Sprint(c.TalosVersion.Val, " ", c.KubernetesVersion.Val); got != want {
			t.Errorf("%q gives %s, want %s:\n%s", vars, got, want, text)
		}
	}
}

func TestLikeNodesNeedNoBlocks(t *testing.T) {
	c, text := expand(t, roeldevHosts+`network_cidr = "10.0.0.0/16"
worker_nodes = [{ target_server = "b", count = 150 }, { target_server = "a", count = 100, memory = 64 }]`)
	if len(c.Nodes) != 253 || strings.Contains(text, "  node ") || strings.Count(text, "\nworkers ") != 2 {
		t.Errorf("%d nodes from:\n%s", len(c.Nodes), text)
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	const secret = "hunter2xyz"
	for _, line := range []string{
		`proxmox_api_token_secret = "%s"`, `harbor_password = "%s"`, `anything = "%s"`, `anything = { inner = ["%s"] }`,
		"anything = <<-EOT  \n  %s\n  EOT", `anything = %s`, `anything "%s"`, `anything = "%s`, `anything = a %s`, `%s`, `anything "%s" {}`,
		`anything = 1 # %s`, `proxmox_api_url = "https://root:%s@pve:8006"`, `proxmox_api_url = "https://%s@pve:8006"`,
		`proxmox_api_url = "https://root:a/%s@pve"`, `proxmox_api_url = "https://pve:8006/?t=%s"`, `proxmox_api_url = "https://pve/?t=a@%s"`,
		`cluster_name = "root@pam!id=%s"`, `argocd_manifest_url = "https://git.example.net/%s/raw"`,
		`worker_nodes = [{ target_server = "a", typo = 1, login = "%s", node_labels = { api_token = "%[1]s" } }]`,
		`{"proxmox_servers": {}, "x": %s}`, `{"proxmox_servers": 1, "x": "%s", "x": "%[1]s"}`, `{"x": "a\"%s\q"}`,
	} {
		name, text := "a.tfvars", roeldevHosts+fmt.Sprintf(line, secret)+"\n"
		if line[0] == '{' {
			name, text = "a.tfvars.json", fmt.Sprintf(line, secret)
		}
		result, output := run(t, name, text)
		if !strings.Contains(output, "on "+name+" line") {
			t.Errorf("%s gives no diagnostic with a line", line)
		}
		if result != nil {
			output += string(result.Spec)
		}
		if strings.Contains(output, secret) {
			t.Errorf("%s shows the secret:\n%s", line, output)
		}
	}
}

func TestHowAFileIsSavedDoesNotMatter(t *testing.T) {
	clean := roeldevHosts + `worker_nodes = [{ target_server = "b", count = 2 }]` + "\n"
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte(clean) {
		wide = append(wide, c, 0)
	}
	want, _ := run(t, "a.tfvars", clean)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", " \r\n"), "UTF-16": string(wide),
		"spaces and case": strings.NewReplacer("cluster_vip", "Cluster_VIP", `"10.0.0.9"`, `" 10.0.0.9 "`, `"b", count = 2`, `"B", COUNT = "2"`).Replace(clean),
	} {
		if got, printed := run(t, "a.tfvars", text); got == nil || !bytes.Equal(got.Spec, want.Spec) {
			t.Errorf("%s gives another spec\n%s", name, printed)
		}
	}
}

func TestExtremeInputIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`worker_nodes = [{ target_server = "a", count = 1e12 }]`:                                        "out of range",
		`worker_nodes = [{ target_server = "a", count = 3000 }, { target_server = "a", count = 3000 }]`: "Too many nodes",
		`cluster_name = "a${-"1e99999999"}"`:                                                            "Not a plain value",
		`cluster_name = { a = 1 }[1e99999999]`:                                                          "Not a plain value",
		`cluster_name = "a${1e99999999}"`:                                                               "Not a plain value",
		"x = " + strings.Repeat("!", 100_000):                                                           "Too many operators",
		"x = " + strings.Repeat("[", 100_000):                                                           "Nested too deeply",
	} {
		if result, printed := run(t, "a.tfvars", roeldevHosts+text); result != nil || !strings.Contains(printed, want) {
			t.Errorf("%.80s: want %q in:\n%.2000s", text, want, printed)
		}
	}
}
