package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

// planImport goes from variables to a plan from an empty state, and lists the planned VMs.
func planImport(t *testing.T, sh *shell, files ...string) (vms []string) {
	t.Helper()
	tofu := tool(t, "tofu")
	sh.write("cluster.hcl", sh.run(talosgen(t), append([]string{"import"}, files...)...).stdout)
	sh.run(talosgen(t), "render")
	for _, vm := range planned[plannedVM](t, plan(offline(sh, tofu), tofu), vmResource) {
		vms = append(vms, fmt.Sprintf("%s %s %d %d %d %s:%d %s", vm.Name, vm.Host, vm.ID, vm.CPU[0].Cores, vm.Memory[0].Dedicated, vm.Disk[0].Interface, vm.Disk[0].Size, vm.BIOS))
	}
	slices.Sort(vms)
	return vms
}

func TestImportedSpecPlans(t *testing.T) {
	t.Parallel()
	got := planImport(t, newShell(t), filepath.Join(tools.Root(), "golden", "import", "moortu-later", "vars.tfvars"))
	want := []string{"cp-1 one 8100 2 8192 scsi0:20 ovmf", "node-1 two 8200 2 8192 scsi0:10 ovmf", "node-2 one 8201 2 8192 scsi0:10 ovmf"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestImportedReadmeExamplePlans(t *testing.T) {
	t.Parallel()
	readme := string(must(os.ReadFile(shared(t, "reference-systems/moortu-readme.txt"))))
	sh := newShell(t)
	_, example, _ := strings.Cut(readme, "\nproxmox_api_url")
	sh.write("config.auto.tfvars", "proxmox_api_url"+example)
	want := []string{
		"control-plane-01 pve-node-01 8100 4 14336 virtio0:100 ovmf",
		"control-plane-02 pve-node-02 8101 4 14336 virtio0:100 ovmf",
		"worker-01 pve-node-02 8200 4 14336 virtio0:100 ovmf",
		"worker-02 pve-node-02 8201 4 14336 virtio0:100 ovmf",
		"worker-03 pve-node-03 8202 4 14336 virtio0:100 ovmf",
	}
	if diff := cmp.Diff(want, planImport(t, sh, "config.auto.tfvars")); diff != "" {
		t.Error(diff)
	}
}

func TestImportRealFiles(t *testing.T) {
	type node struct {
		Name, Host string
		ID         int `json:"vm_id"`
		Cores      int
		Memory     int `json:"memory_mib"`
		Disk       int `json:"disk_gib"`
		Networks   []struct{ IPv4 string }
	}
	// The last node of each, by its module's own expressions.
	for name, want := range map[string]string{
		"0x1d":          "2: {talos-worker-01 ms-01 111 4 4096 100 [{192.168.1.191}]}",
		"moortu":        "5: {worker-03 pve-node-03 8202 4 14336 100 [{}]}",
		"roeldev":       "6: {talos-worker-node-3 host3 8203 4 4096 32 [{10.25.150.123}]}",
		"sergelogvinov": "3: {worker-00a node1 1050 2 4096 32 [{} {172.16.0.119}]}",
	} {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t)
			imported := sh.run(talosgen(t), "import", shared(t, "inputs/tfvars/"+name+".tfvars"))
			if sh.write("cluster.hcl", imported.stdout); strings.Contains(imported.stderr, "not valid until you fill in what is marked: cidr and gateway") {
				sh.edit(`"10.0.0.0/24"`, `"10.25.150.0/24"`, `gateway = "10.0.0.1"`, `gateway = "10.25.150.1"`)
			}
			sh.run(talosgen(t), "validate")
			nodes := decode[[]node](t, sh.run(talosgen(t), "nodes", "--json").stdout)
			if got := fmt.Sprintf("%d: %v", len(nodes), nodes[len(nodes)-1]); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
