package machineconfig_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
)

// built gives what is printed of oneNode after some edits, and its node's own patch.
func built(t *testing.T, edits ...string) (printed, patches string) {
	t.Helper()
	text := strings.NewReplacer(edits...).Replace(oneNode + "# file\n")
	var diags diag.List
	_, files, _ := project.Render(project.Paths{Spec: "cluster.hcl", Lock: "lock", Module: "tofu"}, func(name string) ([]byte, error) {
		if name != "cluster.hcl" {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}, &diags)
	for _, r := range diags.Records() {
		printed += r.Severity + ": " + r.Summary + ". " + r.Detail + "\n"
	}
	for name, content := range files {
		if strings.HasPrefix(name, "patches/") {
			patches += string(content)
		}
	}
	return printed, patches
}

func added(text string) []string { return []string{"# file", text} }

func TestWhatWouldNotStartIsRefused(t *testing.T) {
	const csi = "addon \"proxmox-csi\" {\nstorage_class \"a\" { datastore = \"local-lvm\" }\n}"
	on114 := func(kubernetes string) []string { return []string{"1.13.9", "1.14.1", "1.36.3", kubernetes} }
	for name, c := range map[string]struct {
		edits []string
		want  string // "" is no error
	}{
		"a controller without a driver":   {added(`defaults { scsi_hardware = "lsi53c810" }`), "Talos has no driver"},
		"the same with no disk on it":     {added("defaults {\nscsi_hardware = \"lsi\"\ndisk_bus = \"virtio\"\n}"), ""},
		"the CSI driver's ID":             {[]string{"count ", "first_id = 9999\ncount ", "# file", csi}, "VM ID is the CSI driver's"},
		"that ID without the driver":      {[]string{"count ", "first_id = 9999\ncount "}, ""},
		"a name too long for a user's ID": {[]string{`"c"`, `"` + strings.Repeat("c", 48) + `"`, "# file", csi}, "room for 47"},
		"the longest name":                {[]string{`"c"`, `"` + strings.Repeat("c", 47) + `"`, "# file", csi, `hosts = ["a"] }`, "\nhosts = [\"a\"]\nendpoint = \"10.0.0.2\"\n}"}, ""},
		"Talos 1.14 with Kubernetes 1.37": {on114("1.37.0"), ""},
		"with 1.31":                       {on114("1.31.0"), "1.32"},
		"with 1.40":                       {on114("1.40.0"), "1.37"},
	} {
		if printed, _ := built(t, c.edits...); !strings.Contains(printed, c.want) || strings.Contains(printed, "error:") != (c.want != "") {
			t.Errorf("%s: want %q, got %q", name, c.want, printed)
		}
	}
}

func TestWhatANodeIsToldForItsBoot(t *testing.T) {
	const iso, args = `image { source = "iso" }`, `defaults { kernel_args = ["quiet"] }`
	const second = "network \"san\" {\nbridge = \"vmbr1\"\ncidr = \"10.1.0.0/24\"\ngateway = \"10.1.0.1\"\n}"
	for name, c := range map[string]struct {
		edits      []string
		has, lacks string
	}{
		"an ISO installs on slot 0":        {added(iso), "/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi0", "/dev/sda"},
		"by its serial on VirtIO":          {added(iso + "\ndefaults { disk_bus = \"virtio\" }"), "/dev/disk/by-id/virtio-system", "/dev/vda"},
		"an old GRUB gets arguments":       {append(added(args), "1.13.9", "1.11.5", "1.36.3", "1.34.1"), "extraKernelArgs", "grubUseUKICmdline"},
		"a new one reads the image's":      {append(added(args), `"c" {`, "\"c\" {\nconfig_contract = \"1.11\""), "grubUseUKICmdline: true", "extraKernelArgs"},
		"the bridge's MTU stays Proxmox's": {added("network \"san\" {\ncidr = \"10.1.0.0/24\"\nmtu = 1\n}"), "hostname", "mtu"},
		"a PTP clock is a time server":     {[]string{`"c" {`, "\"c\" {\ntime_servers = [\"/dev/ptp0\"]"}, "- /dev/ptp0", "ntp"},
		"the primary's route wins":         {added(second), "metric: 512", "metric: 1024"},
	} {
		if printed, patches := built(t, c.edits...); !strings.Contains(patches, c.has) || strings.Contains(patches, c.lacks) {
			t.Errorf("%s: want %q and no %q in:\n%s%s", name, c.has, c.lacks, patches, printed)
		}
	}
}

func TestAPatchOfTheEndpointStaysWithItsNode(t *testing.T) {
	const workers = `workers "w" {
  count    = 2
  first_ip = 50
  node "w-01" { patches = [{ cluster = { controlPlane = { endpoint = "https://other:6443" } } }] }
}`
	paths := project.Paths{Spec: "cluster.hcl", Lock: "lock"}
	p, err := project.Load(paths, func(name string) ([]byte, error) {
		if name != paths.Spec {
			return nil, fs.ErrNotExist
		}
		return []byte(oneNode + workers), nil
	}, new(diag.List))
	if err != nil {
		t.Fatal(err)
	}
	if cfg, err := p.Configs.Merged(p.Cluster.Node("w-02")); err != nil || cfg.Cluster().Endpoint().String() != p.Cluster.Endpoint.String() {
		t.Errorf("w-02 has the endpoint %v, %v", cfg.Cluster().Endpoint(), err)
	}
}
