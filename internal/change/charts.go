package change

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// What becomes of a release, in the words that diff and plan share.
const (
	ChartMoves      = "moves from the machine config to a Helm release"
	ChartHandedOver = "no longer kept up to date, and stays"
)

// ChartInstalled is the line of a new release.
func ChartInstalled(block, version, namespace string) Cause {
	return Cause{Setting: block, New: version, Note: "installed in " + namespace}
}

// ChartRemoved is the line of a release that goes.
func ChartRemoved(block, namespace string) Cause {
	return Cause{Setting: block, Effect: spec.Destroy, Note: "removed from " + namespace + "; its CRDs and volumes stay"}
}

// ChartUpgraded is the line of a release that changes. changes are its values, and whatever else differs.
func ChartUpgraded(block, from, to string, changes []string) Cause {
	const most = 8
	if len(changes) > most {
		changes = append(changes[:most-1:most-1], fmt.Sprintf("and %d more", len(changes)-most+1))
	}
	return Cause{Setting: block, Old: from, New: to, Note: strings.Join(changes, ", ")}
}

// compareReleases gives a line for each one that changes.
func compareReleases(before, after *addon.Set) (causes []Cause) {
	for _, was := range before.Releases {
		if is := after.Release(was.Owner); was.Manage == spec.Always && (is == nil || is.Namespace != was.Namespace) {
			causes = append(causes, ChartRemoved(was.Block, was.Namespace))
		}
	}
	for _, is := range after.Releases {
		was := before.Release(is.Owner)
		if was != nil && was.Namespace != is.Namespace {
			was = nil
		}
		switch {
		case was != nil && was.Manage == spec.Always && is.Manage != spec.Always:
			causes = append(causes, Cause{Setting: is.Block, Note: ChartHandedOver})
		case is.Manage == spec.Never:
		case was == nil && before.HasInline(is.Owner):
			causes = append(causes, Cause{Setting: is.Block, Note: ChartMoves})
		case was == nil || was.Manage == spec.Never:
			causes = append(causes, ChartInstalled(is.Block, is.Version, is.Namespace))
		case was.Manage != is.Manage || was.Source != is.Source || !bytes.Equal(was.Values, is.Values):
			causes = append(causes, ChartUpgraded(is.Block, was.Version, is.Version, releaseChanges(was, &is)))
		}
	}
	return causes
}

func releaseChanges(was, is *addon.Release) (changes []string) {
	if is.Manage == spec.Bootstrap {
		changes = append(changes, "only for a cluster that lacks it")
	}
	for _, d := range []ValueChange{
		{"source", was.String(), is.String()}, {"manage", string(was.Manage), string(is.Manage)},
	} {
		if d.Old != d.New {
			changes = append(changes, d.String())
		}
	}
	for _, d := range Values(was.Values, is.Values) {
		changes = append(changes, d.String())
	}
	return changes
}

// ValueChange is a chart value that differs. Old and New are JSON, or "" where there is none.
type ValueChange struct{ Path, Old, New string }

// String gives only the path of what is long, or may be secret.
func (v ValueChange) String() string {
	const longest = 80
	text := fmt.Sprintf("%s: %s → %s", v.Path, cmp.Or(v.Old, "none"), cmp.Or(v.New, "none"))
	if len(v.Old)+len(v.New) > longest || diag.NamesSecret(v.Path) || string(diag.Mask([]byte(text))) != text {
		return v.Path
	}
	return text
}

// Values compares two sets of chart values, in YAML or JSON. A list is one value, as it is for Helm.
func Values(before, after []byte) (changes []ValueChange) {
	was, is := leavesOf(before), leavesOf(after)
	for _, path := range spec.KeysOfBoth(was, is) {
		if was[path] != is[path] {
			changes = append(changes, ValueChange{path, was[path], is[path]})
		}
	}
	return changes
}

func leavesOf(values []byte) map[string]string {
	leaves := map[string]string{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var entries map[string]json.RawMessage
		if json.Unmarshal(value, &entries) == nil && (len(entries) > 0 || path == "") {
			for key, entry := range entries {
				walk(path+"."+key, entry)
			}
		} else if path != "" {
			leaves[path[1:]] = string(value)
		}
	}
	var root json.RawMessage
	_ = kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(values)).Decode(&root) // talosgen or Helm has written it
	walk("", root)
	return leaves
}
