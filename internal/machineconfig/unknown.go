package machineconfig

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"

	"github.com/talosgen/talosgen/internal/diag"
)

// unknownField is a key that Talos does not have, and the one that was probably meant.
type unknownField struct{ path, meant string }

var failedKind = regexp.MustCompile(`error decoding document v1alpha1/(\w+)/`)

// unknownFields reads machinery's error about unknown keys, which is a copy of the part of the
// patch that leads to them, values and all. It returns nil for any other error.
func unknownFields(err error) []unknownField {
	head, excerpt, ok := strings.Cut(err.Error(), "unknown keys found during decoding:\n")
	if !ok {
		return nil
	}
	root, prefix := reflect.TypeFor[v1alpha1.Config](), ""
	if m := failedKind.FindStringSubmatch(head); m != nil {
		// An empty document of the kind tells its type.
		if empty, err := configloader.NewFromBytes([]byte("apiVersion: v1alpha1\nkind: " + m[1])); err == nil {
			root, prefix = reflect.TypeOf(empty.Documents()[0]), m[1]+"."
		}
	}
	var fields []unknownField
	keys := keysOf([]byte(excerpt))
	for _, k := range keys {
		if f, ok := firstUnknown(root, strings.Split(k.path, ".")); ok {
			if f.path = prefix + f.path; !slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
	}
	if len(fields) == 0 && len(keys) > 0 {
		fields = append(fields, unknownField{path: prefix + keys[len(keys)-1].path})
	}
	return fields
}

// firstUnknown follows a path through a document's type to the step that the type lacks.
func firstUnknown(t reflect.Type, steps []string) (unknownField, bool) {
	for i, step := range steps {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			break
		}
		var names []string
		var next reflect.Type
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
			if name = cmp.Or(name, strings.ToLower(f.Name)); name == step {
				next = f.Type
			}
			names = append(names, name)
		}
		if t = next; t == nil {
			return unknownField{strings.Join(steps[:i+1], "."), diag.Closest(step, names)}, true
		}
	}
	return unknownField{}, false
}
