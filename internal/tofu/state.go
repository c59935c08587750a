package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// State is what tofu has recorded. The zero value has nothing.
type State struct {
	Outputs   map[string]struct{ Value json.RawMessage }
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key        json.RawMessage `json:"index_key"`
			Attributes json.RawMessage
		}
	}
	EncryptedData string `json:"encrypted_data"`

	// Plain is the whole state, decrypted.
	Plain []byte `json:"-"`
}

// StateFile is the state's name in a module without a backend.
const StateFile = "terraform.tfstate"

// ErrDamagedState means that the state's file is not one that tofu could read.
var ErrDamagedState = errors.New("is damaged")

// LocalState is the state's file, or "" when a backend keeps the state. It is known after Init.
func (m *Module) LocalState() string {
	var saved struct{ Backend struct{ Type string } }
	if data, err := os.ReadFile(filepath.Join(m.dataDir(), "terraform.tfstate")); err == nil && json.Unmarshal(data, &saved) == nil && saved.Backend.Type != "" {
		return ""
	}
	return filepath.Join(m.Dir, StateFile)
}

// State reads the state. A plain local one is read directly, which saves a run of tofu.
func (m *Module) State(ctx context.Context) (*State, error) {
	if path := m.LocalState(); path != "" {
		// A tofu that somebody ran by hand leaves these open to all.
		_, _ = os.Chmod(path, 0o600), os.Chmod(path+".backup", 0o600)
		state, err := ReadStateFile(path)
		if err != nil || len(state.Plain) == 0 || state.EncryptedData == "" && !m.Encrypted {
			return state, err
		}
	}
	var text string
	err := m.withFallback(func() (err error) {
		text, err = m.tf.StatePull(ctx)
		return err
	})
	if err != nil {
		return nil, m.failure("state pull", err)
	}
	return ParseState([]byte(text))
}

// ReadStateFile reads a state as it is on disk. A missing file is an empty state.
func ReadStateFile(path string) (*State, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	state, err := ParseState(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, ErrDamagedState)
	}
	return state, nil
}

// ParseState reads a state's text.
func ParseState(data []byte) (*State, error) {
	state := &State{Plain: data}
	if len(bytes.TrimSpace(data)) == 0 {
		return state, nil
	}
	return state, json.Unmarshal(data, state)
}

// Instances decodes the attributes of each instance of a resource, named as TYPE.NAME, by key.
// A resource without for_each has the key "".
func Instances[T any](s *State, resource string) (map[string]T, error) {
	found := map[string]T{}
	for _, r := range s.Resources {
		if r.Module != "" || r.Mode != "managed" || r.Type+"."+r.Name != resource {
			continue
		}
		for _, instance := range r.Instances {
			var key string
			var value T
			_ = json.Unmarshal(instance.Key, &key) // absent without for_each
			if err := json.Unmarshal(instance.Attributes, &value); err != nil {
				return nil, fmt.Errorf("the state's %s is not as talosgen wrote it: %w", resource, err)
			}
			found[key] = value
		}
	}
	return found, nil
}

// Output gives an output that is text, or "" when the state has none.
func (s *State) Output(name string) string {
	var text string
	_ = json.Unmarshal(s.Outputs[name].Value, &text)
	return text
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

// Edit changes the attributes of each instance of a resource, named as TYPE.NAME, in the state.
func (m *Module) Edit(ctx context.Context, resource string, change func(key string, attributes Attributes)) error {
	state, err := m.State(ctx)
	if err != nil {
		return err
	}
	// Untyped, so that whatever else the state has comes through whole.
	var whole map[string]any
	if err := json.Unmarshal(state.Plain, &whole); err != nil {
		return err
	}
	before, _ := json.Marshal(whole) // it was JSON
	resources, _ := whole["resources"].([]any)
	for _, item := range resources {
		if r, _ := item.(map[string]any); fmt.Sprint(r["type"], ".", r["name"]) == resource {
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
