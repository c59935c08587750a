package tofu

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/tfstate"
)

// show reads the changes of a saved plan. terraform-exec would decode the whole state that follows
// them too, which in a large cluster is most of the work of a step.
func (m *Module) show(ctx context.Context, path string, plan *Plan, source tfstate.Resource) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, m.Binary.Path, "show", "-json", "-no-color", path)
	cmd.Dir, cmd.Stderr = m.Dir, &stderr
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TF_LOG=", "TF_CLI_ARGS=")
	err := m.private("show", func() error {
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		err = plan.read(stdout, source)
		_, _ = io.Copy(io.Discard, stdout)
		return cmp.Or(cmd.Wait(), err)
	})
	if err != nil {
		return m.failure("show", cmp.Or(ctx.Err(), fmt.Errorf("%w\n%s", err, &stderr)))
	}
	return nil
}

// read takes the output of "tofu show -json" as far as the changes or, for a data source, the state after them.
func (p *Plan) read(r io.Reader, source tfstate.Resource) error {
	p.Changes = nil
	decoder := json.NewDecoder(r)
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err != nil {
			break
		}
		switch key {
		case "resource_changes":
			err = decoder.Decode(&p.Changes)
			if p.Changes = slices.DeleteFunc(p.Changes, isNoChange); source == "" {
				return err
			}
		case "prior_state":
			var state struct{ Values tfjson.StateValues }
			if err = decoder.Decode(&state); state.Values.RootModule != nil {
				p.Data = slices.DeleteFunc(state.Values.RootModule.Resources, func(r *tfjson.StateResource) bool {
					return r.Mode != tfjson.DataResourceMode || tfstate.Resource(r.Type+"."+r.Name) != source
				})
			}
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	return err
}

func isNoChange(c *tfjson.ResourceChange) bool {
	return c.Mode != tfjson.ManagedResourceMode || c.Change.Actions.NoOp() && c.Change.Importing == nil
}
