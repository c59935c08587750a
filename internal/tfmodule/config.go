package tfmodule

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/tfstate"
)

// ChartSource is the data source that renders the charts of a config.
const ChartSource tfstate.Resource = "helm_template.chart"

// inputsByChart has what each chart is rendered from, by the name of its manifest.
type inputsByChart map[string]string

func chartInputs(charts []*tfjson.StateResource) inputsByChart {
	inputs := inputsByChart{}
	for _, chart := range charts {
		values := maps.Clone(chart.AttributeValues)
		for _, output := range []string{"manifest", "manifests", "crds", "notes"} {
			delete(values, output)
		}
		text, _ := json.Marshal(values) // it was JSON
		inputs[fmt.Sprint(chart.Index)] = string(text)
	}
	return inputs
}

// configInputs keeps of a config's change what the config is made from, and how it is sent. A chart
// goes by its inputs. It may make a new certificate each time that it is rendered, and no step could
// then lie within the approved plan.
func configInputs(c *tfjson.Change, charts inputsByChart) *tfjson.Change {
	before, after := inputsOf(c.Before), inputsOf(c.After)
	sent, planned := listOf(before["config_patches"]), listOf(after["config_patches"])
	for i, patch := range planned {
		text, _ := patch.(string)
		if inputs, isChart := charts[manifestName(text)]; isChart {
			if unchanged := slices.Index(sent, patch); unchanged >= 0 {
				sent[unchanged] = inputs
			}
			planned[i] = inputs
		}
	}
	return &tfjson.Change{Before: before, After: after, AfterUnknown: inputsOf(c.AfterUnknown)}
}

func inputsOf(side any) tfstate.Attributes {
	attributes, _ := side.(tfstate.Attributes)
	inputs := tfstate.Attributes{}
	for _, name := range []string{"machine_configuration_input", "config_patches", "apply_mode"} {
		inputs[name] = attributes[name]
	}
	if patches := listOf(inputs["config_patches"]); patches != nil {
		inputs["config_patches"] = slices.Clone(patches)
	}
	return inputs
}

// manifestName gives the name in a patch that holds one inline manifest, or "". yamlencode puts it last.
func manifestName(patch string) string {
	const key = "\n    \"name\": "
	at := strings.LastIndex(patch, key)
	if at < 0 || !holdsManifests(patch) {
		return ""
	}
	return strings.Trim(patch[at+len(key):], "\"\n")
}

// WithCurrentConfigs gives the state in which the record of each of some nodes' first config has the current one. The
// module ignores every change to that record, so it would keep for ever the charts that the node was built with.
func WithCurrentConfigs(state *tfstate.State, nodes []snapshot.NodeName) ([]byte, error) {
	return state.Successor(func(draft *tfstate.Draft) { copyCurrentConfigs(draft, snapshot.Strings(nodes)) })
}

func copyCurrentConfigs(draft *tfstate.Draft, nodes []string) {
	draft.Copy(ResourceOf(snapshot.PartConfig), ResourceOf(snapshot.PartFirstConfig), nodes,
		[]string{"machine_configuration_input", "config_patches", "machine_configuration", "machine_configuration_hash"})
}
