package spec

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Difference is a setting whose value differs. Spellings of one value do not differ.
type Difference struct {
	// Name is the setting's. For a map it is followed by a dot and the key.
	Name     string
	Old, New string // "" where there is no value
	Impact   Impact
	// Effect is the least of the impact's, until a caller that knows more raises it.
	Effect Effect
}

// emptyEntry spells a map's empty value, since "" stands for no entry.
const emptyEntry = `""`

// keyed is a setting that is compared entry by entry.
type keyed interface{ entries() map[string]string }

func (m *Map[K, V]) entries() map[string]string {
	texts := make(map[string]string, len(m.Entries))
	for key, value := range m.Entries {
		texts[string(key)] = cmp.Or(value.String(), emptyEntry)
	}
	return texts
}

// Differences compares the settings of two blocks of one kind, without their inner blocks.
func Differences[Block any](before, after *Block) []Difference {
	var found []Difference
	a, b := reflect.ValueOf(before).Elem(), reflect.ValueOf(after).Elem()
	for _, f := range fieldsOf(a.Type()) {
		if f.Body != nil {
			continue
		}
		add := func(name, was, is string) {
			if was != is {
				found = append(found, Difference{name, was, is, f.impact(), f.impact().Effect()})
			}
		}
		m, ok := f.in(a).(keyed)
		if !ok {
			add(f.Name, f.in(a).String(), f.in(b).String())
			continue
		}
		was, is := m.entries(), f.in(b).(keyed).entries()
		for _, key := range KeysOfBoth(was, is) {
			add(f.Name+"."+key, was[key], is[key])
		}
	}
	return found
}

// KeysOfBoth lists the keys that either map has, in order.
func KeysOfBoth[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
