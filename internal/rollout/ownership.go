package rollout

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
	"github.com/talosgen/talosgen/internal/tofu"
)

// checkOwnership refuses to plan against things that are not this state's. The providers check
// none of it: one takes over any guest with the right ID, and the other sends the cluster's keys
// to whatever answers at the right address.
func (r *run) checkOwnership(ctx context.Context) error {
	if err := r.checkState(ctx); err != nil {
		return err
	}
	r.checkLock()
	r.checkAddresses(ctx)
	return errors.Join(r.checkIDs(ctx), r.refusal.orNil())
}

// checkState holds the VMs that exist to what the state knows. Destroy needs it too.
func (r *run) checkState(ctx context.Context) error {
	var unknown []string
	for _, id := range slices.Sorted(maps.Keys(r.guests)) {
		isNode := func(n *node) bool { return n.guest != nil && int(n.guest.ID) == id }
		if g := r.guests[id]; g.HasTag(r.cluster.Tag()) && (!r.records.hasSecrets() || !slices.ContainsFunc(r.nodes, isNode) && !strings.HasPrefix(g.Name, cluster.TemplatePrefix)) {
			unknown = append(unknown, g.Name)
		}
	}
	if len(unknown) > 0 && !r.records.hasSecrets() {
		r.refusal.hazard("The state is lost: Proxmox has VMs of the cluster %s (%s), and the state has none of its keys. New keys would lock you out. %s With the cluster's secrets, \"talosgen adopt\" makes a new state. To start over, delete those VMs in Proxmox.",
			r.cluster.Name, change.Abridge(unknown), r.restoreAdvice())
		return &r.refusal
	} else if len(unknown) > 0 {
		r.ui.Warnf("These VMs have the tag %s, and are in neither the state nor the spec, so they are left alone: %s.", r.cluster.Tag(), change.Abridge(unknown))
	}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(r.records.templates)) {
		if record := r.records.templates[key]; !r.guests[record.ID].HasTag(r.cluster.Tag()) {
			errs = append(errs, r.checkGone(ctx, record, templateResource.Instance(key)))
		}
	}
	var locked []string
	for _, n := range r.nodes {
		if record, tracked := r.records.vms[n.name]; tracked && (n.guest == nil || n.stray) {
			errs = append(errs, r.checkGone(ctx, record, vmResource.Instance(n.name)))
		}
		if !n.stray && n.status.Mode == talosapi.OtherCA {
			locked = append(locked, n.name)
		}
		if n.stray && n.running && !n.answers() && !r.awaitsCertificate(n) {
			r.refusal.hazard("The VM %d has the name and tag of %s, but is not in the state, and at %s nothing answers in maintenance mode or to this cluster's keys. If it is a leftover, delete it in Proxmox; otherwise choose another ID.",
				n.guest.ID, n.name, n.address)
		}
	}
	if len(locked) > 0 {
		r.refusal.hazard("This state is not that of the running cluster: %s answered with another certificate authority. It may be an old copy. %s", change.Abridge(locked), r.restoreAdvice())
	}
	return errors.Join(append(errs, r.refusal.orNil())...)
}

// checkGone makes sure that the ID of a recorded VM, which is not there, is nobody's.
func (r *run) checkGone(ctx context.Context, record vmRecord, address tofu.Address) error {
	if g, held := r.guests[record.ID]; held {
		r.refusal.hazard("The VM %s is gone, and its ID %d now belongs to %s, which tofu would change or delete. Run: %s -chdir=%s state rm '%s'",
			record.Name, record.ID, g, r.module.Binary.Kind, r.project.Module, address)
		return nil
	}
	free, err := r.api.IsFree(ctx, record.ID)
	if err == nil && !free {
		r.refusal.hazard("These credentials may not see the VM %d of %s, so tofu would take it for deleted. Grant VM.Audit on it.", record.ID, record.Name)
	}
	return err
}

