package spec

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Origin is a value, and the place that gave it.
type Origin struct {
	// Key is that of a map's entry, or the name of an inner block's setting.
	Key, Value string
	// At is zero for a value that no file states. Unset then has the words for what holds, if there is no value either.
	At    hcl.Range
	Unset string
}

// Origins tells of a block's setting, with one for each item of a list and each entry of a map. The
// path may go on with a map's key, or with an inner block's label and setting.
func Origins[Block any](block *Block, path ...string) (origins []Origin, found bool) {
	return originsIn(reflect.ValueOf(block).Elem(), path)
}

func originsIn(block reflect.Value, path []string) (origins []Origin, found bool) {
	f := findField(fieldsOf(block.Type()), strings.ToLower(path[0]))
	switch {
	case f == nil:
		return nil, false
	case f.Body == nil:
		origins = f.in(block).origins()
	default:
		origins = originsOfBlocks(block.FieldByIndex(f.index), f)
	}
	if key := strings.Join(path[1:], "."); key != "" {
		origins = slices.DeleteFunc(origins, func(o Origin) bool { return !strings.EqualFold(o.Key, key) && !strings.HasPrefix(o.Key, key+".") })
		return origins, len(origins) > 0
	}
	if len(origins) == 0 {
		origins = []Origin{{Unset: cmp.Or(f.Unset, "none")}}
	}
	return origins, true
}

func originsOfBlocks(blocks reflect.Value, f *field) (origins []Origin) {
	if !f.Repeats {
		blocks = reflect.Append(reflect.Zero(reflect.SliceOf(f.Body)), blocks)
	}
	for _, block := range blocks.Seq2() {
		head := headerOf(block)
		if f.Repeats {
			origins = append(origins, Origin{Key: head.Name, At: head.At})
		}
		for _, inner := range fieldsOf(f.Body) {
			if inner.Body != nil {
				continue
			}
			for _, o := range inner.in(block).origins() {
				o.Key = strings.Trim(head.Name+"."+inner.Name+"."+o.Key, ".")
				origins = append(origins, o)
			}
		}
	}
	return origins
}

func (v *Value[T]) origins() []Origin {
	if !v.Known() {
		return nil
	}
	return []Origin{{Value: v.String(), At: v.At}}
}

func (l *List[T]) origins() (origins []Origin) {
	for _, item := range l.Items {
		origins = append(origins, item.origins()...)
	}
	return origins
}

func (m *Map[K, V]) origins() (origins []Origin) {
	for _, key := range m.Keys() {
		entry := m.Entries[key]
		origins = append(origins, Origin{Key: string(key), Value: entry.String(), At: entry.At})
	}
	return origins
}

// Local is a named value, and the place of the declaration that counts.
type Local struct {
	Name string
	At   hcl.Range
}

// localUse is a reference to a local.
type localUse struct {
	at hcl.Range
	Local
}

// LocalsAt lists those that an expression uses, directly or through others.
func (s *Spec) LocalsAt(expr hcl.Range) (found []Local) {
	for places := []hcl.Range{expr}; len(places) > 0; places = places[1:] {
		for _, use := range s.localUses {
			if places[0].Overlaps(use.at) && !slices.Contains(found, use.Local) {
				found, places = append(found, use.Local), append(places, use.At)
			}
		}
	}
	return found
}
