package execute

import (
	"context"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/manifests"
)

// RefusedError lists the objects that Kubernetes has not taken.
type RefusedError []manifests.Refusal

func (RefusedError) Error() string { return "some objects are refused" }

func (e *Executor) syncManifests(ctx context.Context, a decide.SyncManifests) error {
	all, err := manifests.Read(ctx, e.Clients.Talos(a.Source.Address))
	if err != nil {
		return err
	}
	objects, err := e.Clients.Objects()
	if err != nil {
		return err
	}
	addons := e.Workspace.Project.Configs.Addons
	managed, _ := all.Managed(addons)
	var refusals RefusedError
	for _, m := range managed {
		changed, refused := m.Apply(ctx, objects)
		for _, object := range changed {
			e.Listener.UpdatedObject(m.Name, object)
		}
		for _, r := range refused {
			if a.Excuses == decide.ExcusesNone || a.Excuses == decide.ExcusesWhatMayPass && !r.MayPass {
				refusals = append(refusals, r)
			}
		}
	}
	if len(refusals) > 0 {
		return refusals
	}
	return nil
}

func (e *Executor) changeInventory(ctx context.Context, action decide.Action) error {
	return e.Clients.AtEndpoint(func(api *kube.Client) error {
		switch a := action.(type) {
		case decide.RecordObjects:
			return manifests.Record(ctx, api, a.Entries)
		case decide.Prune:
			return manifests.Prune(ctx, api, a.Deleted, a.Forgotten)
		}
		return unknown(action)
	})
}

func (e *Executor) changeRelease(ctx context.Context, a decide.ReleaseAction) error {
	api, err := e.Clients.Kubernetes()
	if err != nil {
		return err
	}
	release, err := e.Charts.Writer(api, a.Seen, a.Timeout)
	if err != nil {
		return err
	}
	switch a.Step {
	case decide.Deploy:
		return release.Deploy(ctx, a.Moves)
	case decide.RollBack:
		return release.RollBack(ctx)
	case decide.MarkFailed:
		return release.MarkFailed(ctx)
	case decide.HandOver:
		return release.HandOver(ctx)
	case decide.Uninstall:
		return release.Uninstall(ctx)
	}
	return unknown(a)
}
