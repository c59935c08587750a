package doctor_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/secret"
	"github.com/talosgen/talosgen/internal/spec"
)

// base has a comment where a case may add to a block.
const base = `cluster "c" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
}
proxmox {
  hosts = ["a"]
}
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
  count    = 2
  first_ip = 20
  first_id = 200
  # pool
}
# file
`

const tokenSecret = "0b7e5c1a-77aa-4c0e-9d55-3f1f0c2d8e41"

// answers are Proxmox's, as JSON by path.
type answers map[string]string

// sound has all that base needs: 64GiB of free memory, and 500GiB for disks.
var sound = answers{
	"/version":                   `{"version": "9.0.3"}`,
	"/nodes":                     `[{"node": "a", "status": "online", "maxcpu": 8, "maxmem": 68719476736}]`,
	"/nodes/a/storage":           storage(`"content": "iso,import"`, `"active": 1`),
	"/nodes/a/network":           `[{"iface": "vmbr0", "type": "bridge"}]`,
	"/cluster/resources":         `[]`,
	"/cluster/firewall/groups":   `[{"group": "k"}]`,
	"/cluster/firewall/groups/k": `[{"type": "in", "action": "ACCEPT", "enable": 1}]`,
	"/cluster/firewall/options":  `{"enable": 1}`,
}

func storage(local, thin string) string {
	return `[{"storage": "local", "type": "dir", "active": 1, ` + local + `},
		{"storage": "local-lvm", "type": "lvmthin", "content": "images", "avail": 536870912000, ` + thin + `}]`
}

// site is a spec, and the Proxmox that it is checked against.
type site struct {
	edits   []string // of base: old, new, and so on
	answers answers  // in place of the sound ones
	// denied holds "PRIVILEGE PATH" for what the token lacks.
	denied []string
	// hiddenID belongs to a guest that the token may not see.
	hiddenID string
}

var privileges = strings.Fields(`VM.Allocate VM.Audit VM.PowerMgmt VM.Config.CDROM VM.Config.Cloudinit VM.Config.CPU
	VM.Config.Disk VM.Config.HWType VM.Config.Memory VM.Config.Network VM.Config.Options VM.Migrate VM.Clone VM.Monitor
	VM.GuestAgent.Audit Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit SDN.Use
	Sys.AccessNetwork Sys.Audit Sys.Console Sys.Modify Mapping.Audit Mapping.Use Pool.Allocate Pool.Audit`)

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	all := maps.Clone(sound)
	maps.Copy(all, s.answers)
	path, query := strings.TrimPrefix(r.URL.Path, "/api2/json"), r.URL.Query()
	if query.Get("type") == "node" {
		path = "/nodes"
	}
	switch {
	case r.Header.Get("Authorization") != "PVEAPIToken=ci@pve!x="+tokenSecret:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method != http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case path == "/cluster/nextid" && query.Get("vmid") == s.hiddenID:
		http.Error(w, `{"errors": {"vmid": "VM `+s.hiddenID+` already exists"}}`, http.StatusBadRequest)
	case path == "/cluster/nextid":
		fmt.Fprintf(w, `{"data": %q}`, query.Get("vmid"))
	case path == "/access/permissions":
		held := map[string]int{}
		for _, name := range privileges {
			if !slices.Contains(s.denied, name+" "+query.Get("path")) {
				held[name] = 1
			}
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": map[string]any{query.Get("path"): held}})
	case all[path] == "":
		w.WriteHeader(http.StatusForbidden)
	default:
		fmt.Fprintf(w, `{"data": %s}`, all[path])
	}
}

// start serves the site on loopback, and points the environment at it.
func (s site) start(t *testing.T) (*cluster.Cluster, *addon.Set) {
	t.Helper()
	server := httptest.NewTLSServer(s)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"ENDPOINT": server.URL, "INSECURE": "true", "API_TOKEN": "ci@pve!x=" + tokenSecret, "AUTH_TICKET": "", "USERNAME": "", "PASSWORD": "",
	} {
		t.Setenv("PROXMOX_VE_"+name, value)
	}
	return s.expand(t)
}

func (s site) expand(t *testing.T) (*cluster.Cluster, *addon.Set) {
	t.Helper()
	var diags diag.List
	text := strings.NewReplacer(s.edits...).Replace(base)
	loaded := spec.Load("cluster.hcl", []byte(text), nil, &diags)
	if diags.HasErrors() {
		t.Fatal(diags.Items())
	}
	c := cluster.Expand(loaded, new(cluster.Lock), &diags)
	addons := addon.Build(c, &diags)
	if diags.HasErrors() {
		t.Fatal(diags.Items())
	}
	return c, addons
}

// problems runs every check, and gives a line for each that is not OK. It leaves out the two that
// every site here has: no tofu, and a certificate of its own.
func problems(t *testing.T, c *cluster.Cluster, addons *addon.Set) []string {
	t.Helper()
	var lines []string
	for _, f := range doctor.All(t.Context(), c, addons, sourcesOf(addons), t.TempDir(), "") {
		if f.Verdict != doctor.OK && f.Subject != "binary" && f.Subject != "certificate" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", f.Verdict, f.Subject, f.Text))
		}
	}
	return lines
}

func sourcesOf(addons *addon.Set) (sources []secret.Source) {
	for _, name := range addons.Variables() {
		sources = append(sources, secret.Source{Env: name})
	}
	return sources
}
