package discover

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestFill(t *testing.T) {
	bridges := []proxmox.Bridge{{Name: "vmbr0"}, {Name: "vmbr2", CIDR: "10.2.0.5/24"}, {Name: "vmbr1", CIDR: "10.1.0.5/22", Gateway: "10.1.0.254"}}
	datastores := []proxmox.Datastore{
		{Name: "small", Content: "images", Active: 1, Free: 1}, {Name: "large", Content: "rootdir,images", Active: 1, Free: 2},
		{Name: "dead", Content: "images", Free: 3}, {Name: "nas", Content: "iso", Active: 1, Shared: 1},
	}
	site := Site{FreeIDs: []int{901, 1001}, Hosts: []Host{
		{"a", bridges, append([]proxmox.Datastore{{Name: "local-lvm", Content: "images", Active: 1}}, datastores...)}, {"b", bridges, datastores}, {Name: "hidden"},
	}}
	last := func(q Question) []int {
		if q.Several {
			return []int{1}
		}
		return []int{len(q.Options) - 1}
	}
	both, only := []string{"a", " B"}, []string{"a"}
	for name, c := range map[string]struct {
		given, want spec.Starter
		ask         Ask
		lacking     []string
	}{
		"the bridge with a gateway, and the largest datastore that all have": {
			given: spec.Starter{Hosts: both}, ask: Default,
			want: spec.Starter{Hosts: both, Bridge: "vmbr1", CIDR: "10.1.0.0/22", Gateway: "10.1.0.254", Datastore: "large", ImageDatastore: "nas", ImageIsShared: true, FirstID: 901},
		},
		"the bridge of a given address, and the usual datastore": {
			given: spec.Starter{Hosts: only, VIP: "10.2.0.9"}, ask: Default,
			want: spec.Starter{Hosts: only, VIP: "10.2.0.9", Bridge: "vmbr2", CIDR: "10.2.0.0/24", Datastore: "local-lvm", ImageDatastore: "nas", ImageIsShared: true, FirstID: 901},
		},
		"a subnet of no bridge's stays on the usual one": {
			given: spec.Starter{Hosts: only, CIDR: "10.9.0.0/24"}, ask: Default,
			want: spec.Starter{Hosts: only, CIDR: "10.9.0.0/24", Bridge: "vmbr0", Datastore: "local-lvm", ImageDatastore: "nas", ImageIsShared: true, FirstID: 901},
		},
		"an offset keeps its meaning in a wider subnet": {
			given: spec.Starter{Hosts: only, VIP: "10.1.2.100", FirstIP: "101"}, ask: Default,
			want: spec.Starter{Hosts: only, VIP: "10.1.2.100", FirstIP: "10.1.2.101", Bridge: "vmbr1", CIDR: "10.1.0.0/22", Gateway: "10.1.0.254", Datastore: "local-lvm", ImageDatastore: "nas", ImageIsShared: true, FirstID: 901},
		},
		"a subnet without room": {
			given: spec.Starter{Hosts: only, Workers: 600}, ask: Default,
			want: spec.Starter{Hosts: only, Workers: 600, Bridge: "vmbr1", Datastore: "local-lvm", ImageDatastore: "nas", ImageIsShared: true, FirstID: 901},
		},
		"a person's choice": {
			ask:  last,
			want: spec.Starter{Hosts: []string{"b"}, Bridge: "vmbr2", CIDR: "10.2.0.0/24", Datastore: "small", ImageDatastore: "nas", ImageIsShared: true, FirstID: 1001},
		},
		"nothing in common": {ask: Default, want: spec.Starter{Hosts: []string{"a", "b", "hidden"}, FirstID: 901}, lacking: []string{"bridge that all hosts have", "datastore that all hosts have"}},
		"an unknown host":   {given: spec.Starter{Hosts: []string{"z"}}, ask: Default, want: spec.Starter{Hosts: []string{"z"}}, lacking: []string{`host "z" that is online`}},
	} {
		lacking := site.Fill(&c.given, c.ask)
		if diff := cmp.Diff(c.want, c.given) + cmp.Diff(c.lacking, lacking); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
