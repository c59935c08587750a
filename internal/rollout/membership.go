package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// member finds a control plane with a healthy etcd, other than this one. It may be nil.
func (r *run) member(except *node) *node {
	if i := slices.IndexFunc(r.nodes, func(n *node) bool { return n != except && len(n.status.Members) > 0 }); i >= 0 {
		return r.nodes[i]
	}
	return nil
}

// members are etcd's, as last seen. Without a quorum there are none.
func (r *run) members() []talosapi.Member {
	if n := r.member(nil); n != nil {
		return n.status.Members
	}
	return nil
}

// leaveEtcd takes a node out of etcd, if it is in, and has another member confirm that.
func (r *run) leaveEtcd(ctx context.Context, n *node) (err error) {
	if !n.isControlPlane() {
		return nil
	}
	var peer *node
	listed := -1
	ask := func() bool {
		each(filter(r.nodes, func(o *node) bool { return o.isControlPlane() && o != n && (o.running || o.isOurs()) }), func(o *node) { r.ask(ctx, o) })
		if peer = r.member(n); peer != nil {
			listed = slices.IndexFunc(peer.status.Members, n.is)
		}
		return peer != nil
	}
	if !poll(ctx, r.nodeTimeout(), ask) {
		return fmt.Errorf("stopped before %s, since no other control plane has a healthy etcd. Bring enough of them back. %s", n.name, r.recoveryAdvice())
	} else if listed < 0 {
		return nil
	}
	r.ui.Step(n.name, "leaving etcd")
	if n.status.Etcd().Healthy {
		err = r.talos(n).LeaveEtcd(ctx)
	} else {
		err = r.talos(peer).RemoveMember(ctx, peer.status.Members[listed].ID)
	}
	if err != nil {
		return fmt.Errorf("stopped, since %s cannot be taken out of etcd: %w. Its VM is untouched; run the command again", n.name, err)
	}
	if n.status.Members = nil; !poll(ctx, r.nodeTimeout(), func() bool { return ask() && listed < 0 }) {
		return fmt.Errorf(`stopped, since etcd still counts %s, whose VM is untouched: look at "talosctl etcd members", and run the command again`, n.name)
	}
	return nil
}

// retire readies nodes to lose their VMs.
func (r *run) retire(ctx context.Context, nodes []*node) error {
	leaving := nodes
	// etcd takes no new member while an old one is dead, so all the dead go now.
	if nodes[0].isControlPlane() && r.isDown(nodes[0]) {
		leaving = filter(r.nodes, func(n *node) bool {
			return n == nodes[0] || n.isControlPlane() && (n.losesVM() && !n.isOurs() || n.fate == added && n.isWiped())
		})
	}
	if err := r.vacate(ctx, nodes); err != nil {
		return err
	}
	for _, n := range leaving {
		if err := r.leaveEtcd(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

// isWiped holds for a node that is certain to have nothing of what its name once had.
func (n *node) isWiped() bool { return n.guest == nil || n.status.Mode == talosapi.Maintenance }

func (r *run) remove(ctx context.Context, nodes []*node) error {
	if err := r.retire(ctx, nodes); err != nil {
		return err
	}
	if err := r.take(ctx, stepOf(nodes, vmParts, configParts)); err != nil {
		return err
	}
	r.nodes = filter(r.nodes, func(n *node) bool { return !slices.Contains(nodes, n) })
	return together(nodes, func(n *node) error { return r.deleteNode(ctx, n.name) })
}

// build makes nodes, in the place of whatever had their names.
func (r *run) build(ctx context.Context, nodes []*node) error {
	old := filter(nodes, func(n *node) bool { return n.fate == replaced || n.isWiped() })
	if len(old) > 0 {
		if err := r.retire(ctx, old); err != nil {
			return err
		}
	}
	if err := r.replaceVMs(ctx, nodes); err != nil {
		return err
	}
	// A new kubelet would inherit the old Node, cordoned and without its taints.
	if err := together(filter(old, func(n *node) bool { return n.object != nil || r.kubeErr != nil }), func(n *node) error { return r.deleteNode(ctx, n.name) }); err != nil {
		return err
	}
	if err := r.create(ctx, nodes); err != nil {
		return err
	}
	if err := r.comeBack(ctx, nodes, r.problem); err != nil {
		return err
	}
	return r.release(ctx, nodes)
}

// replaceVMs leaves the new VMs in maintenance mode.
func (r *run) replaceVMs(ctx context.Context, nodes []*node) error {
	nodes = filter(nodes, func(n *node) bool { return n.fate == replaced })
	if err := r.take(ctx, stepOf(nodes, vmParts)); err != nil {
		return err
	}
	for _, n := range nodes {
		n.status = talosapi.Status{Mode: talosapi.Maintenance}
		r.replacedAsAsked(n)
	}
	return nil
}

// create makes the VMs that are missing, and sends each its first config.
func (r *run) create(ctx context.Context, nodes []*node) error {
	s := stepOf(nodes, vmParts, configParts)
	for _, n := range nodes {
		// The provider cannot see that a node is blank, unless the same plan makes its VM.
		if n.status.Mode == talosapi.Maintenance {
			s.replace = append(s.replace, initialResource.Instance(n.name), currentResource.Instance(n.name))
		}
	}
	err := r.take(ctx, s)
	for _, n := range nodes {
		r.replacedAsAsked(n) // if its VM was gone already
		r.noteBuilt(n)
	}
	return err
}

// replacedAsAsked keeps the later plans from replacing a node's new VM too.
func (r *run) replacedAsAsked(n *node) {
	r.Replace = slices.DeleteFunc(r.Replace, func(name string) bool { return name == n.name })
}

// noteBuilt forgets what was observed of a node before tofu made it as the spec says.
func (r *run) noteBuilt(n *node) {
	n.guest = &proxmox.Guest{ID: proxmox.Number(n.want.VMID), Host: n.want.Host, Tags: r.cluster.Tag()}
	n.role, n.address, n.status = n.want.Role, n.want.Address(), talosapi.Status{}
	n.configured, n.running, n.stray = true, true, false
}
