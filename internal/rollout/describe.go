package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// as reads a plan's values into a type. What the plan does not know yet stays zero.
func as[T any](values any) (v T) {
	data, _ := json.Marshal(values) // it was JSON
	_ = json.Unmarshal(data, &v)
	return v
}

// describe puts the plan into the words of "talosgen diff", and gives each node its job. It reads
// the plan and the nodes, not the spec, so it shows drift and the user's overrides too.
func (r *run) describe(ctx context.Context) error {
	r.changes = map[tofu.Address]*tfjson.ResourceChange{}
	for _, c := range r.plan.Changes {
		address := tofu.Address(c.Address)
		r.changes[address] = c
		if before, ok := c.Change.Before.(tofu.Attributes); ok && address.Resource() == vmResource {
			r.completeImport(fmt.Sprint(c.Index), before) // as importVMs will
		}
	}
	var mu sync.Mutex
	described := map[*node]change.Node{}
	if err := together(r.nodes, func(n *node) error {
		changed, err := r.describeNode(ctx, n)
		if err != nil {
			return fmt.Errorf("reading the plan for %s: %w", n.name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		described[n] = changed
		return nil
	}); err != nil {
		return err
	}
	r.report, r.deferred = new(change.Report), nil
	for _, n := range r.nodes {
		switch changed := described[n]; {
		case !r.isSelected(n) && (n.hasJob() || n.isHeld()):
			n.job, r.deferred = job{}, append(r.deferred, n.name)
		case len(changed.Causes) > 0:
			r.report.Nodes = append(r.report.Nodes, changed)
		case n.want != nil:
			r.report.Unchanged++
		}
	}
	r.findStale(ctx)
	r.report.Other = r.describeOthers()
	return nil
}

func note(setting, text string, effect spec.Effect) []change.Cause {
	return []change.Cause{{Setting: setting, Note: text, Effect: effect}}
}

func (r *run) describeNode(ctx context.Context, n *node) (change.Node, error) {
	changed := change.Node{Name: n.name, Role: n.role}
	vm := r.planned(vmResource.Instance(n.name))
	_, tracked := r.records.vms[n.name]
	switch n.job = (job{}); {
	case n.want == nil && vm == nil:
		n.fate, changed.Causes = removed, note("node", "removed, and its VM is gone already", spec.Live)
	case n.want == nil:
		n.fate, changed.Causes = removed, note("node", "removed", spec.Destroy)
	case vm != nil && vm.Change.Actions.Create() && tracked:
		n.fate, changed.Causes = added, note("VM", "deleted in Proxmox, so it is built anew", spec.Create)
	case vm != nil && vm.Change.Actions.Create():
		n.fate, changed.Causes = added, note("pool "+n.want.Pool, fmt.Sprintf("%d cores, %s of memory, a disk of %s", n.want.CPUs(), n.want.Memory.Val, n.want.Disk.Val), spec.Create)
	case vm != nil && vm.Change.Actions.Replace() && n.isBlank():
		n.fate, changed.Causes = replaced, note("VM", "half made, so it is built anew", spec.Create)
	case vm != nil && vm.Change.Actions.Replace():
		n.fate, changed.Causes = replaced, r.vmCauses(n, vm)
		changed.Causes = append(changed.Causes, r.whyReplaced(n, changed)...)
	default:
		if changed.Causes = r.describeVM(n); n.stray {
			changed.Causes = append(changed.Causes, note("VM", "left by an interrupted run, and taken back", spec.Create)...)
		}
		err := r.describeTalos(ctx, n, &changed)
		if n.isHeld() && len(changed.Causes) == 0 {
			changed.Causes = note("node", "cordoned by an interrupted run, and released", spec.Live)
		}
		return changed, err
	}
	return changed, nil
}

func (r *run) whyReplaced(n *node, changed change.Node) []change.Cause {
	if n.configured && n.role != n.want.Role {
		return []change.Cause{change.NewCause("role", n.role.Noun(), n.want.Role.Noun(), spec.Replace)}
	}
	if changed.LosesVM() {
		return nil
	}
	if slices.Contains(r.Replace, n.name) {
		return note("VM", "--replace names it", spec.Replace)
	}
	var causes []change.Cause
	for _, path := range r.planned(vmResource.Instance(n.name)).Change.ReplacePaths {
		if steps, _ := path.([]any); len(steps) > 0 {
			causes = append(causes, note(fmt.Sprint(steps[0]), providerNote, spec.Replace)...)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	if c := r.planned(identityResource.Instance(n.name)); c != nil && c.Change.Before != nil {
		type identity struct {
			Trigger string `json:"triggers_replace"`
		}
		was, is := as[identity](c.Change.Before).Trigger, as[identity](c.Change.After).Trigger
		return []change.Cause{change.NewCause("what only a rebuild changes", was, is, spec.Replace)}
	}
	return note("VM", "tofu must build it anew: it is tainted, or an override says so", spec.Replace)
}

// describeOthers lists what is planned beside the nodes, but for the module's own bookkeeping.
func (r *run) describeOthers() []change.Cause {
	var causes []change.Cause
	for _, c := range r.plan.Changes {
		verb := "updated"
		switch actions := c.Change.Actions; {
		case c.Change.Importing != nil:
			verb = "found done, and recorded"
		case actions.Create():
			verb = "created"
		case actions.Delete():
			verb = "deleted"
		case actions.Replace():
			verb = "replaced"
		}
		resource := tofu.Address(c.Address).Resource()
		name := map[tofu.Resource]string{
			imageResource: "images on the hosts", isoResource: "images on the hosts", templateResource: "templates",
			tokenResource: "the add-ons' Proxmox tokens", poolResource: "the resource pool",
			metadataResource: "metadata snippets", rulesResource: "the VMs' firewall rules",
			secretsResource: "the cluster's keys", bootstrapResource: "the bootstrap of etcd", kubeconfigResource: "the kubeconfig",
		}[resource]
		switch {
		case verb != "updated":
		case resource == secretsResource:
			name, verb = "the talosconfig's certificate", "renewed"
		case resource == kubeconfigResource && flatten(c.Change.AfterUnknown)["kubeconfig_raw"] == "true":
			name, verb = "the kubeconfig's certificate", "renewed"
		case resource == kubeconfigResource, resource == bootstrapResource: // only in the state
			continue
		}
		bookkeeping := name == "" && slices.Contains(slices.Concat(vmParts, configParts, sharedParts, []tofu.Resource{contractResource, endpointResource}), resource)
		waits := len(r.deferred) > 0 && (c.Change.Actions.Delete() || !slices.Contains(sharedParts, resource) && resource != secretsResource)
		if cause := note(cmp.Or(name, c.Address), verb, spec.None)[0]; !bookkeeping && !waits && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	for _, name := range r.stale {
		causes = append(causes, note("the objects of "+name, "brought up to date", spec.None)...)
	}
	for _, name := range r.leftovers {
		causes = append(causes, note("the Node "+name, "left by an interrupted run, and deleted", spec.None)...)
	}
	if r.module.Converting {
		causes = append(causes, note("the state", "encrypted", spec.None)...)
	}
	return causes
}
