package importer

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// write prints the spec.
func write(header []string, blocks []*block) []byte {
	file := hclwrite.NewEmptyFile()
	for _, line := range header {
		file.Body().AppendUnstructuredTokens(hclwrite.Tokens{comment(line + "\n")})
	}
	for _, b := range blocks {
		file.Body().AppendNewline()
		b.write(file.Body())
	}
	return hclwrite.Format(file.Bytes())
}

func (b *block) write(parent *hclwrite.Body) {
	if b.note != "" {
		parent.AppendUnstructuredTokens(hclwrite.Tokens{comment(b.note + "\n")})
	}
	var labels []string
	if b.label != "" {
		labels = []string{b.label}
	}
	if len(b.settings)+len(b.blocks) == 0 {
		// AppendNewBlock would put the braces on two lines.
		tokens := hclwrite.NewBlock(b.kind, labels).BuildTokens(nil)
		parent.AppendUnstructuredTokens(slices.Delete(tokens, len(tokens)-3, len(tokens)-2))
		return
	}
	body := parent.AppendNewBlock(b.kind, labels).Body()
	nodeLabels := map[string]cty.Value{}
	for _, s := range b.settings {
		switch {
		case s.block != nil:
		case s.key != "":
			nodeLabels[s.key] = s.val
			body.SetAttributeRaw(s.name, inline(cty.ObjectVal(nodeLabels)))
		case s.val == cty.NilVal && s.note != "":
			body.AppendUnstructuredTokens(hclwrite.Tokens{comment(s.name + " = ... # " + s.note + "\n")})
		case s.note != "":
			body.SetAttributeRaw(s.name, append(inline(s.val), comment(s.note)))
		case s.val != cty.NilVal:
			body.SetAttributeRaw(s.name, inline(s.val))
		}
	}
	for i, inner := range b.inner() {
		if i == 0 && len(body.Attributes()) > 0 {
			body.AppendNewline()
		}
		inner.write(body)
	}
}

// inner lists the blocks within b as they are printed.
func (b *block) inner() (blocks []*block) {
	for _, s := range b.settings {
		if s.block != nil {
			blocks = append(blocks, s.block)
		}
	}
	return append(blocks, b.blocks...)
}

func comment(text string) *hclwrite.Token { return token(hclsyntax.TokenComment, "# "+text) }

func token(kind hclsyntax.TokenType, text string) *hclwrite.Token {
	return &hclwrite.Token{Type: kind, Bytes: []byte(text)}
}

// inline is hclwrite.TokensForValue with objects on one line.
func inline(val cty.Value) hclwrite.Tokens {
	switch {
	case val.Type().IsTupleType():
		var items []hclwrite.Tokens
		for _, item := range val.Elements() {
			items = append(items, inline(item))
		}
		return hclwrite.TokensForTuple(items)
	case val.Type().IsObjectType():
		tokens := hclwrite.Tokens{token(hclsyntax.TokenOBrace, "{")}
		for key, item := range val.Elements() {
			if len(tokens) > 1 {
				tokens = append(tokens, token(hclsyntax.TokenComma, ","))
			}
			name := hclwrite.TokensForValue(key)
			if word := key.AsString(); hclsyntax.ValidIdentifier(word) && word != "for" {
				name = hclwrite.TokensForIdentifier(word)
			}
			tokens = slices.Concat(tokens, name, hclwrite.Tokens{token(hclsyntax.TokenEqual, "=")}, inline(item))
		}
		return append(tokens, token(hclsyntax.TokenCBrace, "}"))
	}
	return hclwrite.TokensForValue(val)
}
