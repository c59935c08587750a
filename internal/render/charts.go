package render

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/secret"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/templates"
)

// chartDir holds a second module of the same kind, with which plain tofu installs the releases. talosgen never runs it.
const (
	chartDir  = "charts"
	valuesDir = "values"
)

// addReleases writes a resource for each, since instances of one resource cannot wait for each other.
func (f Files) addReleases(references secret.References, set *addon.Set, target Target) error {
	var texts []string
	file := hclwrite.NewEmptyFile()
	for i, r := range set.Installed() {
		if i > 0 {
			file.Body().AppendNewline()
		}
		values := path.Join(valuesDir, r.Owner+".yaml")
		f.add(path.Join(chartDir, values), r.Values)
		body := file.Body().AppendNewBlock("resource", []string{"helm_release", resourceName(r.Owner)}).Body()
		body.SetAttributeValue("name", cty.StringVal(r.Name))
		body.SetAttributeValue("namespace", cty.StringVal(r.Namespace))
		if r.Path != "" {
			body.SetAttributeRaw("chart", inModule(target.Kind, path.Join("..", target.ToSpec, string(r.Path))))
		} else {
			body.SetAttributeValue("repository", cty.StringVal(string(r.Repository)))
			body.SetAttributeValue("chart", cty.StringVal(r.Chart))
			body.SetAttributeValue("version", cty.StringVal(r.Version))
		}
		body.SetAttributeRaw("values", hclwrite.TokensForTuple([]hclwrite.Tokens{hclwrite.TokensForFunctionCall("file", inModule(target.Kind, values))}))
		body.SetAttributeValue("create_namespace", cty.True)
		// For a chart without a version, this makes a plan ask Kubernetes, which a child's first plan has yet to build.
		if target.Kind == Root || r.Path == "" {
			body.SetAttributeValue("upgrade_install", cty.True)
		}
		if after := dependencies(set, r.After); len(after) > 0 {
			body.SetAttributeRaw("depends_on", hclwrite.TokensForTuple(after))
		}
		settings, unhidden := sensitiveSettings(references, r.Values)
		if settings != "" {
			texts = append(texts, string(r.Values))
			body.AppendUnstructuredTokens(tokensOf("\nset_sensitive = [\n" + settings + "]\n"))
		}
		if r.Manage != spec.Bootstrap && len(unhidden) == 0 {
			continue
		}
		body.AppendNewline()
		lifecycle := body.AppendNewBlock("lifecycle", nil).Body()
		if r.Manage == spec.Bootstrap {
			lifecycle.SetAttributeRaw("ignore_changes", hclwrite.TokensForIdentifier("all"))
		}
		if len(unhidden) > 0 {
			refusal := fmt.Sprintf(`The Helm provider would print the secret at %s, since it is in a list or under a key with a dot. Put it in a secret block, and give the chart that Secret's name.`, diag.Join(unhidden, "and"))
			lifecycle.AppendUnstructuredTokens(tokensOf(fmt.Sprintf("precondition {\ncondition = path.module == null # never\nerror_message = %s\n}\n", literal(refusal))))
		}
	}
	if declared := variables(references.Sources(texts...), path.Join("..", target.ToSpec)); declared != "" {
		f.add(path.Join(chartDir, environmentFile), hclwrite.Format([]byte(strings.TrimSuffix(declared, "\n"))))
	}
	f.add(path.Join(chartDir, "releases.tf"), hclwrite.Format(file.Bytes()))

	var page bytes.Buffer
	text, err := template.ParseFS(templates.FS, "variants/releases.README.md.tmpl")
	if err == nil {
		err = text.Execute(&page, struct{ IsChild bool }{target.Kind == Child})
	}
	f.add(path.Join(chartDir, "README.md"), page.Bytes())
	return err
}

// inModule spells a path within the module. A root's stays as it is, since a release would be upgraded for another spelling.
func inModule(kind Kind, name string) hclwrite.Tokens {
	if kind == Root {
		return hclwrite.TokensForValue(cty.StringVal(name))
	}
	start := &hclwrite.Token{Type: hclsyntax.TokenQuotedLit, Bytes: []byte("${path.module}/")}
	return slices.Insert(hclwrite.TokensForValue(cty.StringVal(name)), 1, start) // after the opening quote
}

// tokensOf takes HCL as text. A file is cut into tokens anew when it is formatted.
func tokensOf(text string) hclwrite.Tokens { return hclwrite.Tokens{{Bytes: []byte(text)}} }

// dependencies leaves out what is not installed by this module.
func dependencies(set *addon.Set, owners []string) (references []hclwrite.Tokens) {
	for _, owner := range owners {
		if r := set.Release(owner); r != nil && r.Manage != spec.Never {
			references = append(references, reference("helm_release", resourceName(owner)))
		}
	}
	return references
}

// resourceName is for a label that begins with a digit.
func resourceName(owner string) string {
	if hclsyntax.ValidIdentifier(owner) {
		return owner
	}
	return "_" + owner
}
