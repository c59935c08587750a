package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestPendingWithoutAPlan(t *testing.T) {
	pendingOfW1 := func(t *testing.T, w *world) string {
		c := See(w.survey(t, Status))
		return jobWords(c.Pending(c.Node(w1)))
	}
	wants := func(e func(*snapshot.SpecNode)) edit { return wantOf(w1, e) }
	otherPatches := func(w *world) {
		record := w.state.Nodes[w1]
		record.OtherPatches = true
		w.state.Nodes[w1] = record
	}
	verifyAll(t, pendingOfW1, []scenario{
		{"nothing", asItIs, "w1"},
		{"nothing that a stopped node shows", off(w1), "w1"},
		{"nothing that shows without Proxmox or Kubernetes", with(noAnswerFrom(proxmoxAPI), noAnswerFrom(kubernetesAPI)), "w1"},
		{"a removal", notInSpec(w1), "w1 Remove (removed: destroy)"},
		{"a VM to make", vanished(w1), "w1 Add (new node: create)"},
		{"Talos", func(w *world) { w.spec.TalosVersion.Patch++ }, "w1 (talos_version: upgrade)"},
		{"the image", wants(func(n *snapshot.SpecNode) { n.Schematic = "other" }), "w1 (image: upgrade)"},
		{"Kubernetes", kubernetesWanted(35), "w1 (kubernetes_version: upgrade)"},
		{"the host", wants(func(n *snapshot.SpecNode) { n.Host = "pve3" }), "w1 (host: live)"},
		{"the ID", wants(func(n *snapshot.SpecNode) { n.VMID = 300 }), "w1 (vm_id: replace)"},
		{"memory", wants(func(n *snapshot.SpecNode) { n.Hardware[snapshot.Memory] = "8192" }), "w1 (memory: reboot)"},
		{"a disk", wants(func(n *snapshot.SpecNode) { n.Disks[0].GiB = 40 }), "w1 (disk: live)"},
		{"settings that wait for a start", vmOf(w1, func(vm *snapshot.VM) { vm.Pending = []string{"cpu"} }), "w1 (settings pending: reboot)"},
		{"patches", otherPatches, "w1 (config: live)"},
		{"a config that is not in force", patchedLive(w1), "w1 (config not in force: live)"},
		{"a staged config", stagedAndUndone(w1), "w1 (staged config withdrawn: live)"},
		{"an unfinished step", heldByEarlierRun(w1), "w1 (still held: live)"},
	})
}

func TestReadingCommands(t *testing.T) {
	for name, c := range map[string]Command{"status": Status, "backup": Backup, "read": ReadState} {
		t.Run(name, func(t *testing.T) {
			verifyAll(t, refusalsOf(c), []scenario{
				{"a healthy cluster", asItIs, ""},
				{"no cluster", newCluster, "no_cluster"},
				{"nothing but the state answers", with(noAnswerFrom(proxmoxAPI), noAnswerFrom(tofuPlan), off(cp1, cp2, cp3)), ""},
			})
		})
	}
}

func TestBackupFindsAControlPlaneThatServes(t *testing.T) {
	source := func(t *testing.T, w *world) string {
		if n := See(w.survey(t, Backup)).Serving(); n != nil {
			return string(n.Name)
		}
		return ""
	}
	verifyAll(t, source, []scenario{
		{"without Proxmox", noAnswerFrom(proxmoxAPI), "cp1"},
		{"the first is off", off(cp1), "cp2"},
		{"there is no majority", off(cp1, cp2), ""},
	})
}
