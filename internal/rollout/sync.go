package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// managed is a manifest that talosgen keeps up to date. Talos itself only creates what is missing.
type managed struct {
	name    string
	objects []kube.Object
	// builtIn is set for Talos's own, such as kube-proxy. People tune these by hand, so one is applied
	// only when its pods differ.
	builtIn bool
}

// manifests reads them from a control plane, which has rendered and downloaded them. missing names
// those of the spec that it does not have yet.
func (r *run) manifests(ctx context.Context) (found []managed, missing []string, err error) {
	source := r.member(nil)
	if source == nil {
		return nil, nil, errors.New("no control plane is healthy")
	}
	all, err := r.talos(source).Manifests(ctx)
	if err != nil {
		return nil, nil, err
	}
	const fromConfig = "99-"
	for _, m := range all {
		if _, name, _ := strings.Cut(m.ID, "-"); !strings.HasPrefix(m.ID, fromConfig) && !strings.Contains(name, "://") {
			found = append(found, managed{name, objectsOf(m), true})
		}
	}
	for _, wanted := range r.project.Configs.Addons.Manifests {
		id := fromConfig + cmp.Or(string(wanted.URL), wanted.Name)
		if i := slices.IndexFunc(all, func(m talosapi.Manifest) bool { return m.ID == id }); i >= 0 && !wanted.Frozen {
			found = append(found, managed{wanted.Block, objectsOf(all[i]), false})
		} else if !wanted.Frozen {
			missing = append(missing, wanted.Block)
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

func (m managed) isStale(ctx context.Context, api *kube.Objects) (bool, error) {
	for _, o := range m.objects {
		var part []string
		if m.builtIn {
			if part = []string{"spec", "template"}; o.GetKind() != "DaemonSet" && o.GetKind() != "Deployment" {
				continue
			}
		}
		if stale, err := api.Stale(ctx, o, part...); stale || err != nil {
			return stale, err
		}
	}
	return false, nil
}

// findStale notes the manifests whose objects have drifted, or that an interrupted run did not get to.
func (r *run) findStale(ctx context.Context) {
	if r.stale = nil; r.kubeErr != nil || len(r.deferred) > 0 || r.applied {
		return
	}
	api, err := r.kube().Objects()
	all, _, readErr := r.manifests(ctx)
	err = cmp.Or(err, readErr)
	for _, m := range all {
		stale, compareErr := m.isStale(ctx, api)
		if err = cmp.Or(err, compareErr); stale && !slices.Contains(r.stale, m.name) {
			r.stale = append(r.stale, m.name)
		}
	}
	if err != nil && ctx.Err() == nil {
		r.ui.Warnf("The add-ons' objects cannot all be compared: %v.", err)
	}
}

// syncManifests applies the manifests, server-side. It deletes nothing.
func (r *run) syncManifests(ctx context.Context) (err error) {
	if len(r.deferred) > 0 {
		return nil
	}
	var all []managed
	var missing []string
	if !poll(ctx, min(settling, r.Timeout), func() bool {
		r.look(ctx, filter(r.nodes, (*node).isControlPlane), "")
		all, missing, err = r.manifests(ctx)
		err = cmp.Or(err, r.kubeErr)
		return err == nil
	}) {
		return fmt.Errorf("the nodes are done, but the add-ons cannot be brought up to date: %w. Run apply again", err)
	}
	if len(missing) > 0 {
		r.allow(ctx, "the control planes to download their manifests", func() bool {
			if again, still, err := r.manifests(ctx); err == nil {
				all, missing = again, still
			}
			return len(missing) == 0
		})
	}
	for _, name := range missing {
		r.ui.Warnf("The control planes have not got %s yet. Check its URL or content, and run apply again.", name)
	}
	api, err := r.kube().Objects()
	if err != nil {
		return err
	}
	var failures []string
	for _, m := range all {
		if m.builtIn {
			if stale, err := m.isStale(ctx, api); !stale && err == nil {
				continue
			}
		}
		for _, o := range m.objects {
			if changed, err := api.Apply(ctx, o); err != nil {
				failures = append(failures, fmt.Sprintf("%s, of %s: %s", o, m.name, kube.Reason(o, err)))
			} else if changed {
				r.ui.Step(m.name, o.String()+" is up to date")
			}
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("the nodes are done, but Kubernetes refuses:\n\n  %s\n\nCorrect the spec, or delete an object whose field cannot change, and run apply again", strings.Join(failures, "\n  "))
	}
	return nil
}
