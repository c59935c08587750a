package tfmodule

import (
	"fmt"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

func manifestPatch(name, contents string) any {
	return fmt.Sprintf("\"cluster\":\n  \"inlineManifests\":\n  - \"contents\": %q\n    \"name\": %q\n", contents, name)
}

func TestAChartGoesByItsInputs(t *testing.T) {
	sent := manifestPatch("cilium", "crt: AAAA")
	plan := func(values string, patch any) (before, after string) {
		charts := chartInputs([]*tfjson.StateResource{{Index: "cilium", AttributeValues: map[string]any{"values": values, "manifest": patch}}})
		c := configInputs(&tfjson.Change{
			Before: map[string]any{"config_patches": []any{sent}}, After: map[string]any{"config_patches": []any{patch}},
		}, charts)
		return flatten(c.Before)["config_patches"], flatten(c.After)["config_patches"]
	}
	before, approved := plan("a", sent)
	if before != approved {
		t.Error("a chart that renders the same counts as a change")
	}
	if before, after := plan("a", manifestPatch("cilium", "crt: BBBB")); after != approved || before == after {
		t.Error("a chart's new certificate must be a change, and lie within the approved one")
	}
	if _, after := plan("b", manifestPatch("cilium", "crt: BBBB")); after == approved {
		t.Error("other values lie within the approved change")
	}
	_, one := plan("a", manifestPatch("tls", "crt: AAAA"))
	if _, other := plan("a", manifestPatch("tls", "crt: BBBB")); one == other {
		t.Error("a manifest that is no chart does not go by its text")
	}
}
