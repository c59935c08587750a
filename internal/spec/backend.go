package spec

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// State is the state block.
type State struct {
	Block
	Encrypt Value[bool] `hcl:"encrypt" default:"false" doc:"Whether OpenTofu encrypts the state and plans, with the passphrase in TALOSGEN_STATE_PASSPHRASE."`
	Backend Backend     `hcl:"backend" label:"TYPE" doc:"Where the state is kept, passed to tofu as it is. Without it, that is a file in the module's folder."`
}

// Backend is a backend block, whose settings only tofu knows.
type Backend struct {
	Block
	// Body is its content with every expression evaluated.
	Body *hclwrite.Body
}

// freeform is a block that reads its own body.
type freeform interface {
	decodeBody(d *decoder, body *hclsyntax.Body)
}

func (b *Backend) decodeBody(d *decoder, body *hclsyntax.Body) {
	b.Body = hclwrite.NewEmptyFile().Body()
	copyBody(d, body, b.Body)
}

func copyBody(d *decoder, from *hclsyntax.Body, to *hclwrite.Body) {
	for _, name := range slices.Sorted(maps.Keys(from.Attributes)) {
		attr := from.Attributes[name]
		val, ok := d.evaluate(attr)
		if !ok {
			continue
		}
		if holdsCredential(name, val, isBackendCredential) || refersToSecret(val) {
			d.diags.Errorf(attr.NameRange, "Secret in the spec", "The spec and the module are meant to be committed. Give %s through the backend's environment variable, or with --backend-config.", name)
			continue
		}
		to.SetAttributeValue(name, val)
	}
	for _, block := range from.Blocks {
		copyBody(d, block.Body, to.AppendNewBlock(block.Type, block.Labels).Body())
	}
}
