package rollout

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// guard gathers every reason not to apply the plan.
func (r *run) guard(context.Context) error {
	r.guardIdentity()
	r.guardData()
	if r.exists() {
		r.guardQuorum()
		r.guardReach()
		r.guardNetworks()
	}
	for _, n := range r.nodes {
		if n.hasJob() && !n.losesVM() {
			if err := r.guardInPlace(n); err != nil {
				return err
			}
		}
	}
	r.refusal.Hazards = slices.Compact(r.refusal.Hazards)
	return nil
}

// guardIdentity keeps the cluster the one that it is.
func (r *run) guardIdentity() {
	if c := r.planned(secretsResource.Address()); c != nil && !c.Change.Actions.Update() && (r.records.hasSecrets() || len(r.records.vms) > 0) {
		r.refusal.hazard("The plan makes new cluster secrets, which would lock you out of every node. Look for an override or a taint of %s. %s", secretsResource, r.restoreAdvice())
	}
	if c := r.planned(bootstrapResource.Address()); r.records.bootstrapped && c != nil && !c.Change.Actions.Update() {
		r.refusal.hazard("The plan bootstraps etcd again, which could split the cluster. Look for an override or a taint of %s.", bootstrapResource)
	}
}

// guardData lets a disk go only when its node is named.
func (r *run) guardData() {
	var unnamed []string
	for _, changed := range r.report.Nodes {
		if changed.Effect() >= spec.Replace && !slices.Contains(r.AllowDestroy, changed.Name) {
			unnamed = append(unnamed, changed.Name)
		}
	}
	if len(unnamed) > 0 {
		r.refusal.withhold("This deletes disks of %s. If you mean that, move their data and add: --allow-destroy %s", diag.Count(len(unnamed), "node"), strings.Join(unnamed, ","))
	}
}

// guardQuorum keeps etcd's data, and its majority unless the user gives that up.
func (r *run) guardQuorum() {
	// New control planes join before old ones go, and those that are down go first of all.
	holders := filter(r.nodes, func(n *node) bool {
		return n.isControlPlane() && n.guest != nil && !n.isBlank() && n.fate != added && !n.status.EtcdEmpty
	})
	joining := filter(r.nodes, func(n *node) bool { return n.fate == added && n.want.Role == talos.ControlPlane })
	doomed := filter(holders, (*node).losesVM)
	sameEndpoint := r.endpoint() == r.cluster.Endpoint.String()
	switch {
	case len(holders) == 0:
		r.refusal.hazard(`No control plane has the cluster's data any more. %s`, r.recoveryAdvice())
	case len(doomed) == len(holders) && (len(holders)+len(joining) == 1 || !sameEndpoint):
		r.refusal.hazard(`No control plane would be left with the cluster's data. Keep one as it is, or first add another behind a VIP; to start over, run "talosgen destroy".`)
	case len(doomed)+len(joining) > 0 && r.member(nil) == nil && r.hasLostQuorum(holders):
		r.refusal.hazard(`etcd has no quorum, so no control plane can join or leave it. Bring enough of them back. %s`, r.recoveryAdvice())
	}
	members := len(filter(r.nodes, func(n *node) bool {
		return n.isControlPlane() && (n.configured || n.guest != nil) && (n.fate != removed || !r.isDown(n))
	}))
	if restarted := filter(holders, func(n *node) bool { return n.restarts() && n.running && !r.isDown(n) }); len(restarted) > 0 && members < 3 && !r.AllowDowntime {
		r.refusal.withhold("With %s, the Kubernetes API stops while %s restarts; pods on workers keep running. If that is all right, add: --allow-downtime",
			diag.Count(members, "control plane"), diag.Join(names(restarted), "or"))
	}
	for _, n := range holders {
		if (members >= 3 && n.restarts() || n.losesVM()) && !r.isDown(n) && r.endpoint() == "https://"+n.apiServer().String() {
			r.ui.Warnf("The cluster's endpoint is the address of %s, so kubectl gets no answer while that is down. A vip avoids that.", n.name)
		}
	}
}

// hasLostQuorum tells a lost majority from one that is only stopped, or starting.
func (r *run) hasLostQuorum(holders []*node) bool {
	members := filter(r.nodes, func(n *node) bool { return n.isControlPlane() && n.configured })
	able := filter(holders, func(n *node) bool { return n.status.Etcd().State == talosapi.Running || !n.running && !n.losesVM() })
	return len(able) <= len(members)/2
}

