package proxmox

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A record is a set of settings that the API stores and gives back.
type record map[string]string

// schema lists the keys that a record may have.
type schema struct{ texts, numbers []string }

// amend returns a copy of a record with a request's changes, apart from the named parameters.
func (s schema) amend(old record, r *request, except ...string) (record, error) {
	next := record{}
	maps.Copy(next, old)
	for key, value := range settings(r, append(except, "delete", "digest")...) {
		number := slices.Contains(s.numbers, key)
		if !number && !slices.Contains(s.texts, key) {
			return nil, unknownParameter(key)
		}
		if _, err := strconv.Atoi(value); number && err != nil {
			return nil, badParameter(key, "type check ('integer') failed - got '%s'", value)
		}
		next[key] = value
	}
	for _, key := range splitList(strings.Join(r.Form["delete"], ",")) {
		delete(next, key)
	}
	maps.DeleteFunc(next, func(_, value string) bool { return value == "" })
	return next, nil
}

func (s schema) show(values record) object {
	answer := object{}
	for key, value := range values {
		answer[key] = value
		if n, err := strconv.Atoi(value); err == nil && slices.Contains(s.numbers, key) {
			answer[key] = n
		}
	}
	return answer
}
