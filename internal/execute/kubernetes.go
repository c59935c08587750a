package execute

import (
	"context"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/snapshot"
)

func (e *Executor) changeNode(ctx context.Context, action decide.Action) error {
	api, err := e.Clients.Kubernetes()
	if err != nil {
		return err
	}
	switch a := action.(type) {
	case decide.Cordon:
		return api.Cordon(ctx, a.Node)
	case decide.Drain:
		return api.Drain(ctx, a.Node, a.Timeout)
	case decide.Readmit:
		return api.Readmit(ctx, a.Node)
	case decide.Uncordon:
		return api.Release(ctx, a.Node)
	case decide.NoteDue:
		return api.NoteDue(ctx, a.Node, a.Due)
	case decide.SwapTaints:
		return api.SwapTaints(ctx, a.Node, a.Old, a.New)
	}
	return unknown(action)
}

// deleteNode may need another control plane's own address: the endpoint can be on the node that is gone.
func (e *Executor) deleteNode(ctx context.Context, node snapshot.NodeName) error {
	return e.Clients.AtAnyServer(func(api *kube.Client) error { return api.DeleteNode(ctx, node) })
}
