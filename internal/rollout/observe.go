package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// observe finds each node's VM, and asks the VM, the node and Kubernetes how they are.
func (r *run) observe(ctx context.Context) error {
	if err := r.listGuests(ctx); err != nil {
		return err
	}
	// A VM has neither name nor tags until Proxmox has made its disks.
	if creating := func(n *cluster.Node) bool { return r.guests[n.VMID].Lock == "create" }; slices.ContainsFunc(r.cluster.Nodes, creating) {
		r.allow(ctx, "Proxmox to finish creating a VM", func() bool { return r.listGuests(ctx) == nil && !slices.ContainsFunc(r.cluster.Nodes, creating) })
	}
	if err := r.survey(ctx); err != nil {
		return err
	}
	if unsure := filter(r.nodes, r.isUnsettled); len(unsure) > 0 {
		r.allow(ctx, "the nodes of an interrupted run to answer", func() bool {
			each(unsure, func(n *node) { r.examine(ctx, n) })
			return !slices.ContainsFunc(unsure, r.isUnsettled)
		})
		r.look(ctx, filter(r.nodes, (*node).isControlPlane), "")
	}
	for _, n := range r.nodes {
		if n.hostErr != nil && ctx.Err() == nil {
			lost := filter(r.nodes, func(o *node) bool { return o.guest != nil && o.guest.Host == n.guest.Host })
			return fmt.Errorf(`cannot ask the host %s about %s, and tofu could not either (%w). If the host is down, start it; if it is dead for good, run "talosgen forget %s"`,
				n.guest.Host, n.name, n.hostErr, strings.Join(names(lost), " "))
		}
	}
	return ctx.Err()
}

// isUnsettled holds for a node that a killed run has just started or told to restart, and that
// cannot be judged until that is over.
func (r *run) isUnsettled(n *node) bool {
	if !n.running || !r.records.hasSecrets() || n.status.Mode == talosapi.OtherCA || r.awaitsCertificate(n) {
		return false
	}
	doomed := n.want == nil || slices.Contains(r.Replace, n.name)
	mayBeHeld := n.isHeld() || r.kubeErr != nil && n.isControlPlane()
	return n.status.Leaving || (!n.answers() || n.status.Err != nil) && (!n.configured && n.want != nil || n.stray || mayBeHeld && !doomed)
}

// awaitsCertificate holds for a worker that may have had its config before any control plane.
// It cannot answer until one has signed its certificate.
func (r *run) awaitsCertificate(n *node) bool {
	return !n.isControlPlane() && n.status.Mode == talosapi.Silent && !slices.ContainsFunc(r.nodes, func(o *node) bool { return o.isControlPlane() && o.isOurs() })
}

// brief limits one round of questions for a command that must not hang.
func (r *run) brief(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.hurried {
		return context.WithTimeout(ctx, 3*time.Second)
	}
	return context.WithCancel(ctx)
}

func (r *run) listGuests(ctx context.Context) error {
	ctx, cancel := r.brief(ctx)
	defer cancel()
	settings, err := proxmox.Resolve(r.cluster.Proxmox)
	if err == nil && r.api == nil {
		r.api, err = proxmox.Connect(ctx, settings)
	}
	if err == nil {
		r.guests, err = r.api.Guests(ctx)
	}
	return err
}

// survey lists the nodes of the spec and the state, and asks about each once.
func (r *run) survey(ctx context.Context) error {
	r.nodes = nil
	for _, n := range r.cluster.Nodes {
		r.nodes = append(r.nodes, r.match(n.Name, n))
	}
	var recorded map[string]struct{ Pool string }
	_ = json.Unmarshal(r.state.Outputs["nodes"].Value, &recorded) // absent until an apply has ended
	for _, name := range slices.Sorted(maps.Keys(r.records.vms)) {
		if r.node(name) == nil {
			r.nodes = append(r.nodes, r.match(name, nil))
			r.node(name).pool = recorded[name].Pool
		}
	}
	each(r.nodes, func(n *node) { r.examine(ctx, n) })
	if err := r.connectKubernetes(); err != nil || !r.exists() {
		return err
	}
	r.look(ctx, nil, "")
	return nil
}

