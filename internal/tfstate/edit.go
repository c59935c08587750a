package tfstate

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Attributes are an instance's, as JSON has them.
type Attributes = map[string]any

// instances are those of one resource of the root module, by key, as JSON has them.
type instances map[string]map[string]any

// Edited gives the text of the state's successor, in which the attributes of each instance of a
// resource have been changed. It is nil if nothing has.
func (s *State) Edited(resource Resource, change func(key string, attributes Attributes)) ([]byte, error) {
	return s.successor(func(all map[Resource]instances) {
		for key, instance := range all[resource] {
			if attributes, ok := instance["attributes"].(Attributes); ok {
				change(key, attributes)
			}
		}
	})
}

// Copied is Edited for some attributes that instances get from those of another resource, with the marks of what is sensitive.
func (s *State) Copied(from, to Resource, keys, names []string) ([]byte, error) {
	return s.successor(func(all map[Resource]instances) {
		for _, key := range keys {
			source, hasSource := all[from][key]["attributes"].(Attributes)
			target, hasTarget := all[to][key]["attributes"].(Attributes)
			if !hasSource || !hasTarget {
				continue
			}
			for _, name := range names {
				target[name] = source[name]
			}
			all[to][key]["sensitive_attributes"] = all[from][key]["sensitive_attributes"]
		}
	})
}

func (s *State) successor(change func(map[Resource]instances)) ([]byte, error) {
	// Untyped and with numbers as text, so that whatever else the state has comes through whole.
	var whole map[string]any
	decoder := json.NewDecoder(bytes.NewReader(s.Plain))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	whole["serial"] = s.Serial + 1
	before, _ := json.Marshal(whole) // it was JSON
	all := map[Resource]instances{}
	resources, _ := whole["resources"].([]any)
	for _, item := range resources {
		r, _ := item.(map[string]any)
		if r["module"] != nil {
			continue
		}
		byKey := instances{}
		list, _ := r["instances"].([]any)
		for _, item := range list {
			instance, _ := item.(map[string]any)
			if key, _ := instance["index_key"].(string); instance["deposed"] == nil {
				byKey[key] = instance
			}
		}
		all[Resource(fmt.Sprint(r["type"], ".", r["name"]))] = byKey
	}
	change(all)
	after, err := json.Marshal(whole)
	if err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	return after, nil
}
