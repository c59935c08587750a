package spec

import (
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// State is the state block.
type State struct {
	Block
	Encrypt Value[bool] `hcl:"encrypt" default:"false" effect:"none" doc:"Whether OpenTofu encrypts the state and plans, with the passphrase in TALOSGEN_STATE_PASSPHRASE."`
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

var passwordInText = regexp.MustCompile(`://[^\s/:@]*:[^\s/]+@|PRIVATE KEY-----|(?i)\bpassword\s*=`)

func copyBody(d *decoder, from *hclsyntax.Body, to *hclwrite.Body) {
	for _, name := range slices.Sorted(maps.Keys(from.Attributes)) {
		attr := from.Attributes[name]
		val, ok := d.evaluate(attr)
		if !ok {
			continue
		}
		if holdsCredential(name, val, isBackendCredential) {
			d.diags.Errorf(attr.NameRange, "Secret in the spec", "The spec and the module are meant to be committed. Give %s through the backend's environment variable, or with --backend-config.", name)
			continue
		}
		to.SetAttributeValue(name, val)
	}
	for _, block := range from.Blocks {
		copyBody(d, block.Body, to.AppendNewBlock(block.Type, block.Labels).Body())
	}
}

// The credentials of some backends are a path.
func isBackendCredential(key string) bool {
	return diag.NamesSecret(key) && key != "credentials" || key == "sse_customer_key" || key == "encryption_key"
}

// holdsCredential looks for text with a password in it, or under a key that isCredential.
func holdsCredential(name string, val cty.Value, isCredential func(key string) bool) (found bool) {
	_ = cty.Walk(val, func(path cty.Path, v cty.Value) (bool, error) {
		key := name
		if len(path) > 0 {
			step, _ := path[len(path)-1].(cty.GetAttrStep)
			key = step.Name
		}
		if v.Type() == cty.String && !v.IsNull() && v.AsString() != "" {
			found = found || isCredential(key) || passwordInText.MatchString(v.AsString())
		}
		return true, nil
	})
	return found
}