// surveyAnyway is for the commands that must work while Proxmox does not.
func (r *run) surveyAnyway(ctx context.Context) error {
	if err := r.listGuests(ctx); err != nil {
		r.ui.Warnf("The VMs' state is not known: %v.", err)
	}
	return r.survey(ctx)
}

// exists reports whether there is a cluster yet, which must then change node by node.
func (r *run) exists() bool {
	return r.records.bootstrapped || slices.ContainsFunc(r.nodes, func(n *node) bool { return n.status.Etcd().State == talosapi.Running })
}

// match pairs a node with its VM: the one that the state names, else one that bears its marks.
func (r *run) match(name string, want *cluster.Node) *node {
	n := &node{name: name, want: want, role: talos.Worker}
	if want != nil {
		n.role, n.pool, n.address = want.Role, want.Pool, want.Address()
	}
	if first, ok := r.records.initial[name]; ok {
		n.configured, n.role = true, roleIn(first.Config)
		n.address, _ = netip.ParseAddr(cmp.Or(r.records.current[name].Node, first.Node))
	}
	record, tracked := r.records.vms[name]
	if g, ok := r.guests[record.ID]; tracked && ok && g.IsVM() { // examine makes sure
		n.guest = &g
	} else if want != nil {
		if g, ok := r.guests[want.VMID]; ok && doctor.Owns(r.cluster, want, g) {
			n.guest, n.stray, n.address = &g, true, want.Address()
		}
	}
	return n
}

func roleIn(config string) talos.Role {
	if strings.Contains(config, "\n    type: worker\n") {
		return talos.Worker
	}
	return talos.ControlPlane
}

// examine asks a node's host, and then the node unless it is known to be off.
func (r *run) examine(ctx context.Context, n *node) {
	if n.status = (talosapi.Status{}); n.guest != nil {
		r.askHost(ctx, n)
	}
	if n.running || n.configured && (n.hostErr != nil || r.guests == nil) {
		r.ask(ctx, n)
	}
}

func (r *run) askHost(ctx context.Context, n *node) {
	ctx, cancel := r.brief(ctx)
	defer cancel()
	running, err := r.api.Running(ctx, *n.guest)
	var config proxmox.Config
	if err == nil {
		config, err = r.api.Config(ctx, *n.guest)
	}
	if n.hostErr = err; err != nil {
		return
	}
	n.running, n.config = running, config
	// An ID is given out again, and names such as worker-01 are common. Without our tag, the MAC must tell.
	nics := r.records.vms[n.name].NICs
	if !n.guest.HasTag(r.cluster.Tag()) && (len(nics) == 0 || !strings.Contains(strings.ToUpper(config.Values["net0"]), strings.ToUpper(nics[0].MAC))) {
		n.guest, n.running = nil, false
		return
	}
	// An interrupted run may have built the VM anew, at its new address.
	if n.want != nil && n.isGiven(n.want.Address()) {
		n.address = n.want.Address()
	}
}

// ask finds where a node is, and how.
func (r *run) ask(ctx context.Context, n *node) {
	ctx, cancel := r.brief(ctx)
	defer cancel()
	if n.want != nil && n.want.Primary().DHCP.Val && n.guest != nil && n.hostErr == nil {
		if lease, ok := r.lease(ctx, *n.guest, n.want.Primary().MAC); ok {
			n.address = lease
		}
	}
	var status talosapi.Status
	if n.address.IsValid() {
		// A node that gets its config between two calls looks like a stranger's.
		if status = r.talos(n).Probe(ctx); status.Mode == talosapi.OtherCA {
			status = r.talos(n).Probe(ctx)
		}
	}
	n.status, n.configured = status, n.configured || status.Mode == talosapi.Ours
}

// lease asks a VM's guest agent for a NIC's address. The VIP, which it may have too, is not that.
func (r *run) lease(ctx context.Context, g proxmox.Guest, mac spec.MAC) (_ netip.Addr, ok bool) {
	addresses, _ := r.api.Addresses(ctx, g, mac) // there may be no agent, or none yet
	for _, address := range addresses {
		if address != r.cluster.VIP.Val.Addr {
			return address, true
		}
	}
	return netip.Addr{}, false
}
