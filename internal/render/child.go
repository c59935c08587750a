package render

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// providerVariable is read by the provider blocks alone, so a child would accept and ignore it.
const providerVariable = "standby_endpoint"

// moduleInputs are the variables without a default, by their module's folder: "." or chartDir.
type moduleInputs map[string][]string

// makeChild takes out the providers, and makes each value of terraform.tfvars the default of its
// variable, since tofu reads that file only in a root. It gives the variables that are left to the caller.
func (f Files) makeChild() (inputs moduleInputs, err error) {
	data, diags := hclwrite.ParseConfig(f[tfvarsFile], tfvarsFile, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	delete(f, tfvarsFile)
	delete(f, "providers.tf")
	values, inputs := data.Body().Attributes(), moduleInputs{}
	for _, name := range f.Paths() {
		if dir := path.Dir(name); path.Ext(name) == ".tf" {
			required, fileErr := f.setDefaults(name, values)
			inputs[dir], err = append(inputs[dir], required...), errors.Join(err, fileErr)
		}
	}
	if err == nil && len(values) > 0 {
		err = fmt.Errorf("the module has no variable for %q", slices.Sorted(maps.Keys(values)))
	}
	return inputs, err
}

// setDefaults moves values to the variables that one file declares, and gives those that still have none.
func (f Files) setDefaults(name string, values map[string]*hclwrite.Attribute) (required []string, err error) {
	file, diags := hclwrite.ParseConfig(f[name], name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	for _, block := range file.Body().Blocks() {
		if block.Type() != "variable" {
			continue
		}
		variable, body := block.Labels()[0], block.Body()
		hasDefault := body.GetAttribute("default") != nil
		switch value := values[variable]; {
		case variable == providerVariable:
			file.Body().RemoveBlock(block)
		case value != nil:
			if !hasDefault {
				body.AppendNewline()
			}
			body.SetAttributeRaw("default", value.Expr().BuildTokens(nil))
			delete(values, variable)
		case !hasDefault:
			required = append(required, variable)
		}
	}
	f[name] = append(bytes.TrimRight(file.Bytes(), "\n"), '\n') // a removed block leaves its empty line
	return required, nil
}
