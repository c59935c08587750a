package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// Forget takes the nodes of a dead host out of etcd, Kubernetes and the state. Until then tofu
// cannot plan, since it fails to refresh their VMs.
func Forget(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI, lost []string) (err error) {
	r := newRun(p, files, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	r.needsValues = false
	return r.do(ctx, (*run).open, (*run).readState, (*run).listGuests, (*run).survey, func(r *run, ctx context.Context) error { return r.forget(ctx, lost) })
}

func (r *run) forget(ctx context.Context, lost []string) error {
	report, hosts := new(change.Report), map[spec.HostName]bool{}
	for _, name := range lost {
		record, tracked := r.records.vms[name]
		if !tracked {
			return fmt.Errorf("the state has no node %q. %s", name, diag.Suggest(name, slices.Collect(maps.Keys(r.records.vms)), `"talosgen status" lists them.`))
		}
		switch n := r.node(name); {
		case n.isOurs() || r.kubeErr == nil && n.object != nil && !n.object.Lost:
			r.refusal.hazard(`%s is alive. Take it out of the spec, and "talosgen apply" drains and removes it.`, name)
		case n.hostErr == nil:
			r.refusal.hazard(`The host of %s answers, so apply can deal with it: take it out of the spec, or build it anew with --replace %[1]s.`, name)
		}
		hosts[record.Host] = true
	}
	nodes := filter(r.nodes, func(n *node) bool { return slices.Contains(lost, n.name) })
	if r.member(nil) == nil {
		// Without the state's records of them, restore can build the control plane elsewhere.
		r.ui.Warnf("etcd has no quorum, so only the state forgets. %s", r.recoveryAdvice())
	}
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	for _, n := range nodes {
		report.Nodes = append(report.Nodes, change.Node{Name: n.name, Role: n.role, Causes: note("node", "forgotten; its VM stays on "+string(r.records.vms[n.name].Host), spec.Destroy)})
	}
	r.ui.Show(report.Rowwise())
	if err := r.ui.Confirm(ctx, "Forget these?", "yes"); err != nil {
		return err
	}
	if _, err := r.backUp("before-forget"); err != nil {
		return err
	}
	// The state goes last, so that running this again finishes the rest.
	for _, n := range nodes {
		if r.member(nil) == nil {
			break
		}
		if err := errors.Join(r.leaveEtcd(ctx, n), r.deleteNode(ctx, n.name)); err != nil {
			return err
		}
	}
	for _, address := range r.recordsOf(nodes, hosts) {
		if err := r.module.Forget(ctx, address); err != nil {
			return err
		}
	}
	if _, err := r.backUpAnew(ctx, "after-forget"); err != nil {
		return err
	}
	r.ui.Show(r.afterForgetting(nodes))
	return nil
}

// recordsOf lists the state's instances of nodes and of their hosts' images, the VMs last.
func (r *run) recordsOf(nodes []*node, hosts map[spec.HostName]bool) (addresses []tofu.Address) {
	for _, resource := range []tofu.Resource{imageResource, isoResource, templateResource, currentResource, initialResource, firewallResource, rulesResource, metadataResource, instanceResource, identityResource, vmResource} {
		instances, _ := tofu.Instances[struct {
			Host spec.HostName `json:"node_name"`
		}](r.state, resource) // it has been read before
		for _, key := range slices.Sorted(maps.Keys(instances)) {
			if shared := slices.Contains(sharedParts, resource); shared && hosts[instances[key].Host] || !shared && slices.Contains(names(nodes), key) {
				addresses = append(addresses, resource.Instance(key))
			}
		}
	}
	return addresses
}

func (r *run) afterForgetting(nodes []*node) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nForgot %s. Next:\n\n", diag.Join(names(nodes), "and"))
	if rest := filter(r.nodes, func(n *node) bool { return n.hostErr != nil && !slices.Contains(nodes, n) }); len(rest) > 0 {
		fmt.Fprintf(&text, "  - tofu cannot plan while the state has %s, whose host does not answer either.\n", diag.Join(names(rest), "and"))
	}
	text.WriteString("  - Take the dead host out of the spec, and run \"talosgen apply\".\n")
	text.WriteString("  - Proxmox still holds the old IDs. To build these nodes anew on other hosts, first run on one of those:\n")
	for _, n := range nodes {
		fmt.Fprintf(&text, "      rm /etc/pve/nodes/%s/qemu-server/%d.conf\n", n.guest.Host, n.guest.ID)
	}
	text.WriteString("    Or add them to their pool's skip, which gives their successors other names, IDs and addresses.\n")
	text.WriteString("  - If the host comes back, these VMs must not start: they have the cluster's keys and their old addresses.\n")
	return text.String()
}