// guardReach refuses the jobs that need an answer from a node which gives none.
func (r *run) guardReach() {
	var silent []string
	for _, n := range r.nodes {
		sends := n.configure || len(r.deferred) == 0 && r.planned(currentResource.Instance(n.name)) != nil
		switch {
		case n.fate != kept || !n.running:
		case !n.isOurs() && n.powerCycle:
			r.refusal.hazard("%s does not answer, so it cannot be shut down for its new hardware. Stop its VM in Proxmox, and try again.", n.name)
		case !n.isOurs() && (sends || n.restarts()):
			silent = append(silent, n.name)
		case n.objection != nil && !n.upgrade: // its new Talos may take what this one does not
			r.refusal.hazard("%s refuses a dry run of its new config, so the provider cannot tell whether that reboots: %v", n.name, n.objection)
		}
	}
	// A provider that gets no answer to its dry run sends the config in a mode that may reboot.
	if len(silent) > 0 {
		r.refusal.hazard("The config of %s changes, and without an answer from there the provider cannot tell whether that reboots. Mend what is down, build it anew with --replace, or leave it out with --only.", change.Abridge(silent))
	}
	wanted := r.cluster.KubernetesVersion.Val.Line()
	for _, n := range r.nodes {
		var runs talos.Version
		if n.isControlPlane() && !r.isSelected(n) && n.status.Config != nil && runs.UnmarshalText([]byte(kubernetesOf(n.status.Config))) == nil && runs.Line().Before(wanted) &&
			slices.ContainsFunc(r.nodes, func(o *node) bool { return o.hasJob() && o.want != nil && o.want.Role == talos.Worker }) {
			r.refusal.hazard("Workers would get Kubernetes %s before the control planes, and a kubelet must not be newer than its API server. Add the control planes to --only.", wanted)
		}
	}
}

// guardNetworks tells of the changes that Talos takes live, and Kubernetes badly.
func (r *run) guardNetworks() {
	changes := func(field string) bool {
		return slices.ContainsFunc(r.nodes, func(n *node) bool { return slices.Contains(n.fields, field) })
	}
	if changes(endpointField) {
		r.ui.Warnf("The cluster's endpoint changes. %s", change.NewEndpoint)
	}
	if changes(podRangeField) && !r.AllowDowntime {
		r.refusal.withhold("The pod range changes. %s If you mean it, add: --allow-downtime", change.NewPodRange)
	}
	if changes(serviceRangeField) && !r.AllowDowntime {
		r.refusal.withhold("The service range changes. %s If you mean it, add: --allow-downtime", change.NewServiceRange)
	}
}

// guardInPlace refuses what a node that keeps its disks cannot take.
func (r *run) guardInPlace(n *node) error {
	if vm := r.planned(vmResource.Instance(n.name)); vm != nil && vm.Change.Actions.Update() {
		r.guardVM(n, flatten(vm.Change.Before), flatten(vm.Change.After))
	}
	before, after, err := r.configs(n)
	if err != nil || before == nil || n.fate != kept {
		return err
	}
	if volume := change.Reencrypts(before, after); volume != "" {
		r.refusal.hazard("The encryption of %s on %s would be turned on or off, or lose all its keys, and the volume would then fail to open. Keep the keys that it has, in a patch if they are not those of encrypt_disks, or build the node anew with --replace %[2]s.", volume, n.name)
	}
	if vip := vipOf(before); vip != "" && vipOf(after) == "" && after.Cluster().Endpoint().Hostname() == vip {
		r.refusal.hazard("The VIP would go, while it is still the cluster's endpoint. Write in the cluster block: vip = %q", vip)
	}
	if n.status.Config == nil {
		return nil
	}
	var kubernetes talos.Version
	if kubernetes.UnmarshalText([]byte(kubernetesOf(n.status.Config))) == nil {
		if err := errors.Join(
			change.CheckTalosStep(n.status.Version, r.cluster.TalosVersion.Val, kubernetes),
			change.CheckKubernetesStep(kubernetes, r.cluster.KubernetesVersion.Val),
		); err != nil {
			r.refusal.hazard("%s.", strings.ReplaceAll(err.Error(), "\n", ". "))
		}
	}
	return nil
}

// guardVM refuses the updates that the provider plans and Proxmox cannot make, or makes too well.
func (r *run) guardVM(n *node, before, after map[string]string) {
	for _, path := range slices.Sorted(maps.Keys(before)) {
		was, _ := strconv.Atoi(before[path])
		if is, err := strconv.Atoi(after[path]); strings.HasPrefix(path, "disk.") && strings.HasSuffix(path, ".size") && err == nil && is < was {
			r.refusal.hazard("A disk of %s would shrink from %s to %s, and Proxmox only grows disks. Keep it at %[2]s, or build the node anew with --replace %[1]s.", n.name, spec.DiskSize(was), spec.DiskSize(is))
		}
	}
	if attached := r.volumes(n); n.detaches && len(attached) > 0 && (!n.isOurs() || n.stray || !r.exists()) {
		r.refusal.hazard("Changing the disks or the host of %s would detach %s, which the CSI driver or a person attached, and the node cannot be drained while it is down. Start it first.", n.name, diag.Join(attached, "and"))
	}
	if before["cdrom.0.interface"] != "" && after["cdrom.0.interface"] == "" {
		r.refusal.hazard("%s.", change.ErrLeavesISO)
	}
	if pool := before["pool_id"]; pool != "" && !r.cluster.Proxmox.ResourcePool.Stated() && r.planned(poolResource.Instance(pool)) != nil {
		r.refusal.hazard("The provider cannot take VMs out of the pool %s, and so cannot delete it. Take them out in Proxmox first.", pool)
	}
	local := before["hostpci.0.device"] != "" && n.running || r.cluster.HasLocalISO()
	if before["node_name"] != after["node_name"] && local {
		r.refusal.hazard("%s has a PCI device or an ISO of its host, so Proxmox cannot move it. Build it anew there with --replace %[1]s.", n.name)
	}
}
