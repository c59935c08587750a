// Package manifests keeps the objects of the add-ons up to date. Talos itself only creates what is missing.
package manifests

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/kube"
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

// Read takes them from a control plane, which has rendered and downloaded them. missing names those
// of the spec that it does not have yet.
func Read(ctx context.Context, source talosapi.Node, addons *addon.Set) (found []Managed, missing []string, err error) {
	all, err := source.Manifests(ctx)
	if err != nil {
		return nil, nil, err
	}
	const fromConfig = "99-"
	for _, m := range all {
		if _, name, _ := strings.Cut(m.ID, "-"); !strings.HasPrefix(m.ID, fromConfig) && !strings.Contains(name, "://") {
			found = append(found, Managed{name, objectsOf(m), true})
		}
	}
	for _, wanted := range addons.Manifests {
		id := fromConfig + cmp.Or(string(wanted.URL), wanted.Name)
		switch i := slices.IndexFunc(all, func(m talosapi.Manifest) bool { return m.ID == id }); {
		case wanted.Frozen:
		case i < 0:
			missing = append(missing, wanted.Block)
		default:
			found = append(found, Managed{wanted.Block, objectsOf(all[i]), false})
		}
	}
	return found, missing, nil
}

// objectsOf leaves out Jobs, which cannot change and must not run again.
func objectsOf(m talosapi.Manifest) (objects []kube.Object) {
	for _, content := range m.Objects {
		if o := kube.NewObject(content); o.GetKind() != "Job" {
			objects = append(objects, o)
		}
	}
	return objects
}

// IsStale reports whether Apply would change one of its objects.
func (m Managed) IsStale(ctx context.Context, api *kube.Objects) (bool, error) {
	for _, o := range m.objects {
		if stale, err := m.differs(ctx, api, o); stale || err != nil {
			return stale, err
		}
	}
	return false, nil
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
type Refusal struct{ Object, Manifest, Reason string }

// Apply brings its objects up to date, server-side, and names those that this has changed. It deletes nothing.
func (m Managed) Apply(ctx context.Context, api *kube.Objects) (changed []string, refused []Refusal) {
	for _, o := range m.due(ctx, api) {
		if differed, err := api.Apply(ctx, o); err != nil {
			refused = append(refused, Refusal{o.String(), m.Name, kube.Reason(o, err)})
		} else if differed {
			changed = append(changed, o.String())
		}
	}
	return changed, refused
}
