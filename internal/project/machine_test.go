package project

import (
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/diag"
)

// twoNetworks has a network before the primary one, so that a NIC's place is not its network's.
var twoNetworks = strings.NewReplacer(`network "lan" {`, "network \"san\" { cidr = \"10.1.0.0/24\" }\nnetwork \"lan\" {\nprimary = true").Replace(diffSpec)

func summaries(diags *diag.List) string {
	var all []string
	for _, d := range diags.Items() {
		all = append(all, d.Summary)
	}
	return strings.Join(all, "; ")
}

func TestMachineSettingsAreChecked(t *testing.T) {
	for _, c := range []struct{ pool, node, want string }{
		{`networks = [" LAN "]`, `networks = ["lan", "san"]`, ""},
		{`networks = ["san"]`, "", "Primary network left out"},
		{"", `networks = []`, "Primary network left out"},
		{`networks = ["lna"]`, "", "Unknown network"},
		{`networks = ["lan", "lan"]`, "", "Network listed twice"},
		{`networks = ["lan"]`, `network "san" { vlan = 5 }`, "Node is not on this network"},
		{`min_memory = "4GiB"`, `min_memory = "0GiB"`, ""},
		{`min_memory = "3GiB"`, `memory = "2GiB"`, "min_memory above memory"},
		{"", `min_memory = "512MiB"`, "Too little memory"},
		{"", `annotations = { "a b" = "" }`, "Invalid annotations"},
		{"", `annotations = { "talosgen/held" = "" }`, "Invalid annotations"},
		{"", `annotations = { "talos.dev/owned-labels" = "" }`, "Invalid annotations"},
		{"", `annotations = { a = "` + strings.Repeat("x", 256<<10) + `" }`, "Annotations too large"},
		{"", `pci "gpu" { mdev = "a,rombar=0" }`, "Invalid mdev"},
		{"", `usb "10c4:ea60" {}`, "Invalid name"},
		{"usb \"aa\" {}\nusb \"bb\" {}\nusb \"cc\" {}\nusb \"dd\" {}", `usb "ee" {}`, "Too many USB devices"},
	} {
		var diags diag.List
		text := strings.NewReplacer("# pool", c.pool, "# node", c.node).Replace(twoNetworks)
		_, err := Load(Locate("cluster.hcl", ""), folder{"cluster.hcl": text}.read, &diags)
		if got := summaries(&diags); got != c.want || (err == nil) != (c.want == "") {
			t.Errorf("%s and %.60s: got %q and %v, want %q", c.pool, c.node, got, err, c.want)
		}
	}
}

func TestEditsOfMachines(t *testing.T) {
	for name, c := range map[string]struct{ before, after, effects, warns string }{
		"all networks by name":      {"", `networks = ["lan", "san"]`, "", ""},
		"no balloon by its size":    {"", `min_memory = "0GiB"`, "", ""},
		"a move with a USB device":  {`usb "stick" {}`, "usb \"stick\" {}\nhost = \"b\"", "w-01:reboot", ""},
		"protected, and replaced":   {"protection = true", `bios = "ovmf"`, "w-01:replace", "VM is protected"},
		"protected, and its disks":  {"protection = true", "protection = true\ndatastore = \"b\"", "w-01:reboot", "VM is protected"},
		"protected, and resized":    {"protection = true", "protection = true\ncores = 4", "w-01:reboot", ""},
		"protected once it is made": {"", "protection = true\nbios = \"ovmf\"", "w-01:replace", ""},
	} {
		report, diags := diffOf(t, strings.Replace(twoNetworks, "# node", c.before, 1), strings.Replace(twoNetworks, "# node", c.after, 1))
		if got := effects(report); got != c.effects || summaries(diags) != c.warns {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got, summaries(diags), c.effects, c.warns)
		}
	}
}
