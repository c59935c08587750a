package kube

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fieldSet is what one manager owns of an object, as managedFields spells it. An empty one owns all of its value.
type fieldSet map[string]fieldSet

// isAsApplied holds if the fields that Talos owns in a live object are exactly the wanted ones. That spares the
// API server a dry run. It may be false for an object that is up to date, as one with a null or a default is.
func isAsApplied(wanted, live *unstructured.Unstructured) bool {
	managers := live.GetManagedFields()
	i := slices.IndexFunc(managers, func(m metav1.ManagedFieldsEntry) bool {
		return m.Manager == fieldManager && m.Operation == metav1.ManagedFieldsOperationApply && m.APIVersion == wanted.GetAPIVersion() && m.FieldsV1 != nil
	})
	var fields fieldSet
	if i < 0 || json.Unmarshal(managers[i].FieldsV1.GetRawBytes(), &fields) != nil || len(fields) == 0 {
		return false
	}
	content, _ := fields.of(live.Object).(map[string]any)
	owned := unstructured.Unstructured{Object: content}
	// Nobody owns what names the object.
	owned.SetGroupVersionKind(wanted.GroupVersionKind())
	owned.SetName(wanted.GetName())
	owned.SetNamespace(wanted.GetNamespace())
	return isSameJSON(owned.Object, wanted.Object)
}

// of gives the owned part of a value.
func (f fieldSet) of(value any) any {
	if len(f) == 0 {
		return value
	}
	if items, isList := value.([]any); isList {
		var owned []any
		for _, item := range items {
			for key, inner := range f {
				if namesItem(key, item) {
					owned = append(owned, inner.of(item))
				}
			}
		}
		return owned
	}
	entries, _ := value.(map[string]any)
	owned := map[string]any{}
	for key, inner := range f {
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			owned[name] = inner.of(entries[name])
		}
	}
	return owned
}

// namesItem reads "k:" and the fields that identify an item, or "v:" and the item itself.
func namesItem(key string, item any) bool {
	kind, text, _ := strings.Cut(key, ":")
	if kind == "v" {
		return isSameJSON(json.RawMessage(text), item)
	}
	var identity map[string]json.RawMessage
	entries, _ := item.(map[string]any)
	if kind != "k" || json.Unmarshal([]byte(text), &identity) != nil {
		return false
	}
	for name, value := range identity {
		if !isSameJSON(value, entries[name]) {
			return false
		}
	}
	return true
}

// isSameJSON does not tell one type of number from another.
func isSameJSON(a, b any) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}
