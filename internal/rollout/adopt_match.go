package rollout

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// foundNode is a VM that may be one of the spec's nodes.
type foundNode struct {
	node
	// macs are those of its NICs in order, and addresses those that Proxmox knows of.
	macs      []spec.MAC
	addresses []netip.Addr
	hostname  string
}

func (f *foundNode) record() vmRecord {
	record := vmRecord{ID: int(f.guest.ID), Host: f.guest.Host, Name: f.guest.Name}
	for _, mac := range f.macs {
		record.NICs = append(record.NICs, nicRecord{string(mac)})
	}
	return record
}

var (
	macInNIC      = regexp.MustCompile(`(?i)=((?:[0-9a-f]{2}:){5}[0-9a-f]{2})`)
	addressInInit = regexp.MustCompile(`\bip6?=([^,/]+)/`)
)

// candidates are the old state's VMs or, where that names none, all.
func (a *adopter) candidates(ctx context.Context) (all []*foundNode) {
	for _, id := range slices.Sorted(maps.Keys(a.guests)) {
		if g := a.guests[id]; g.IsVM() && g.Template == 0 && (len(a.origin.VMs) == 0 || slices.Contains(a.origin.VMs, id)) {
			all = append(all, &foundNode{node: node{guest: &g}})
		}
	}
	each(all, func(f *foundNode) { f.read(ctx, a.api) })
	return all
}

func (f *foundNode) read(ctx context.Context, api *proxmox.Client) {
	if f.running, f.hostErr = api.Running(ctx, *f.guest); f.hostErr == nil {
		f.config, f.hostErr = api.Config(ctx, *f.guest)
	}
	for i := 0; f.config.Values[fmt.Sprint("net", i)] != ""; i++ {
		if m := macInNIC.FindStringSubmatch(f.config.Values[fmt.Sprint("net", i)]); m != nil {
			f.macs = append(f.macs, spec.MAC(strings.ToLower(m[1])))
		}
		for _, m := range addressInInit.FindAllStringSubmatch(f.config.Values[fmt.Sprint("ipconfig", i)], -1) {
			if address, err := netip.ParseAddr(m[1]); err == nil {
				f.addresses = append(f.addresses, address)
			}
		}
	}
}

// likeness counts what a VM and a node of the spec have in common. An ID or a MAC that the spec
// leaves open is no evidence, but hardly ever matches.
func (f *foundNode) likeness(want *cluster.Node) (score int) {
	for _, evidence := range []struct {
		holds  bool
		weight int
	}{
		{slices.Contains(f.addresses, want.Address()), 4}, {slices.Contains(f.macs, want.Primary().MAC), 4},
		{strings.EqualFold(f.guest.Name, want.VMName), 3}, {int(f.guest.ID) == want.VMID, 2},
	} {
		if evidence.holds {
			score += evidence.weight
		}
	}
	return score
}

// findNodes pairs the spec's nodes with VMs, the likest first, and has each prove itself.
func (a *adopter) findNodes(ctx context.Context) error {
	type pair struct {
		want *cluster.Node
		vm   *foundNode
	}
	var pairs []pair
	candidates := a.candidates(ctx)
	for _, want := range a.cluster.Nodes {
		for _, vm := range candidates {
			if vm.likeness(want) > 0 {
				pairs = append(pairs, pair{want, vm})
			}
		}
	}
	slices.SortStableFunc(pairs, func(x, y pair) int { return y.vm.likeness(y.want) - x.vm.likeness(x.want) })
	a.found = map[string]*foundNode{}
	for _, p := range pairs {
		if a.found[p.want.Name] == nil && p.vm.want == nil {
			p.vm.name, p.vm.want = p.want.Name, p.want
			a.found[p.want.Name] = p.vm
		}
	}
	if len(a.found) == 0 {
		var among string
		if len(a.origin.VMs) > 0 {
			among = " and is in the old state"
		}
		return fmt.Errorf("no VM has the name, ID, address or MAC of a node of the spec%s. Compare \"talosgen nodes\" with Proxmox, and check that these credentials have VM.Audit", among)
	}
	each(slices.Collect(maps.Values(a.found)), func(f *foundNode) { f.greet(ctx, a.run) })
	for _, want := range a.cluster.Nodes {
		if f := a.found[want.Name]; f != nil {
			a.checkFound(f)
		}
	}
	var left []string
	for _, vm := range candidates {
		if vm.want == nil && len(a.origin.VMs) > 0 {
			left = append(left, vm.guest.Name)
		}
	}
	if len(left) > 0 {
		a.ui.Warnf("The old state has VMs that are no node of the spec, and talosgen will leave them alone: %s.", change.Abridge(left))
	}
	return a.refusal.orNil()
}