// checkLock notices a lock that no longer remembers what the state does.
func (r *run) checkLock() {
	const advice = "Restore it from git."
	if contract := r.cluster.ConfigContract; r.records.contract != "" && r.records.contract != contract.String() && !contract.Stated() {
		r.refusal.hazard("The lock is lost or stale: the cluster was created under config contract %s, and would get %s. %s If there is no copy, set config_contract = %[1]q.", r.records.contract, contract.Val, advice)
	}
	var moved []string
	for _, n := range r.nodes {
		record, tracked := r.records.vms[n.name]
		if !tracked || n.want == nil || n.want.Locked {
			continue
		}
		sameMAC := len(record.NICs) == 0 || strings.EqualFold(record.NICs[0].MAC, string(n.want.NICs[0].MAC))
		if record.ID != n.want.VMID || record.Host != n.want.Host || !n.want.Primary().DHCP.Val && n.address != n.want.Address() || !sameMAC {
			moved = append(moved, n.name)
		}
	}
	if len(moved) > 0 {
		r.refusal.hazard("The lock %s is lost or stale, and without it these nodes would get another host, ID, address or MAC: %s. %s If there is no copy, give each a node block that says where it is.", r.project.Lock, change.Abridge(moved), advice)
	}
}

// checkIDs makes sure that every VM which will be created has its ID to itself.
func (r *run) checkIDs(ctx context.Context) error {
	for _, n := range r.nodes {
		if n.want == nil || n.guest != nil && int(n.guest.ID) == n.want.VMID {
			continue
		}
		if i := slices.IndexFunc(r.nodes, func(o *node) bool { return o.guest != nil && int(o.guest.ID) == n.want.VMID }); i >= 0 {
			r.refusal.hazard("%s would get the ID %d while %s still has it. Choose an ID that is free now, or remove %[3]s in an apply of its own.", n.name, n.want.VMID, r.nodes[i].name)
			continue
		}
		if err := r.checkID(ctx, n.want.VMID, n.name); err != nil {
			return err
		}
	}
	for _, t := range r.cluster.Templates {
		if doctor.OwnsTemplate(r.cluster, t, r.guests[t.VMID]) && !r.recordsOtherTemplate(t) {
			continue
		}
		if err := r.checkID(ctx, t.VMID, "a template"); err != nil {
			return err
		}
	}
	return nil
}

// recordsOtherTemplate reports whether the state has a template's ID under another key.
func (r *run) recordsOtherTemplate(t cluster.Template) bool {
	for key, record := range r.records.templates {
		if record.ID == t.VMID && key != t.Key {
			return true
		}
	}
	return false
}

func (r *run) checkID(ctx context.Context, id int, owner string) error {
	err := doctor.CheckID(ctx, r.api, r.guests, id, owner)
	if _, taken := errors.AsType[doctor.TakenError](err); taken {
		r.refusal.hazard("%s", diag.Sentence(err))
		return nil
	}
	return err
}

// recheckIDs looks again, since a question can wait a long time for its answer.
func (r *run) recheckIDs(ctx context.Context) (err error) {
	if r.guests, err = r.api.Guests(ctx); err != nil {
		return err
	}
	return errors.Join(r.checkIDs(ctx), r.refusal.orNil())
}

// checkAddresses makes sure that no Talos answers where a node is about to appear.
func (r *run) checkAddresses(ctx context.Context) {
	var mu sync.Mutex
	taken := map[*node]bool{}
	each(r.nodes, func(n *node) {
		if n.want != nil && n.want.Address().IsValid() && (!n.running || n.address != n.want.Address()) {
			listening := talosapi.Listening(ctx, netip.AddrPortFrom(n.want.Address(), constants.ApidPort))
			mu.Lock()
			defer mu.Unlock()
			taken[n] = listening
		}
	})
	for _, n := range r.nodes {
		if !taken[n] {
			continue
		}
		holder := "another machine"
		if i := slices.IndexFunc(r.nodes, func(o *node) bool { return o.running && o.address == n.want.Address() }); i >= 0 {
			holder = r.nodes[i].name
		}
		r.refusal.hazard("%s would get the address %s, where %s answers on Talos's port and could be sent its config. Choose an address that is free now.", n.name, n.want.Address(), holder)
	}
	vip := r.cluster.VIP
	ours := slices.ContainsFunc(r.nodes, func(n *node) bool {
		return n.guest != nil && n.role == talos.ControlPlane && (n.stray || strings.Contains(r.records.initial[n.name].Config+r.records.config(n.name)+n.activeConfig(), " "+vip.String()+"\n"))
	})
	answers := r.kubeErr == nil && strings.Contains(r.endpoint(), "//"+netip.AddrPortFrom(vip.Val.Addr, spec.APIPort).String())
	if !ours && !answers && vip.Stated() && talosapi.Listening(ctx, netip.AddrPortFrom(vip.Val.Addr, spec.APIPort)) {
		r.refusal.hazard("Another cluster answers at the VIP %s. Choose a free address.", vip.Val)
	}
}
