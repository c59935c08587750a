package change_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/spec"
)

// base has a comment where a case may add to a block.
const base = `cluster "c" {
  talos_version      = "1.12.6"
  kubernetes_version = "1.35.2"
  # cluster
}
proxmox { hosts = ["a", "b"] }
network "lan" {
  cidr    = "10.0.0.0/24"
  gateway = "10.0.0.1"
}
control_plane "cp" {
  count    = 1
  first_ip = 10
}
workers "w" {
  count    = 2
  first_ip = 20
  # pool
}
# file
`

// edit has two texts for one place of base.
type edit struct{ place, before, after string }

func (e edit) compare(t *testing.T) (*change.Report, *diag.List) {
	t.Helper()
	lock := new(cluster.Lock)
	side := func(text string) change.Side {
		var diags diag.List
		c := cluster.Expand(spec.Load("cluster.hcl", []byte(strings.Replace(base, e.place, text, 1)), nil, &diags), lock, &diags)
		configs := machineconfig.Build(c, false, &diags)
		if diags.HasErrors() {
			t.Fatal(diags.Items())
		}
		lock = cluster.ReadLock("cluster.lock.hcl", c.Lock(), &diags)
		return change.Side{Cluster: c, Configs: configs}
	}
	diags := new(diag.List)
	report, err := change.Compare(side(e.before), side(e.after), diags)
	if err != nil {
		t.Fatal(err)
	}
	return report, diags
}

func inPool(before, after string) edit { return edit{"# pool", before, after} }
func from(before, after string) edit   { return edit{before, before, after} }
func patch(machine string) string      { return "patches = [{ machine = " + machine + " }]" }

func disk(size, mount string) string {
	return fmt.Sprintf("data_disk \"d\" {\nsize = %q\nmount = %q\n}", size, mount)
}

func TestAChangeIsPutDownToItsSetting(t *testing.T) {
	const overridden = `patches = [{ machine = { nodeLabels = { a = "patch" } } }]` + "\n"
	for name, c := range map[string]struct {
		edit
		want string
	}{
		"more nodes":        {from("count    = 2", "count = 4"), "create [w-03 w-04] [count: 2 → 4]"},
		"fewer nodes":       {from("count    = 2", "count = 1"), "destroy [w-02] [count: 2 → 1]"},
		"a pool that goes":  {edit{"# file", "workers \"x\" {\ncount = 1\nfirst_ip = 30\n}", ""}, "destroy [x-01] [pool x: removed]"},
		"a pool's address":  {from("first_ip = 20", "first_ip = 30"), "replace [w-01 w-02] [first_ip: 20 → 30]"},
		"a node's address":  {inPool("", `node "w-02" { ip = "10.0.0.99" }`), "replace [w-02] [ip: 10.0.0.21 → 10.0.0.99]"},
		"the same address":  {inPool("", `node "w-02" { ip = "10.0.0.21" }`), ""},
		"a renamed network": {from(`network "lan"`, `network "home"`), ""},
		"the worst first": {
			inPool("", "on_boot = false\nnode \"w-02\" { cores = 4 }"),
			"reboot [w-02] [cores: 2 → 4 on_boot: true → false]; live [w-01] [on_boot: true → false]",
		},
		"a label that a patch overrides": {inPool(overridden+`labels = { a = "x" }`, overridden+`labels = { a = "y" }`), ""},
		"a patch":                        {inPool("", patch(`{ sysctls = { a = "1" } }`)), "live [w-01 w-02] [patches: none → pool-w-1 (machine.sysctls)]"},
		"a patch that needs a reboot":    {inPool("", patch(`{ env = { A = "1" } }`)), "reboot [w-01 w-02] [patches: none → pool-w-1 (machine.env)]"},
		"a module that is added":         {inPool("", patch(`{ kernel = { modules = [{ name = "a" }] } }`)), "live [w-01 w-02] [patches: none → pool-w-1 (machine.kernel)]"},
		"a module that goes":             {inPool(patch(`{ kernel = { modules = [{ name = "a" }] } }`), ""), "reboot [w-01 w-02] [patches: pool-w-1 → none (machine.kernel)]"},
		"a volume that grows":            {inPool(disk("1GiB", "true"), disk("2GiB", "true")), "live [w-01 w-02] [data_disk d size: 1GiB → 2GiB (Talos uses the new space from its next start)]"},
		"a partition that does not": {inPool(disk("1GiB", "/var/d"), disk("2GiB", "/var/d")),
			"live [w-01 w-02] [data_disk d size: 1GiB → 2GiB (Talos never grows this partition, so the new space stays unused)]"},
		"a data disk that goes": {inPool(disk("1GiB", "true"), ""), "destroy [w-01 w-02] [data_disk d: 1GiB → none]"},
	} {
		t.Run(name, func(t *testing.T) {
			report, diags := c.compare(t)
			var rows []string
			for _, row := range report.Rows() {
				rows = append(rows, fmt.Sprint(row.Effect, row.Nodes, row.Causes))
			}
			if got := strings.Join(rows, "; "); got != c.want || diags.HasErrors() {
				t.Errorf("got  %s\nwant %s\n%v", got, c.want, diags.Items())
			}
		})
	}
}

