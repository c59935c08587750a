package tfstate

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Attributes are an instance's, as JSON has them.
type Attributes = map[string]any

// Draft is a state that is being edited.
type Draft struct {
	// instances are those of the root module, by resource and key, as JSON has them.
	instances map[Resource]map[string]map[string]any
	outputs   map[string]any
}

// All gives the attributes of each instance of a resource, by key, to be changed in place.
func (d *Draft) All(resource Resource) map[string]Attributes {
	all := map[string]Attributes{}
	for key, instance := range d.instances[resource] {
		if attributes, ok := instance["attributes"].(Attributes); ok {
			all[key] = attributes
		}
	}
	return all
}

// Copy gives some instances some attributes of those of another resource, with the marks of what is sensitive.
func (d *Draft) Copy(from, to Resource, keys, names []string) {
	sources, targets := d.All(from), d.All(to)
	for _, key := range keys {
		if sources[key] == nil || targets[key] == nil {
			continue
		}
		for _, name := range names {
			targets[key][name] = sources[key][name]
		}
		d.instances[to][key]["sensitive_attributes"] = d.instances[from][key]["sensitive_attributes"]
	}
}

// SetOutput changes an output that is text, if the state has it.
func (d *Draft) SetOutput(name, text string) {
	if output, ok := d.outputs[name].(map[string]any); ok {
		output["value"] = text
	}
}

// Edited is Successor for the attributes of each instance of one resource.
func (s *State) Edited(resource Resource, change func(key string, attributes Attributes)) ([]byte, error) {
	return s.Successor(func(draft *Draft) {
		for key, attributes := range draft.All(resource) {
			change(key, attributes)
		}
	})
}

// Successor gives the text of the state after an edit. It is nil if that has changed nothing.
func (s *State) Successor(edit func(*Draft)) ([]byte, error) {
	// Untyped and with numbers as text, so that whatever else the state has comes through whole.
	var whole map[string]any
	decoder := json.NewDecoder(bytes.NewReader(s.Plain))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	whole["serial"] = s.Serial + 1
	before, _ := json.Marshal(whole) // it was JSON
	draft := &Draft{instances: map[Resource]map[string]map[string]any{}}
	draft.outputs, _ = whole["outputs"].(map[string]any)
	resources, _ := whole["resources"].([]any)
	for _, item := range resources {
		r, _ := item.(map[string]any)
		if r["module"] != nil {
			continue
		}
		byKey := map[string]map[string]any{}
		list, _ := r["instances"].([]any)
		for _, item := range list {
			instance, _ := item.(map[string]any)
			if key, _ := instance["index_key"].(string); instance["deposed"] == nil {
				byKey[key] = instance
			}
		}
		draft.instances[Resource(fmt.Sprint(r["type"], ".", r["name"]))] = byKey
	}
	edit(draft)
	after, err := json.Marshal(whole)
	if err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	return after, nil
}
