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
)

// State is what tofu has recorded. The zero value has nothing.
type State struct {
	Outputs       map[string]struct{ Value json.RawMessage }
	Resources     []Record
	EncryptedData string `json:"encrypted_data"`

	// Plain is the whole state, decrypted.
	Plain []byte `json:"-"`
}

// Record is what a state has of one resource or data source.
type Record struct {
	Module, Mode, Type, Name string
	Instances                []struct {
		Key        json.RawMessage `json:"index_key"`
		Attributes json.RawMessage
	}
}

// Resource names it within its module.
func (r Record) Resource() Resource { return resourceOf(r.Type, r.Name) }

// IsManaged tells a resource from a data source.
func (r Record) IsManaged() bool { return r.Mode == "managed" }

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

// Instances decodes the attributes of each instance of a resource of the root module, by key.
// A resource without for_each has the key "".
func Instances[T any](s *State, resource Resource) (map[string]T, error) {
	found := map[string]T{}
	for _, r := range s.Resources {
		if r.Module != "" || !r.IsManaged() || r.Resource() != resource {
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
