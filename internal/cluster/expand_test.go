package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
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
  # network
}
control_plane "cp" {
  count    = 1
  first_ip = 10
  first_id = 100
}
workers "w" {
  count    = 3
  first_ip = 20
  first_id = 200
  # pool
}
# file
`

// edits are pairs of old and new text.
type edits []string

func (e edits) on(t *testing.T, text string) string {
	t.Helper()
	for pair := range slices.Chunk(e, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("there is no %q to edit", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

// expand takes a nil lock for none.
func expand(t *testing.T, text string, lockText []byte) (*cluster.Cluster, *diag.List) {
	t.Helper()
	diags, lock := new(diag.List), new(cluster.Lock)
	s := spec.Load("cluster.hcl", []byte(text), nil, diags)
	if diags.HasErrors() {
		t.Fatalf("the spec does not load: %v", diags.Items())
	}
	if lockText != nil {
		lock = cluster.ReadLock("cluster.lock.hcl", lockText, diags)
	}
	return cluster.Expand(s, lock, diags), diags
}

func mustExpand(t *testing.T, text string, lock []byte) *cluster.Cluster {
	t.Helper()
	c, diags := expand(t, text, lock)
	if diags.HasErrors() {
		t.Fatal(diags.Items())
	}
	return c
}

// workers gives the name, host, VM ID and address of each worker.
func workers(c *cluster.Cluster) string {
	var all []string
	for _, n := range c.Nodes[1:] {
		all = append(all, fmt.Sprint(n.Name, " ", n.Host, " ", n.VMID, " ", n.Where()))
	}
	return strings.Join(all, ", ")
}

func mustReport(t *testing.T, diags *diag.List, severity, summary, detail string) {
	t.Helper()
	if !slices.ContainsFunc(diags.Records(), func(r diag.Record) bool {
		return r.Severity == severity && r.Summary == summary && strings.Contains(r.Detail, detail)
	}) {
		t.Errorf("want the %s %q with %q, got %+v", severity, summary, detail, diags.Records())
	}
}

// three is the count of the workers.
const three = "count    = 3"

func TestWhereNodesGo(t *testing.T) {
	for name, c := range map[string]struct {
		edits edits
		want  string
	}{
		"a count":           {nil, "w-01 a 200 10.0.0.20, w-02 b 201 10.0.0.21, w-03 a 202 10.0.0.22"},
		"a count per host":  {edits{three, "count = { b = 2, a = 1 }"}, "w-01 a 200 10.0.0.20, w-02 b 201 10.0.0.21, w-03 b 202 10.0.0.22"},
		"a skipped name":    {edits{three, "count = 2\nskip = [\"w-02\"]"}, "w-01 a 200 10.0.0.20, w-03 b 202 10.0.0.22"},
		"a first number":    {edits{three, "count = 1\nfirst_number = 7"}, "w-07 a 200 10.0.0.20"},
		"the pool's hosts":  {edits{three, "count = 2\nhosts = [\"B\"]"}, "w-01 b 200 10.0.0.20, w-02 b 201 10.0.0.21"},
		"listed nodes":      {edits{three, "node \"yew\" {}\nnode \"ash\" {}"}, "yew a 200 10.0.0.20, ash b 201 10.0.0.21"},
		"a negative offset": {edits{three, "count = 2", "first_ip = 20", "first_ip = -2"}, "w-01 a 200 10.0.0.254, w-02 b 201 10.0.0.253"},
		"a node's own settings": {
			edits{three, "count = 2\nnode \"w-02\" {\nhost = \"a\"\nvm_id = 500\nip = \"10.0.0.99\"\n}"},
			"w-01 b 200 10.0.0.20, w-02 a 500 10.0.0.99",
		},
		"a range per host": {
			edits{"# network", `host "b" { range = "10.0.0.128/25" }`},
			"w-01 a 200 10.0.0.20, w-02 b 201 10.0.0.148, w-03 a 202 10.0.0.22",
		},
		"DHCP with one reservation": {
			edits{`gateway = "10.0.0.1"`, "dhcp = true", "first_ip = 10", "", "first_ip = 20", "", "# cluster", `vip = "10.0.0.2"`, three, "count = 2\nnode \"w-02\" { ip = \"10.0.0.50\" }"},
			"w-01 a 200 DHCP, w-02 b 201 10.0.0.50",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := workers(mustExpand(t, c.edits.on(t, base), nil)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEndpoint(t *testing.T) {
	for setting, want := range map[string]string{
		"":                 "https://10.0.0.10:6443",
		`vip = "10.0.0.2"`: "https://10.0.0.2:6443",
		"vip = \"10.0.0.2\"\nendpoint = \"k8s.example.net:443\"": "https://k8s.example.net:443",
	} {
		if got := mustExpand(t, edits{"# cluster", setting}.on(t, base), nil).Endpoint.String(); got != want {
			t.Errorf("with %q: got %s, want %s", setting, got, want)
		}
	}
}

func TestTheMostParticularSettingWins(t *testing.T) {
	c := mustExpand(t, edits{
		"# file", "defaults {\ncores = 3\nmemory = \"3GiB\"\ntags = [\"all\"]\n}\nhost \"a\" {\ncores = 4\nmemory = \"5GiB\"\n}",
		"# pool", "cores = 6\ntags = [\"pool\", \"all\"]\nnode \"w-03\" { cores = 8 }",
	}.on(t, base), nil)
	for name, want := range map[string]string{
		"cp-01": "4 5GiB [all talosgen-c]",
		"w-01":  "6 5GiB [all pool talosgen-c]",
		"w-02":  "6 3GiB [all pool talosgen-c]",
		"w-03":  "8 5GiB [all pool talosgen-c]",
	} {
		if n := c.Node(name); fmt.Sprint(n.CPUs(), n.Memory.Val, n.Tags.Values()) != want {
			t.Errorf("%s: got %d %s %s, want %s", name, n.CPUs(), n.Memory.Val, n.Tags.Values(), want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const mac = `{ mac = "02:00:00:00:00:01" }`
	for _, c := range []struct {
		edits           edits
		summary, detail string
	}{
		{edits{"first_ip = 20", "first_ip = 9"}, "Address used twice", "The next free run of 3 addresses starts at 11."},
		{edits{"first_ip = 20", "first_ip = 1"}, "Address used twice", "which the gateway has"},
		{edits{"# cluster", `vip = "10.0.0.21"`}, "Address used twice", "w-02 would get 10.0.0.21, which the VIP has"},
		{edits{"first_ip = 20", "first_ip = 253"}, "Address not usable", "w-03 would get 10.0.0.255"},
		{edits{"# network", `host "b" { range = "10.0.0.128/28" }`}, "Address not usable", "outside the range 10.0.0.128/28 of b"},
		{edits{"first_ip = 20", ""}, "No address", "w-01 has no address"},
		{edits{"first_ip = 20", `first_ip = "10.0.0.20/16"`}, "Prefix length differs", "This says /16"},
		{edits{"# cluster", `vip = "10.9.0.2"`}, "VIP not usable", "10.9.0.2 is"},
		{edits{"first_id = 200", "first_id = 100"}, "VM ID used twice", "The next free run of 3 IDs starts at 101."},
		{edits{"first_id = 200", "first_id = 999999998"}, "VM ID too large", "w-03 would get 1000000000"},
		{edits{"# file", "image {\nsource = \"template\"\nfirst_template_id = 200\n}"}, "VM ID used twice", "which w-01 has"},
		{edits{"# pool", "node \"w-01\" " + mac + "\nnode \"w-02\" " + mac}, "MAC address used twice", "which w-01 has"},
		{edits{three, `node "cp-01" {}`}, "Name used twice", "already a node cp-01"},
		{edits{"# pool", `node "w-01" { vm_name = "w-02" }`}, "VM name used twice", "both be called w-02"},
		{edits{"# pool", `node "w-09" {}`}, "Unknown node", "but no w-09"},
		{edits{"# pool", `hosts = ["z"]`}, "Unknown host", "which are a and b"},
		{edits{three, "count = { a = 1 }\nnode \"w-01\" { host = \"b\" }"}, "Host is full", "no room for w-01 on b"},
		{edits{"count    = 1", "count = 0"}, "No control plane", "Raise count"},
		{edits{"count    = 1", "count = 3"}, "No shared endpoint", "3 control planes"},
		{edits{"# cluster", `endpoint = "10.0.0.20"`}, "Endpoint is a worker", "w-01"},
		{edits{"# file", `defaults { memory = "1GiB" }`}, "Too little memory", "2GiB on a control plane"},
		{edits{"# pool", `labels = { "node-role.kubernetes.io/db" = "" }`}, "Label not allowed on a worker", "node-role.kubernetes.io/db"},
		{edits{"# pool", `data_disk "d" {}`}, "Missing size", "disk d"},
		{edits{"# pool", "data_disk \"d\" { size = \"1G\" }\ndata_disk \"e\" {\nsize = \"1G\"\nmount = \"/var/mnt/d\"\n}"}, "Mount point used twice", "/var/mnt/d"},
		{edits{"# pool", "machine = \"pc\"\npci \"gpu\" { pcie = true }"}, "PCI Express needs q35", "type pc"},
		{edits{"# pool", `security_groups = ["k"]`}, "Security groups without a firewall", "firewall = true"},
		{edits{"# pool", `bios = "seabios"`, "# file", "image { secure_boot = true }"}, "Secure Boot needs UEFI", "Remove bios"},
		{edits{"# cluster", `config_contract = "1.13"`}, "Config contract too new", "Lower config_contract to 1.12"},
	} {
		t.Run(c.summary, func(t *testing.T) {
			_, diags := expand(t, c.edits.on(t, base), nil)
			mustReport(t, diags, "error", c.summary, c.detail)
		})
	}
}

func TestWarnings(t *testing.T) {
	if _, diags := expand(t, base, nil); len(diags.Items()) > 0 {
		t.Errorf("a sound spec gets %v", diags.Items())
	}
	for _, c := range []struct {
		edits           edits
		summary, detail string
	}{
		{edits{"count    = 1", "count = 2", "# cluster", `vip = "10.0.0.2"`}, "Even number of control planes", "Use 1 or 3."},
		{edits{"count    = 1", "count = 3", "# cluster", `endpoint = "10.0.0.11"`}, "Endpoint is one control plane", "cp-02"},
	} {
		t.Run(c.summary, func(t *testing.T) {
			_, diags := expand(t, c.edits.on(t, base), nil)
			if mustReport(t, diags, "warning", c.summary, c.detail); diags.HasErrors() {
				t.Error(diags.Items())
			}
		})
	}
}
