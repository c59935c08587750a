// Package manifests keeps the objects of the manifests up to date, and prunes them. Talos itself only creates what is missing.
package manifests

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/parallel"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// Managed is a manifest that talosgen keeps up to date.
type Managed struct {
	Name    string
	objects []kube.Object
	// builtIn is set for Talos's own, such as kube-proxy. People tune these by hand, so one is applied
	// only when its pods differ.
	builtIn bool
}

// All are a control plane's manifests, by their IDs in Talos.
type All map[string][]kube.Object

// fromConfig begins the ID of a manifest that the machine config has or names.
const fromConfig = "99-"

func idOf(m addon.Manifest) string { return fromConfig + cmp.Or(string(m.URL), m.Name) }

// ids are in the order in which Talos applies them.
func (all All) ids() []string { return slices.Sorted(maps.Keys(all)) }

// Read takes them from a control plane, which has rendered and downloaded them.
func Read(ctx context.Context, source talosapi.Node) (All, error) {
	found, err := source.Manifests(ctx)
	all := All{}
	for _, m := range found {
		all[m.ID] = make([]kube.Object, len(m.Objects))
		for i, content := range m.Objects {
			all[m.ID][i] = kube.NewObject(content)
		}
	}
	return all, err
}

// Managed picks those that talosgen keeps up to date. missing names those of the spec that are not there yet.
func (all All) Managed(addons *addon.Set) (found []Managed, missing []string) {
	for _, id := range all.ids() {
		if _, name, _ := strings.Cut(id, "-"); !strings.HasPrefix(id, fromConfig) && !strings.Contains(name, "://") {
			found = append(found, Managed{name, withoutJobs(all[id]), true})
		}
	}
	for _, wanted := range addons.Manifests {
		name := cmp.Or(wanted.Block, "the namespaces")
		switch objects, exists := all[idOf(wanted)]; {
		case wanted.Frozen:
		case !exists:
			missing = append(missing, name)
		default:
			found = append(found, Managed{name, withoutJobs(objects), false})
		}
	}
	return found, missing
}

// withoutJobs leaves them out, since they cannot change and must not run again.
func withoutJobs(objects []kube.Object) []kube.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o kube.Object) bool { return o.GetKind() == "Job" })
}

// Compare reports whether Apply has anything to do, and names the objects that it could not make yet.
func (m Managed) Compare(ctx context.Context, api *kube.Objects) (isStale bool, unplaced []string, err error) {
	type result struct {
		differs bool
		err     error
	}
	for i, r := range parallel.Map(m.objects, func(o kube.Object) (r result) {
		r.differs, r.err = m.differs(ctx, api, o)
		return r
	}) {
		if isStale = isStale || r.differs; r.differs && r.err != nil {
			unplaced = append(unplaced, m.objects[i].String())
		} else {
			err = cmp.Or(err, r.err)
		}
	}
	return isStale, unplaced, err
}

func (m Managed) differs(ctx context.Context, api *kube.Objects, o kube.Object) (differs bool, err error) {
	switch {
	case !m.builtIn:
		return api.Stale(ctx, o)
	case hasPods(o):
		return api.Stale(ctx, o, "spec", "template")
	}
	_, differs, err = withNewDomain(ctx, api, o)
	return differs, err
}

func hasPods(o kube.Object) bool { return o.GetKind() == "DaemonSet" || o.GetKind() == "Deployment" }

// due lists the objects to apply. Of a built-in manifest whose pods are as they should be, that is at most CoreDNS's domain.
func (m Managed) due(ctx context.Context, api *kube.Objects) (objects []kube.Object) {
	if !m.builtIn {
		return m.objects
	}
	for _, o := range m.objects {
		if !hasPods(o) {
			if next, differs, _ := withNewDomain(ctx, api, o); differs { // the next plan tells of a failure
				objects = append(objects, next)
			}
		} else if stale, err := m.differs(ctx, api, o); stale || err != nil {
			return m.objects
		}
	}
	return objects
}

// Refusal is an object that Kubernetes has not taken.
type Refusal struct {
	Object, Manifest, Reason string
	// MayPass is set if it only lacks its kind, its namespace or a webhook.
	MayPass bool
}

// Apply brings its objects up to date, server-side, and names those that this has changed. It deletes nothing.
func (m Managed) Apply(ctx context.Context, api *kube.Objects) (changed []string, refused []Refusal) {
	for _, o := range m.due(ctx, api) {
		if differed, err := api.Apply(ctx, o); err != nil {
			refused = append(refused, Refusal{o.String(), m.Name, kube.Reason(o, err), kube.MayPass(err)})
		} else if differed {
			changed = append(changed, o.String())
		}
	}
	return changed, refused
}
