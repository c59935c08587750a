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
		var part []string
		if m.builtIn {
			part = []string{"spec", "template"}
		}
		if hasPods := o.GetKind() == "DaemonSet" || o.GetKind() == "Deployment"; m.builtIn && !hasPods {
			continue
		}
		if stale, err := api.Stale(ctx, o, part...); stale || err != nil {
			return stale, err
		}
	}
	return false, nil
}

// Refusal is an object that Kubernetes has not taken.
type Refusal struct{ Object, Manifest, Reason string }

// Apply brings its objects up to date, server-side, and names those that this has changed. It deletes nothing.
func (m Managed) Apply(ctx context.Context, api *kube.Objects) (changed []string, refused []Refusal) {
	if m.builtIn {
		if stale, err := m.IsStale(ctx, api); !stale && err == nil {
			return nil, nil
		}
	}
	for _, o := range m.objects {
		if differed, err := api.Apply(ctx, o); err != nil {
			refused = append(refused, Refusal{o.String(), m.Name, kube.Reason(o, err)})
		} else if differed {
			changed = append(changed, o.String())
		}
	}
	return changed, refused
}