// greet tries the VM's addresses until Talos answers to the cluster's keys.
func (f *foundNode) greet(ctx context.Context, r *run) {
	if !f.running {
		return
	}
	if nic := slices.IndexFunc(f.want.NICs, func(nic cluster.NIC) bool { return nic.Primary }); nic < len(f.macs) {
		if lease, ok := r.lease(ctx, *f.guest, f.macs[nic]); ok && !slices.Contains(f.addresses, f.want.Address()) {
			f.addresses = slices.Insert(f.addresses, 0, lease)
		}
	}
	// Where Proxmox knows of none, the address is in the machine config alone, and the hostname must tell.
	tried := f.addresses
	if len(tried) == 0 || slices.Contains(tried, f.want.Address()) {
		tried = []netip.Addr{f.want.Address()}
	}
	for _, f.address = range tried {
		if !f.address.IsValid() {
			continue
		}
		if f.status = r.talos(&f.node).Probe(ctx); f.isOurs() {
			f.hostname, _ = r.talos(&f.node).Hostname(ctx) // without one it is refused
			return
		}
	}
}

// checkFound refuses a pair that is in doubt, or that only a rebuild could make alike.
func (a *adopter) checkFound(f *foundNode) {
	hazard := func(format string, args ...any) {
		a.refusal.hazard("%s is taken to be the VM %d, %q. %s", f.name, f.guest.ID, f.guest.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case f.hostErr != nil:
		hazard("%s", diag.Sentence(f.hostErr))
	case !f.running:
		hazard("It is off, so it cannot show that it is this cluster's. Start it.")
	case !f.address.IsValid():
		hazard("Neither the spec nor its guest agent knows its address. Give it an ip, and the credentials the privilege that \"talosgen doctor\" names.")
	case f.status.Mode == talosapi.OtherCA:
		hazard("At %s Talos answers with another certificate authority. Check that the state or the secrets are this cluster's.", f.address)
	case !f.isOurs() || f.status.Err != nil:
		hazard("At %s no Talos answers to the cluster's keys. Mend the node; or if that VM is another's, give the node its own vm_id and vm_name.", f.address)
	case !f.isCalled(f.hostname):
		hazard("Kubernetes and etcd know it as %q, and a node cannot be renamed. Call it that, with name_format or a node block; vm_name keeps the VM's name.", f.hostname)
	case f.status.Config.Machine().Type().IsControlPlane() != (f.want.Role == talos.ControlPlane):
		hazard("It is no %s. Move it to a pool of the other kind.", f.want.Role.Noun())
	case f.status.Config.Cluster().Name() != a.cluster.Name:
		a.refusal.hazard("The cluster is called %s, and cannot be renamed. Write: cluster %[1]q", f.status.Config.Cluster().Name())
	case len(f.macs) > len(f.want.NICs):
		hazard("It has %s, and would lose some. Declare a network for each, in their order.", diag.Count(len(f.macs), "NIC"))
	}
	a.refusal.Hazards = slices.Compact(a.refusal.Hazards)
}

func (a *adopter) matches() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tVM\tHOST\tADDRESS\tTALOS")
	for _, want := range a.cluster.Nodes {
		if f := a.found[want.Name]; f != nil {
			fmt.Fprintf(table, "%s\t%d %s\t%s\t%s\t%s\n", f.name, f.guest.ID, f.guest.Name, f.guest.Host, f.address, f.status.Version)
		} else {
			fmt.Fprintf(table, "%s\tnone\t-\t-\t-\n", want.Name)
		}
	}
	_ = table.Flush() // to memory
	return fmt.Sprintf("%s\nThe config contract is %s.\n", &out, a.cluster.ConfigContract.Val)
}