func TestChangesThatCannotWorkOrAreDangerous(t *testing.T) {
	keys := func(list string) string {
		return patch(`{ systemDiskEncryption = { state = { provider = "luks2", keys = [` + list + `] } } }`)
	}
	const byNode, byPhrase = `{ slot = 0, nodeID = {} }`, `{ slot = 1, static = { passphrase = "a" } }`
	const gpu = "pci \"gpu\" {}\n"
	for name, c := range map[string]struct {
		edit
		want string
	}{
		"a smaller disk":         {inPool("", `disk = "20GiB"`), "error: Disk cannot shrink"},
		"one on a new VM":        {inPool("", "disk = \"20GiB\"\ndisk_bus = \"sata\""), ""},
		"a smaller data disk":    {inPool(disk("2GiB", "true"), disk("1GiB", "true")), "error: Disk cannot shrink"},
		"a mount over a kubelet": {inPool("", disk("1GiB", "/var/lib/kubelet")), "error: Mount hides Talos's data"},
		"a mount above it":       {inPool("", disk("1GiB", "/var/lib")), "error: Mount hides Talos's data"},
		"a mount beside it":      {inPool("", disk("1GiB", "/var/lib/kube")), "warning: Mount hides a folder"},
		"a move with a device":   {inPool(gpu, gpu+`node "w-01" { host = "b" }`), "error: Node cannot move"},
		"a move without":         {inPool("", `node "w-01" { host = "b" }`), ""},
		"leaving the ISO":        {edit{"# file", `image { source = "iso" }`, ""}, "error: The ISO cannot be left"},
		"an older Kubernetes":    {from("1.35.2", "1.34.1"), "error: Kubernetes cannot make this step"},
		"encryption turned on":   {inPool("", keys(byNode)), "error: Encryption cannot change in place"},
		"all keys replaced":      {inPool(keys(byNode), keys(byPhrase)), "error: Encryption cannot change in place"},
		"a key added":            {inPool(keys(byNode), keys(byNode+", "+byPhrase)), ""},
		"another endpoint":       {edit{"# cluster", "", `vip = "10.0.0.2"`}, "warning: Cluster endpoint changes"},
		"another DNS domain":     {edit{"# cluster", "", `dns_domain = "c.local"`}, "warning: DNS domain changes"},
		"other pods":             {edit{"# cluster", "", `pod_cidrs = ["10.32.0.0/16"]`}, "warning: Pod range changes"},
		"other services":         {edit{"# cluster", "", `service_cidrs = ["10.33.0.0/20"]`}, "warning: Service range changes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, diags := c.compare(t)
			var problems []string
			for _, r := range diags.Records() {
				problems = append(problems, r.Severity+": "+r.Summary)
			}
			if got := strings.Join(slices.Compact(problems), "; "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNoFormatShowsASecretThatChanges(t *testing.T) {
	for _, machine := range []string{
		`{ registries = { config = { r = { auth = { username = "u", password = "@" } } } } }`,
		`{ env = { API_TOKEN = "@" } }`,
		`{ env = { https_proxy = "http://u:@@proxy" } }`,
		`{ kubelet = { extraConfig = { password = ["@"] } } }`,
		`{ files = [{ op = "create", path = "/var/a", content = "password: [@" }] }`,
	} {
		with := func(secret string) string { return patch(strings.Replace(machine, "@", secret, 1)) }
		for _, before := range []string{"", with("zq7xw-old")} {
			report, diags := inPool(before, with("zq7xw-new")).compare(t)
			document, err := json.Marshal(report.Document("c", diags.Records()))
			shown := report.Text() + report.Markdown("c", diags.Records()) + string(document)
			if err != nil || len(report.Nodes) != 2 || strings.Contains(shown, "zq7xw") {
				t.Errorf("want two nodes and no secret for %s: %v\n%s", machine, err, shown)
			}
		}
	}
}
