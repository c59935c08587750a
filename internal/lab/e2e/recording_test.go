//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"testing"
)

// TestRecordForTfmodule writes the state and the plans that the tests of internal/tfmodule read.
func TestRecordForTfmodule(t *testing.T) {
	if !*record {
		t.Skip("it runs only with -record")
	}
	s := smallSite(t)
	s.edit("first_ip = 111", "first_ip = 111\ndata_disk \"a\" { size = \"10GiB\" }\n#worker#")
	keep := func(name string, content []byte) {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		must(w.Write(content))
		s.check(w.Close())
		s.check(os.WriteFile(inRepository("internal/tfmodule/testdata/"+name+".json.gz"), zipped.Bytes(), 0o644))
	}
	keepPlan := func(name string) {
		s.talosgen(0, "render")
		changes := plan(s.in("tofu"), tool(t, "tofu")).ResourceChanges
		if len(changes) == 0 {
			t.Fatalf("the plan %s is empty", name)
		}
		keep(name, must(json.Marshal(changes)))
	}
	s.talosgen(0, "plan")
	keepPlan("create")
	s.apply()
	keep("state", []byte(s.read(stateFile)))
	built, lock := s.read("cluster.hcl"), s.read("cluster.lock.hcl")
	undo := func() { s.write("cluster.hcl", built); s.write("cluster.lock.hcl", lock) }

	s.edit(`"8GiB"`, `"6GiB"`, `"10GiB" }`, `"20GiB" }`)
	s.set("worker", `data_disk "b" { size = "5GiB" }`, `labels = { a = "b" }`)
	s.write("tofu/vms_override.tf", `resource "proxmox_virtual_environment_vm" "node" { kvm_arguments = "hunter2" }`)
	keepPlan("update")
	s.check(os.Remove(s.path("tofu/vms_override.tf")))

	undo()
	s.set("worker", `disk_bus = "virtio"`)
	keepPlan("replace")

	undo()
	const vm = `proxmox_virtual_environment_vm.node["worker-01"]`
	s.in("tofu").run(tool(t, "tofu"), "state", "rm", vm)
	s.write("tofu/import.tf", "import {\nto = "+vm+"\nid = \"pve-1/811\"\n}\n")
	keepPlan("import")
}
