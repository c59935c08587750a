package tfstate

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Attributes are an instance's, as JSON has them.
type Attributes = map[string]any

// Edited gives the text of the state's successor, in which the attributes of each instance of a
// resource have been changed. It is nil if nothing has.
func (s *State) Edited(resource Resource, change func(key string, attributes Attributes)) ([]byte, error) {
	// Untyped and with numbers as text, so that whatever else the state has comes through whole.
	var whole map[string]any
	decoder := json.NewDecoder(bytes.NewReader(s.Plain))
	decoder.UseNumber()
	if err := decoder.Decode(&whole); err != nil {
		return nil, err
	}
	whole["serial"] = s.Serial + 1
	before, _ := json.Marshal(whole) // it was JSON
	resources, _ := whole["resources"].([]any)
	for _, item := range resources {
		r, _ := item.(map[string]any)
		if r["module"] != nil || fmt.Sprint(r["type"], ".", r["name"]) != string(resource) {
			continue
		}
		instances, _ := r["instances"].([]any)
		for _, item := range instances {
			instance, _ := item.(map[string]any)
			key, _ := instance["index_key"].(string)
			if attributes, ok := instance["attributes"].(Attributes); ok {
				change(key, attributes)
			}
		}
	}
	after, err := json.Marshal(whole)
	if err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	return after, nil
}
