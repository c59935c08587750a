package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/archive"
	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// recoverEtcd leaves every control plane up and without data, and starts etcd from a snapshot on
// one, which the others join. Any other change of the spec is left to apply.
func (r *run) recoverEtcd(ctx context.Context, backup *archive.Archive) error {
	nodes := filter(r.nodes, func(n *node) bool { return n.isControlPlane() || n.want != nil && n.want.Role == talos.ControlPlane })
	for _, n := range r.nodes {
		if !slices.Contains(nodes, n) {
			n.job = job{}
		}
	}
	if err := r.approveRecovery(ctx, nodes, backup.Made); err != nil {
		return err
	}
	if err := r.do(ctx, (*run).secretsFirst, (*run).prepare, (*run).importVMs, (*run).revive); err != nil {
		return err
	}
	nodes = filter(nodes, func(n *node) bool { return n.want != nil && n.want.Role == talos.ControlPlane })
	if err := r.take(ctx, stepOf(filter(r.nodes, func(n *node) bool { return n.isControlPlane() && n.fate == removed }), vmParts, configParts)); err != nil {
		return err
	}
	built := filter(nodes, func(n *node) bool { return n.fate != kept })
	if err := r.replaceVMs(ctx, built); err != nil {
		return err
	}
	// All at once and before any new one starts, or they would join what is left of the old etcd.
	if err := together(filter(nodes, func(n *node) bool { return n.fate == kept && !n.status.EtcdEmpty }), func(n *node) error {
		return r.order(ctx, n, "wiping etcd's data", r.talos(n).WipeData)
	}); err != nil {
		return err
	}
	if err := r.awaitEmptyEtcd(ctx, filter(nodes, func(n *node) bool { return n.fate == kept })); err != nil {
		return err
	}
	if err := r.create(ctx, built); err != nil {
		return err
	}
	if err := r.awaitEmptyEtcd(ctx, built); err != nil {
		return err
	}
	r.ui.Step(nodes[0].name, "starting etcd from the snapshot")
	if err := r.talos(nodes[0]).Recover(ctx, backup.Etcd); err != nil {
		return fmt.Errorf("%s did not take the snapshot: %w. Run the command again", nodes[0].name, err)
	}
	if _, err := r.backUpAnew(ctx, "after-restore"); err != nil {
		return err
	}
	if left := r.watch(ctx, nodes, nodes, r.nodeTimeout(), r.problem); left != "" {
		return fmt.Errorf(`etcd is restored, but after %s (node_timeout):%s%s "talosgen apply" waits longer`, r.cluster.Rollout.NodeTimeout.Val, left, lookAtIt)
	}
	if err := r.release(ctx, nodes); err != nil {
		return err
	}
	if r.look(ctx, nil, ""); len(r.strangers) > 0 {
		r.ui.Warnf(`Kubernetes lists %s, as it did at the backup, and the spec does not. If they are gone, run "kubectl delete node".`, change.Abridge(r.strangers))
	}
	r.ui.Show(fmt.Sprintf("\nThe control plane of %s is back. Run \"talosgen apply\" for the rest of the spec, and for workers that are newer than the backup.\n", r.cluster.Name))
	return nil
}

func (r *run) approveRecovery(ctx context.Context, nodes []*node, made time.Time) error {
	r.guardIdentity()
	report := new(change.Report)
	var unnamed []string
	for _, n := range nodes {
		causes := note("node", "built anew", spec.Create)
		switch {
		case n.want != nil && n.role != n.want.Role:
			r.refusal.hazard("The spec changes the role of %s. Undo that until the cluster is back.", n.name)
		case n.losesVM() && n.guest != nil && !n.isBlank():
			causes = note("VM", "deleted, with its disks", spec.Replace)
		case n.fate == removed:
			continue
		case n.fate != kept:
		case n.running && !n.isOurs():
			r.refusal.hazard("%s does not answer, and could come back with the old data. Build it anew with --replace %[1]s.", n.name)
		case n.status.EtcdEmpty:
			causes = note("etcd", "empty, and filled from the snapshot", spec.Live)
		default:
			causes = []change.Cause{{Setting: "etcd", Note: "its data is erased, with the rest of /var; data disks stay", Effect: spec.Destroy, DiskOnly: true}}
		}
		if causes[0].Effect >= spec.Replace && !slices.Contains(r.AllowDestroy, n.name) {
			unnamed = append(unnamed, n.name)
		}
		report.Nodes = append(report.Nodes, change.Node{Name: n.name, Role: n.role, Causes: causes})
	}
	r.ui.Show(report.Rowwise())
	if len(unnamed) > 0 && r.member(nil) != nil {
		r.refusal.withhold(`etcd is healthy, and all that was written since %s would be lost. If a node is down, "talosgen apply" mends it. If you mean to go back, add: --allow-destroy %s`, made.Local().Format(time.DateTime), strings.Join(unnamed, ","))
	} else if len(unnamed) > 0 {
		r.refusal.withhold("What is left of etcd may be newer than the snapshot, and would be erased. If you mean that, add: --allow-destroy %s", strings.Join(unnamed, ","))
	}
	if err := r.preflight(ctx); err != nil {
		return err
	}
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	if err := r.ui.Confirm(ctx, "Take Kubernetes back to "+made.Local().Format(time.DateTime)+"?", r.cluster.Name); err != nil {
		return err
	}
	return r.keepFiles(ctx)
}

func (r *run) awaitEmptyEtcd(ctx context.Context, nodes []*node) error {
	if left := r.watch(ctx, nodes, nodes, r.nodeTimeout(), func(n *node) string {
		switch {
		case !n.isOurs() || n.status.Leaving:
			return r.problem(n)
		case !n.status.EtcdEmpty:
			return "has an etcd that is not yet waiting for data"
		}
		return ""
	}); left != "" {
		return fmt.Errorf("etcd is not restored, since after %s (node_timeout):%s%s Then run the command again", r.cluster.Rollout.NodeTimeout.Val, left, lookAtIt)
	}
	return nil
}
