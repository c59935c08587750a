package manifests

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// Under gives those of a control plane's manifests that a config has or names, and Talos's own.
func (all All) Under(cfg config.Provider) All {
	names := slices.Clone(cfg.Cluster().ExtraManifestURLs())
	for _, m := range cfg.Cluster().InlineManifests() {
		names = append(names, m.Name())
	}
	configured := maps.Clone(all)
	maps.DeleteFunc(configured, func(id string, _ []kube.Object) bool {
		name, isOfConfig := strings.CutPrefix(id, fromConfig)
		return isOfConfig && !slices.Contains(names, name)
	})
	return configured
}

// Planned is Under for a config that the control plane does not have yet. It lacks what is still to be downloaded.
func (all All) Planned(cfg config.Provider) All {
	planned := all.Under(cfg)
	for _, m := range cfg.Cluster().InlineManifests() {
		objects, err := kube.ParseObjects([]byte(m.Contents()))
		if planned[fromConfig+m.Name()] = objects; err != nil { // Talos, too, does without it
			delete(planned, fromConfig+m.Name())
		}
	}
	return planned
}

// Inventory compares talosgen's inventory with the manifests that a control plane has now, and those that it is to have.
func Inventory(ctx context.Context, api *kube.Client, addons *addon.Set, now, next All) (unrecorded, left []snapshot.Entry, err error) {
	recorded, err := readInventory(ctx, api)
	if err != nil {
		return nil, nil, err
	}
	exposed, err := dataInTalosInventory(ctx, api)
	if err != nil {
		return nil, nil, err
	}
	wanted, unknown := next.entries(addons)
	earlier := now.earlierEntries()
	if len(recorded)+len(wanted)+len(earlier)+len(exposed) == 0 {
		return nil, nil, nil
	}
	objects, err := api.Objects()
	if err != nil {
		return nil, nil, err
	}
	others := next.entriesOf(func(string) bool { return true })
	if err := errors.Join(canonicalise(objects, recorded), canonicalise(objects, wanted), canonicalise(objects, earlier), canonicalise(objects, others), canonicalise(objects, exposed)); err != nil {
		return nil, nil, err
	}
	kept := refsOf(others)
	earlier = append(earlier, slices.DeleteFunc(exposed, func(e snapshot.Entry) bool { return slices.Contains(kept, e.Ref) })...)
	if unrecorded, left = compareInventory(recorded, wanted, earlier, unknown); len(left) == 0 {
		return unrecorded, nil, nil
	}
	claims, err := objects.ClaimsByOwner(ctx)
	if err != nil {
		return nil, nil, err
	}
	for i, e := range left {
		live, err := objects.Get(ctx, e.Ref)
		if err != nil {
			return nil, nil, err
		}
		left[i].Stays = e.Stays || live == nil || slices.Contains(kept, e.Ref) || isTakenOver(live) || len(claims[live.GetUID()]) > 0 || mayTakeMore(live)
	}
	return unrecorded, left, nil
}

// WithoutLingering leaves out the objects of manifests that a node still has though its config has not, as it
// does while any download fails. It would make them again.
func (all All) WithoutLingering(api *kube.Client, configured All, left []snapshot.Entry) ([]snapshot.Entry, error) {
	lingering := all.entriesOf(func(name string) bool { return all[fromConfig+name] != nil && configured[fromConfig+name] == nil })
	objects, err := api.Objects()
	if err == nil {
		err = canonicalise(objects, lingering)
	}
	return slices.DeleteFunc(left, func(e snapshot.Entry) bool { return slices.Contains(refsOf(lingering), e.Ref) }), err
}

// mayTakeMore holds for a custom resource whose controller wants to act on its deletion, as that of a
// storage pool, a Flux release or an Argo CD application does.
func mayTakeMore(live *kube.Object) bool {
	group := live.GroupVersionKind().Group
	return len(live.GetFinalizers()) > 0 && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// HasLeft holds for an object that a manifest has made, and that neither talosgen nor GitOps looks after any more.
func HasLeft(ctx context.Context, api *kube.Client, live *kube.Object) (bool, error) {
	recorded, err := readInventory(ctx, api)
	isRecorded := slices.ContainsFunc(recorded, func(e snapshot.Entry) bool { return e.Ref == live.Ref(e.Namespace) })
	return err == nil && !isRecorded && !isTakenOver(live), err
}

// compareInventory gives the entries to write, and those that have left. An earlier object that was never recorded is
// written too, but only to be hidden from Talos once it has left. The manifests in unknown may still have anything.
func compareInventory(recorded, wanted, earlier []snapshot.Entry, unknown []string) (unrecorded, left []snapshot.Entry) {
	stored, isWanted := map[snapshot.Ref]snapshot.Entry{}, map[snapshot.Ref]bool{}
	for _, e := range recorded {
		stored[e.Ref] = e
	}
	for _, e := range wanted {
		if !isWanted[e.Ref] && stored[e.Ref] != e {
			unrecorded = append(unrecorded, e)
		}
		isWanted[e.Ref] = true
	}
	for _, e := range earlier {
		if _, isStored := stored[e.Ref]; !isStored && !isWanted[e.Ref] {
			e.Stays = true
			stored[e.Ref], recorded, unrecorded = e, append(recorded, e), append(unrecorded, e)
		}
	}
	for _, e := range recorded {
		if !isWanted[e.Ref] && !slices.Contains(unknown, e.Manifest) {
			left = append(left, e)
		}
	}
	return unrecorded, left
}

// isTakenOver holds for an object that Helm, Flux or Argo CD has marked as theirs, or that was there before its manifest and has never had it applied.
func isTakenOver(live *kube.Object) bool {
	annotations := live.GetAnnotations()
	mark := cmp.Or(annotations[helm.NameAnnotation], annotations["argocd.argoproj.io/tracking-id"], live.GetLabels()["kustomize.toolkit.fluxcd.io/name"])
	isEmpty := len(live.GetManagedFields()) == 0 // a manager is noted only for fields
	return mark != "" || !live.WrittenByTalos() && !isEmpty
}

// entries are those of the spec's manifests. unknown names the ones that are missing.
func (all All) entries(addons *addon.Set) (entries []snapshot.Entry, unknown []string) {
	for _, m := range addons.Manifests {
		objects, found := all[idOf(m)]
		if !found {
			unknown = append(unknown, m.Name)
		}
		for _, o := range objects {
			entries = append(entries, snapshot.Entry{Ref: o.Ref(""), Manifest: m.Name, Block: m.Block, Stays: m.Frozen})
		}
	}
	return entries, unknown
}

// earlierEntries are those of the manifests that some version of the spec has put into the config.
func (all All) earlierEntries() []snapshot.Entry { return all.entriesOf(addon.IsOurs) }

func (all All) entriesOf(counts func(name string) bool) (entries []snapshot.Entry) {
	for _, id := range all.ids() {
		if name := strings.TrimPrefix(id, fromConfig); counts(name) {
			for _, o := range all[id] {
				entries = append(entries, snapshot.Entry{Ref: o.Ref(""), Manifest: name})
			}
		}
	}
	return entries
}

// Owners gives the add-on of each object that belongs to a chart in the config.
func (all All) Owners(addons *addon.Set) map[snapshot.Ref]string {
	owners := map[snapshot.Ref]string{}
	for _, m := range addons.Manifests {
		for _, o := range all[idOf(m)] {
			if m.Chart != nil {
				owners[o.Ref("")] = m.Chart.Owner
			}
		}
	}
	return owners
}
