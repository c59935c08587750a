package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Import records something that exists as an instance of a resource.
func (m *Module) Import(ctx context.Context, address Address, id string) error {
	if err := m.private(func() error { return m.tf.Import(ctx, string(address), id) }); err != nil {
		return m.failure("import", err)
	}
	return nil
}

// Forget takes an instance out of the state, and leaves the thing itself alone.
func (m *Module) Forget(ctx context.Context, address Address) error {
	if err := m.private(func() error { return m.tf.StateRm(ctx, string(address)) }); err != nil {
		return m.failure("state rm", err)
	}
	return nil
}

// Push makes a plain state the module's, whatever is there. tofu encrypts it if the module says so.
func (m *Module) Push(ctx context.Context, plain []byte) error {
	path := filepath.Join(m.Work, "pushed.tfstate")
	if err := os.WriteFile(path, plain, 0o600); err != nil {
		return err
	}
	defer os.Remove(path)
	if err := m.private(func() error { return m.tf.StatePush(ctx, path, tfexec.Force(true), tfexec.Lock(true)) }); err != nil {
		return m.failure("state push", err)
	}
	return nil
}

// Attributes are an instance's, as JSON has them.
type Attributes = map[string]any

// Edit changes the attributes of each instance of a resource in the state.
func (m *Module) Edit(ctx context.Context, resource Resource, change func(key string, attributes Attributes)) error {
	state, err := m.State(ctx)
	if err != nil {
		return err
	}
	// Untyped and with numbers as text, so that whatever else the state has comes through whole.
	var whole map[string]any
	decoder := json.NewDecoder(bytes.NewReader(state.Plain))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		return err
	}
	before, _ := json.Marshal(whole) // it was JSON
	resources, _ := whole["resources"].([]any)
	for _, item := range resources {
		if r, _ := item.(map[string]any); fmt.Sprint(r["type"], ".", r["name"]) == string(resource) {
			instances, _ := r["instances"].([]any)
			for _, item := range instances {
				instance, _ := item.(map[string]any)
				key, _ := instance["index_key"].(string)
				if attributes, ok := instance["attributes"].(Attributes); ok {
					change(key, attributes)
				}
			}
		}
	}
	after, err := json.Marshal(whole)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return m.Push(ctx, after)
}
