package machineconfig

import (
	"fmt"
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestAnUnencryptedDataDiskGetsTheRemedyForItsCause(t *testing.T) {
	const (
		byContract = "from config contract 1.10 on (this cluster has 1.9)"
		raise      = `set config_contract = "1.10"`
	)
	for name, c := range map[string]struct{ version, contract, mount, cause, remedy string }{
		"encrypted":          {"1.10.0", "null", "true", "", ""},
		"raw":                {"1.9.0", "null", "false", "", ""},
		"mount":              {"1.10.0", "null", `"/var/lib/data"`, "at /var/mnt/data", "mount it there"},
		"contract":           {"1.10.0", `"1.9"`, "true", byContract, raise},
		"version":            {"1.9.0", "null", "true", byContract, "raise talos_version to 1.10 or later and " + raise},
		"contract and mount": {"1.10.0", `"1.9"`, `"/var/lib/data"`, byContract + " and at /var/mnt/data", raise + " and mount it there"},
	} {
		t.Run(name, func(t *testing.T) {
			text := fmt.Appendf(nil, `
cluster "c" {
  talos_version      = %q
  kubernetes_version = "1.32.0"
  config_contract    = %s
  vip                = "10.0.0.2"
}
proxmox { hosts = ["pve"] }
control_plane "cp" {
  count         = 1
  encrypt_disks = true
  data_disk "data" {
    size  = "10GiB"
    mount = %s
  }
}`, c.version, c.contract, c.mount)
			var diags diag.List
			Build(cluster.Expand(spec.Load("cluster.hcl", text, nil, &diags), new(cluster.Lock), &diags), false, &diags)

			var got, want []string
			for _, d := range diags.Items() {
				got = append(got, d.Summary+": "+d.Detail)
			}
			if c.cause != "" {
				want = append(want, "Data disk not encrypted: Talos encrypts a data disk only "+c.cause+". Keep nothing secret on it, or "+c.remedy+", which can format a disk that exists.")
			}
			if !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}
