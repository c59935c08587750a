package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// configs gives the config that a node runs, or was last sent, and the one that it should run.
// Both are nil for a node that has had none.
func (r *run) configs(n *node) (before, after config.Provider, err error) {
	recorded := r.records.config(n.name)
	if before = n.status.Config; n.wanted == "" || before == nil && (recorded == "" || n.stray) {
		return nil, nil, nil
	}
	if before == nil {
		if before, err = configloader.NewFromBytes([]byte(recorded)); err != nil {
			return nil, nil, err
		}
	}
	after, err = configloader.NewFromBytes([]byte(n.wanted))
	return before, after, err
}

// describeTalos adds what happens to the config and the image of a node that keeps its VM.
func (r *run) describeTalos(ctx context.Context, n *node, changed *change.Node) error {
	add := func(causes ...change.Cause) { changed.Causes = append(changed.Causes, causes...) }
	first, current := r.planned(initialResource.Instance(n.name)), r.planned(currentResource.Instance(n.name))
	n.wanted = cmp.Or(plannedConfig(current), plannedConfig(first), r.records.config(n.name))
	if n.configure = current != nil && !current.Change.Actions.Update(); n.configure && !n.stray {
		if n.isOurs() {
			add(note("node", "the state takes charge of its config", spec.Live)...)
		} else {
			add(note("node", "left by an interrupted run, and finished", spec.Create)...)
		}
	}
	if n.status.Mode == talosapi.Maintenance || first != nil && n.running && !n.isOurs() {
		if n.fate = added; !n.configure {
			add(note("node", "in maintenance mode, so it gets its config again", spec.Create)...)
		}
		n.powerCycle = false
		return nil
	}
	// While an input is unknown, the provider plans the config that it has.
	if n.isControlPlane() && current != nil && current.Change.Actions.Update() && r.createsTokens() {
		add(note("machine config", "the add-ons' Proxmox tokens", spec.Live)...)
	}
	if n.isControlPlane() && n.status.Etcd().State == talosapi.Finished {
		n.reboot = true
		add(note("node", "has left etcd, and joins it again", spec.Reboot)...)
	}
	if n.register = n.isOurs() && r.kubeErr == nil && n.object == nil && !n.restarts(); n.register {
		add(note("node", "not in Kubernetes, so its kubelet is restarted", spec.Live)...)
	}
	before, after, err := r.configs(n)
	if err != nil || before == nil {
		return err
	}
	if n.fields, err = machineconfig.Changed(before, after); err != nil {
		return err
	}
	paths := slices.Clone(n.fields)
	// Each setting that is named takes its fields off the list.
	name := func(setting, was, is string, effect spec.Effect, fields ...string) {
		if was != is {
			add(change.NewCause(setting, was, is, effect))
			paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(fields, path) })
		}
	}
	r.describeImage(n, before, after, func(setting, was, is string, effect spec.Effect) {
		name(setting, was, is, effect, installerField)
	})
	if len(n.fields) == 0 {
		return nil
	}
	if changed.ConfigDiff, err = change.DiffConfigs(before, after); err != nil {
		return err
	}
	n.configure, n.resend = true, n.wanted == r.records.current[n.name].Config
	n.disturbs = n.disturbs || slices.ContainsFunc(n.fields, func(path string) bool { return !isUnder(path, quietFields) })
	n.oldTaints, n.newTaints = taintsOf(before), taintsOf(after)
	add(change.Formats(n.want, before, after, func(slot int) bool { return n.config.Values[fmt.Sprint(n.want.DiskBus.Val, slot)] != "" })...)
	name("kubernetes_version", kubernetesOf(before), kubernetesOf(after), spec.Upgrade, kubernetesFields...)
	name("vip", vipOf(before), vipOf(after), spec.Live)
	was, is := before.Cluster().Network(), after.Cluster().Network()
	name("pod_cidrs", strings.Join(was.PodCIDRs(), ", "), strings.Join(is.PodCIDRs(), ", "), spec.Live, podRangeField)
	name("service_cidrs", strings.Join(was.ServiceCIDRs(), ", "), strings.Join(is.ServiceCIDRs(), ", "), spec.Live, serviceRangeField)
	name("dns_domain", was.DNSDomain(), is.DNSDomain(), spec.Live, dnsDomainField)
	name("endpoint", before.Cluster().Endpoint().String(), after.Cluster().Endpoint().String(), spec.Live, endpointField)
	name("taints", taintWords(n.oldTaints), taintWords(n.newTaints), spec.Live, taintsField)
	oldLabels, newLabels := before.Machine().NodeLabels(), after.Machine().NodeLabels()
	for _, key := range slices.Sorted(maps.Keys(merged(oldLabels, newLabels))) {
		name("labels."+key, label(oldLabels, key), label(newLabels, key), spec.Live, labelsField+"."+key)
	}
	effect := spec.Live
	if r.needsReboot(ctx, n) {
		n.reboot, effect = true, spec.Reboot
	}
	if fields := change.Fields(paths); n.resend {
		add(note("machine config", strings.TrimSuffix("the node does not run the one that it was sent: "+fields, ": "), effect)...)
	} else if fields != "" || effect == spec.Reboot {
		add(note("machine config", cmp.Or(fields, "the node asks for a reboot"), effect)...)
	}
	return nil
}

func plannedConfig(c *tfjson.ResourceChange) string {
	if c == nil {
		return ""
	}
	return as[configRecord](c.Change.After).Config
}

// needsReboot asks the node, which knows best. From 1.14 it no longer tells.
func (r *run) needsReboot(ctx context.Context, n *node) (reboots bool) {
	if n.isOurs() {
		if reboots, n.objection = r.talos(n).DryRun(ctx, n.wanted); n.objection == nil && (reboots || n.status.Version.Line().Before(talos.NeverReboots)) {
			return reboots
		}
	}
	return change.ConfigEffect(n.fields) == spec.Reboot
}

// vipOf gives the first shared address of a config, in either style, or "".
func vipOf(cfg config.Provider) string {
	for _, document := range cfg.NetworkVirtualIPConfigs() {
		return document.VIP().String()
	}
	for _, device := range cfg.Machine().Network().Devices() {
		if vip := device.VIPConfig(); vip != nil {
			return vip.IP()
		}
	}
	return ""
}

// taintsOf gives the taints that a worker takes only when it first joins.
func taintsOf(cfg config.Provider) []kube.Taint {
	return as[[]kube.Taint](cfg.Machine().Kubelet().ExtraConfig()["registerWithTaints"])
}

func taintWords(taints []kube.Taint) string {
	var words []string
	for _, t := range taints {
		words = append(words, t.ToString())
	}
	return strings.Join(words, ", ")
}

func merged(a, b map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

func label(labels map[string]string, key string) string {
	if value, ok := labels[key]; ok {
		return cmp.Or(value, `""`)
	}
	return ""
}
