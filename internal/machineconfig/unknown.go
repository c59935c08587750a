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
type unknownField struct {
	key
	meant string
}

var failedKind = regexp.MustCompile(`error decoding document v1alpha1/(\w+)/`)

// unknownFields reads machinery's error about unknown keys, which is a copy of the part of the
// patch that leads to them, values and all. It returns nil for any other error.
func unknownFields(patch []byte, err error) []unknownField {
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
	// The excerpt has lost the lines, and the keys beside the unknown ones.
	written := map[string]key{}
	for _, k := range slices.Backward(keysOf(patch)) {
		written[k.path] = k
	}
	var fields []unknownField
	add := func(k key, meant string) {
		path := prefix + k.path
		if original, ok := written[path]; ok {
			fields = append(fields, unknownField{original, meant})
			delete(written, path)
		}
	}
	keys := slices.DeleteFunc(keysOf([]byte(excerpt)), func(k key) bool { return len(k.steps) == 0 })
	for _, k := range keys {
		if names, ok := fieldNames(root, k.steps[:len(k.steps)-1]); ok && !slices.Contains(names, k.steps[len(k.steps)-1]) {
			add(k, diag.Closest(k.steps[len(k.steps)-1], names))
		}
	}
	for i := len(keys) - 1; i >= 0 && len(fields) == 0; i-- {
		add(keys[i], "")
	}
	return fields
}

// fieldNames follows steps through a document's type, and lists the fields there. It is not ok
// where they lead nowhere, or to a type that takes any key.
func fieldNames(t reflect.Type, steps []string) (names []string, ok bool) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Map && len(steps) > 0 {
		return fieldNames(t.Elem(), steps[1:])
	}
	if t.Kind() != reflect.Struct {
		return nil, false
	}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		name = cmp.Or(name, strings.ToLower(f.Name))
		if len(steps) > 0 && name == steps[0] {
			return fieldNames(f.Type, steps[1:])
		}
		names = append(names, name)
	}
	return names, len(steps) == 0
}
