package spec

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/talosgen/talosgen/internal/diag"
)

// withholdSecrets keeps diagnostics from quoting the secret blocks, the patches, and the locals
// that patches are made from.
func withholdSecrets(layers []layer, diags *diag.List) {
	locals := map[string][]*hclsyntax.Attribute{}
	var private []*hclsyntax.Attribute
	var walk func(body *hclsyntax.Body)
	walk = func(body *hclsyntax.Body) {
		for name, attr := range body.Attributes {
			if meansPatches(name) {
				private = append(private, attr)
			}
		}
		for _, block := range body.Blocks {
			if block.Type == "secret" || meansPatches(block.Type) {
				diags.Withhold(block.Range())
			}
			if block.Type == "locals" {
				for name, attr := range block.Body.Attributes {
					locals[name] = append(locals[name], attr)
				}
			}
			walk(block.Body)
		}
	}
	for _, layer := range layers {
		walk(layer.body)
	}
	for ; len(private) > 0; private = private[1:] {
		diags.Withhold(private[0].SrcRange)
		for _, reference := range private[0].Expr.Variables() {
			name := localName(reference)
			private = append(private, locals[name]...)
			delete(locals, name)
		}
	}
}

// meansPatches holds for the likely misspellings too, which get an error at their line.
func meansPatches(name string) bool { return strings.Contains(strings.ToLower(name), "patc") }

var (
	opensPrivateText = regexp.MustCompile(`(?i)^\s*(locals\b|secret\s+")|^[^#]*patc`)
	blockHeader      = regexp.MustCompile(`^\s*\w+\s+("[^"]*"\s*)?\{`)
)

// withholdUnparsed is withholdSecrets for a file with wrong syntax. Its brackets and quotes cannot
// be trusted, so what may be private lasts until the next block begins.
func withholdUnparsed(filename string, text []byte, diags *diag.List) {
	private := hcl.Range{Filename: filename}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		switch opens := opensPrivateText.Match(line); {
		case opens && private.Start.Line == 0:
			private.Start.Line = number
		case !opens && private.Start.Line > 0 && blockHeader.Match(line):
			private.End.Line = number - 1
			diags.Withhold(private)
			private.Start.Line = 0
		}
	}
	if private.Start.Line > 0 {
		private.End.Line = number + 1
		diags.Withhold(private)
	}
}

var quotedText = regexp.MustCompile(`(Call to function |Did you mean |Invalid value for )?"(?:[^"\\]|\\.)*"`)

// dropQuotedWords takes the words of withheld text out of HCL's messages, and out of those of the
// YAML and template parsers, which HCL passes on. The names of functions and HCL's signs stay.
func dropQuotedWords(problems hcl.Diagnostics, diags *diag.List) {
	for _, p := range problems {
		if p.Subject == nil || !diags.Withholds(*p.Subject) {
			continue
		}
		p.Detail = quotedText.ReplaceAllStringFunc(p.Detail, func(match string) string {
			if isSign := strings.Trim(match, `"=$%{}[]()<-,;:?`) == ""; isSign || match[0] != '"' {
				return match
			}
			return `"…"`
		})
	}
}
