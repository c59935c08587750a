package importer

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func FuzzImport(f *testing.F) {
	f.Add(moortuHosts, false)
	f.Add(moortuHosts+"git_token = null\ntalos_name_servers = [null]", false)
	f.Add(roeldevHosts+`worker_nodes = [{ target_server = "a", data_disks = [{ size = 5, mount_point = "/var/a" }] }, null]`, false)
	f.Add(`controlplane = { a = { count = 1 } }`+"\n"+`instances = { a = { enabled = true, web_count = 1, web_id = 100, web_labels = "a=b" } }`, false)
	f.Add(`{"talos_worker_config": [{"id": 100, "name": "a", "ip": "192.168.1.5", "node": "ms-01"}]}`, true)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		name := "a.tfvars"
		if isJSON {
			name += ".json"
		}
		result, printed := run(t, name, text)
		if strings.Contains(printed, "Error: Fault in talosgen") || result != nil && !result.Valid && len(result.FillIn) == 0 {
			t.Error(printed)
		}
	})
}

// However nodes are named, placed and sized, compaction changes none of them.
func TestCompactionKeepsEachNode(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(rt, "choice") }
		lists, want := map[string]string{}, map[string]string{}
		for i, number := range rapid.SliceOfNDistinct(rapid.IntRange(0, 14), 1, 9, rapid.ID).Draw(rt, "numbers") {
			name, host, role := fmt.Sprintf(pick("w-%02d", "w-%02d", "n%d", "x%dy.lan"), number), pick("a", "b", "c"), "workers"
			if i == 0 {
				role = "control_planes"
			}
			cores, sockets, bridge, store, rack, disk := pick("2", "4"), pick("1", "1", "2"), pick("vmbr0", "vmbr1"), pick("s", "t"), pick("", "r1", "r2"), pick("", "", "5", "7")
			entry := fmt.Sprintf(`name = %q, cpu_cores = %s, cpu_sockets = %s, network_bridge = %q, boot_disk_storage_pool = %q`, name, cores, sockets, bridge, store)
			if rack != "" {
				entry += fmt.Sprintf(", node_labels = { rack = %q }", rack)
			}
			if disk != "" {
				entry += fmt.Sprintf(`, data_disks = [{ size = %s, mount_point = "/var/d" }]`, disk)
			}
			lists[host+role] += "{ " + entry + " },"
			want[name] = fmt.Sprintln(host, cores, sockets, bridge, store, rack, disk)
		}
		text := []byte("talos_network_dhcp = false\nproxmox_nodes = {\n")
		for _, host := range []string{"a", "b", "c"} {
			text = fmt.Appendf(text, "%s = { control_planes = [%s], workers = [%s] }\n", host, lists[host+"control_planes"], lists[host+"workers"])
		}
		c, printed := expand(t, string(text)+"}\n")
		for _, n := range c.Nodes {
			disk := ""
			for _, d := range n.Disks {
				disk = fmt.Sprint(int(d.Size.Val))
			}
			if got := fmt.Sprintln(n.Host, n.Cores.Val, n.Sockets.Val, n.Primary().Bridge.Val, n.Datastore.Val, n.Labels.Entries["rack"].Val, disk); got != want[n.Name] {
				rt.Fatalf("%s has %swant %s%s", n.Name, got, want[n.Name], printed)
			}
		}
	})
}
