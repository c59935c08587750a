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
)

// show reads the changes of a saved plan. terraform-exec would decode the whole state that follows
// them too, which in a large cluster is most of the work of a step.
func (m *Module) show(ctx context.Context, path string) (changes []*tfjson.ResourceChange, err error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, m.Binary.Path, "show", "-json", "-no-color", path)
	cmd.Dir, cmd.Stderr = m.Dir, &stderr
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TF_LOG=", "TF_CLI_ARGS=")
	err = m.private("show", func() error {
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		changes, err = ReadChanges(stdout)
		_, _ = io.Copy(io.Discard, stdout)
		return cmp.Or(cmd.Wait(), err)
	})
	if err != nil {
		return nil, m.failure("show", cmp.Or(ctx.Err(), fmt.Errorf("%w\n%s", err, &stderr)))
	}
	return changes, nil
}

// ReadChanges reads the output of "tofu show -json" as far as a Plan's changes.
func ReadChanges(r io.Reader) (changes []*tfjson.ResourceChange, err error) {
	decoder := json.NewDecoder(r)
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if key == "resource_changes" {
			err := decoder.Decode(&changes)
			return slices.DeleteFunc(changes, isNoChange), err
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func isNoChange(c *tfjson.ResourceChange) bool {
	return c.Mode != tfjson.ManagedResourceMode || c.Change.Actions.NoOp() && c.Change.Importing == nil
}
