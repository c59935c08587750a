package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/manifests"
	"github.com/talosgen/talosgen/internal/snapshot"
)

func (o *Observer) lookAtManifests(ctx context.Context, s *snapshot.Snapshot, q snapshot.ManifestsQuery) {
	now, err := manifests.Read(ctx, o.Clients.Talos(q.Source.Address))
	s.Manifests, o.Notes.Manifests = answer(s, snapshot.Manifests{}, err), err
	if err != nil {
		return
	}
	addons, seen, next := o.Workspace.Project.Configs.Addons, &s.Manifests.Value, now
	if configs := o.Notes.Configs[q.Source.Name]; q.Planned && configs.After != nil && configs.After != configs.Before {
		next = now.Planned(configs.After)
	} else if active := o.active[q.Source.Name]; active != nil {
		next = now.Under(active)
	}
	o.inlineOwners = now.Owners(addons)
	managed, missing := now.Managed(addons)
	seen.Missing = missing
	o.Notes.Manifests = o.Clients.AtEndpoint(func(api *kube.Client) (err error) {
		seen.Unrecorded, seen.Left, err = manifests.Inventory(ctx, api, addons, now, next)
		if !q.Planned && err == nil && len(seen.Left) > 0 {
			seen.Left, err = now.WithoutLingering(api, next, seen.Left)
		}
		return err
	})
	if q.Compare {
		o.Notes.Manifests = cmp.Or(o.Notes.Manifests, o.compare(ctx, managed, seen))
	}
	seen.Incomplete = o.Notes.Manifests != nil
}

// compare finds the manifests whose objects have drifted, or that an interrupted run did not get to.
func (o *Observer) compare(ctx context.Context, all []manifests.Managed, seen *snapshot.Manifests) error {
	objects, err := o.Clients.Objects()
	if err != nil {
		return err
	}
	for _, m := range all {
		isStale, unplaced, compareErr := m.Compare(ctx, objects)
		if isStale && !slices.Contains(seen.Stale, m.Name) {
			seen.Stale = append(seen.Stale, m.Name)
		}
		seen.Unplaced, err = append(seen.Unplaced, unplaced...), cmp.Or(err, compareErr)
	}
	return err
}

func (o *Observer) lookAtReleases(ctx context.Context, s *snapshot.Snapshot) {
	var found snapshot.Releases
	o.Notes.Releases = o.Clients.AtEndpoint(func(api *kube.Client) (err error) {
		found, o.Notes.Values, err = o.Charts.Read(ctx, api)
		return err
	})
	s.Releases = answer(s, found, o.Notes.Releases)
}

func (o *Observer) lookAtWorkloads(ctx context.Context, s *snapshot.Snapshot) {
	var unready []snapshot.Workload
	o.Notes.Releases = o.Clients.AtEndpoint(func(api *kube.Client) error {
		all, err := api.UnreadyWorkloads(ctx)
		for _, w := range all {
			if owner := cmp.Or(o.Charts.OwnerOf(w.Annotations), o.inlineOwners[w.Ref]); owner != "" {
				trouble, _ := api.TroubleOf(ctx, w) // it is not ready, with or without a reason
				unready, o.Notes.Workloads[w.Ref] = append(unready, snapshot.Workload{Owner: owner, Ref: w.Ref, Pod: trouble.Pod, Reason: trouble.Reason}), trouble.Message
			}
		}
		return err
	})
	s.Workloads = answer(s, unready, o.Notes.Releases)
}

func (o *Observer) lookAtVolumeRegions(ctx context.Context, s *snapshot.Snapshot) {
	const driver = "csi.proxmox.sinextra.dev"
	var regions []string
	err := o.Clients.AtEndpoint(func(api *kube.Client) error {
		handles, err := api.VolumeHandles(ctx, driver)
		for _, handle := range handles {
			if region, _, _ := strings.Cut(handle, "/"); !slices.Contains(regions, region) {
				regions = append(regions, region)
			}
		}
		return err
	})
	s.VolumeRegions = answer(s, regions, err)
}
