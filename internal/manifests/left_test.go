package manifests

import (
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestCompareInventory(t *testing.T) {
	type entries = []snapshot.Entry
	in := func(manifest string, stays bool) entries {
		return entries{{Ref: snapshot.Ref{Kind: "ConfigMap", Name: "x"}, Manifest: manifest, Stays: stays}}
	}
	a, b, staying := in("a", false), in("b", false), in("a", true)
	for name, c := range map[string]struct {
		recorded, wanted, earlier entries
		unknown                   []string
		unrecorded, left          entries
	}{
		"a new object":                          {wanted: a, unrecorded: a},
		"one that two manifests have":           {recorded: a, wanted: slices.Concat(a, b), earlier: a},
		"one that goes to another manifest":     {recorded: a, wanted: b, earlier: a, unrecorded: b},
		"one that is left to GitOps":            {recorded: a, wanted: staying, unrecorded: staying},
		"one that leaves":                       {recorded: a, earlier: a, left: a},
		"one that leaves and was not recorded":  {earlier: a, unrecorded: staying, left: staying},
		"one whose manifest is not fetched yet": {recorded: a, unknown: []string{"a"}},
	} {
		if unrecorded, left := compareInventory(c.recorded, c.wanted, c.earlier, c.unknown); !slices.Equal(unrecorded, c.unrecorded) || !slices.Equal(left, c.left) {
			t.Errorf("%s: got %+v to record, and %+v that have left", name, unrecorded, left)
		}
	}
}
