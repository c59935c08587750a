package execute

import (
	"context"
	"errors"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/tfmodule"
	"github.com/talosgen/talosgen/internal/tfstate"
)

// enterPhase copies the state at once, since the latest copy is what mends one that a kill leaves empty.
func (e *Executor) enterPhase(ctx context.Context, a decide.EnterPhase) error {
	if err := e.Workspace.Module.Rewrite(ctx, func(state *tfstate.State) ([]byte, error) {
		if state.Serial != a.Serial {
			return nil, errors.New("somebody else has just changed it")
		}
		records, err := tfmodule.ReadRecords(state)
		if err != nil {
			return nil, err
		}
		keys, err := e.Clients.KeysOf(a.Rotation, records)
		if err != nil {
			return nil, err
		}
		return records.WithKeys(keys)
	}); err != nil {
		return err
	}
	if a.Phase == snapshot.NoRotation {
		return e.backUpState(ctx, decide.AfterRotation)
	}
	return e.backUpState(ctx, decide.AfterStep)
}

func (e *Executor) restartSystemPods(ctx context.Context) error {
	records, err := e.Workspace.Records(ctx)
	if err != nil {
		return err
	}
	return e.Clients.AtAnyServer(func(api *kube.Client) error {
		return api.RestartSystemPods(ctx, talos.Fingerprint(records.Secrets().Certs.K8s.Crt))
	})
}
