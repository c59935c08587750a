package snapshot

import (
	"slices"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

const specOnDHCP = `
cluster "home" {
  talos_version = "1.12.4"
  vip           = "10.0.0.2"
}
proxmox { hosts = ["pve"] }
control_plane "cp" {
  count  = 1
  memory = "8GiB"
  disk   = "30GiB"
  data_disk "data" { size = "10GiB" }
}
rollout {
  node_timeout = "3m"
  check        = ["true"]
}`

func TestSpecOf(t *testing.T) {
	var diags diag.List
	c := cluster.Expand(spec.Load("cluster.hcl", []byte(specOnDHCP), nil, &diags), new(cluster.Lock), &diags)
	if c == nil {
		t.Fatal(diags.Items())
	}
	s := SpecOf(c, false)
	if s.Name != "home" || s.Endpoint != "https://10.0.0.2:6443" || s.NodeTimeout != 3*time.Minute || !s.HasCheck || s.StatesContract {
		t.Errorf("got %+v", s)
	}
	n := s.Node("cp-01")
	if n == nil || s.Node("cp-02") != nil {
		t.Fatalf("got the nodes %+v", s.Nodes)
	}
	if n.Role != talos.ControlPlane || n.Hardware[Memory] != "8192" || n.Address.IsValid() || n.LeaseOf != n.MAC || n.Locked {
		t.Errorf("got %+v", n)
	}
	if want := []Disk{{Slot: "scsi0", GiB: 30}, {Slot: "scsi1", GiB: 10}}; !slices.Equal(n.Disks, want) {
		t.Errorf("got the disks %+v, want %+v", n.Disks, want)
	}
	if schematic, found := New(s).FindSchematic(n.Schematic); !found || !slices.Contains(schematic.Extensions, "qemu-guest-agent") {
		t.Errorf("got the image %+v", schematic)
	}
}
