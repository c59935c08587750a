package spec

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/diag"
)

// The limits of what is read. They keep a mistake from taking the machine's memory or the stack.
const (
	maxFile      = 16 << 20
	maxDepth     = 200
	maxTokens    = 1_000_000
	maxOperators = 50_000
	maxTextLines = 10_000
	maxAliased   = 100_000
	maxYAMLItems = 250_000
	// A YAML decoder compares each pair of a map's keys, and makes an error of each that is alike.
	maxYAMLKeys = 5_000
	maxRepeats  = 10
)

// MaxHCL is the size of the largest spec or lock.
const MaxHCL = 2 << 20

// ReadFile is os.ReadFile for a file that may be anything.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("the file %s is larger than %d MiB, the most that talosgen reads: check that it is the right file, or split it", path, maxFile>>20)
	}
	return data, err
}

// CheckSyntax reports HCL that is too much for the parser, which recurses at each bracket and operator.
func CheckSyntax(filename string, text []byte) *hcl.Diagnostic {
	refuse := func(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
		return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}
	}
	if len(text) > MaxHCL {
		return refuse(diag.Start(filename), "File too large", "It has more than %d MiB of HCL. Check that it is the right file, and move long patches and manifests to files of their own.", MaxHCL>>20)
	}
	// Most files have too few of these to be worth lexing twice.
	if brackets := bytes.Count(text, []byte("(")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{")); brackets <= maxDepth && len(text) <= maxOperators && bytes.Count(text, []byte("\n")) <= maxTextLines {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, filename, hcl.InitialPos) // the parser reports what is wrong
	if len(tokens) > maxTokens {
		return refuse(diag.Start(filename), "File too large", "It has more than %d words and signs. Check that it is the right file.", maxTokens)
	}
	depth, operators, lines := 0, 0, 0
	for i, t := range tokens {
		if lines++; t.Type != hclsyntax.TokenStringLit && t.Type != hclsyntax.TokenQuotedLit {
			lines = 0
		}
		switch t.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
			if depth++; t.Type != hclsyntax.TokenOBrack || i > 0 && tokens[i-1].Type == hclsyntax.TokenCBrack {
				operators++
			}
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators++
		}
		switch {
		case depth > maxDepth:
			return refuse(t.Range, "Nested too deeply", "More than %d brackets are open here. Close those that were left open, or check that this is the right file.", maxDepth)
		case operators > maxOperators:
			return refuse(t.Range, "Too many operators", "The file has more than %d operators. Check that it is the right one.", maxOperators)
		case lines > maxTextLines: // the parser copies the text so far at each
			return refuse(t.Range, "Text too long", "It has more than %d lines. Move it to a file of its own, and read that with file().", maxTextLines)
		}
	}
	return nil
}

// CheckYAML refuses text whose length, aliases or nesting would be too much to follow. It leaves any other
// fault to whoever reads the text.
func CheckYAML(text []byte) error {
	if bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > maxYAMLItems {
		return fmt.Errorf("it has more than %d lines and commas: check that it is the right file, or split it", maxYAMLItems)
	}
	type extent struct{ values, depth int }
	known, aliased := map[*yaml.Node]extent{}, 0
	var keysErr error
	var measure func(*yaml.Node) extent
	measure = func(node *yaml.Node) extent {
		if node.Kind == yaml.AliasNode {
			e, done := known[node.Alias]
			if !done { // it is within its own anchor
				e.values = maxAliased + 1
			}
			aliased = min(aliased+e.values, maxAliased+1)
			return e
		}
		if node.Kind == yaml.MappingNode && keysErr == nil {
			keysErr = checkKeys(node)
		}
		e := extent{values: 1 + len(node.Value)/valueCost}
		for _, child := range node.Content {
			inner := measure(child)
			e = extent{min(e.values+inner.values, maxAliased+1), max(e.depth, inner.depth+1)}
		}
		if node.Anchor != "" {
			known[node] = e
		}
		return e
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil && strings.Contains(err.Error(), "max depth") {
			return errYAMLDepth
		} else if err != nil {
			return nil //nolint:nilerr // See above.
		}
		switch {
		case measure(&document).depth > maxDepth:
			return errYAMLDepth
		case keysErr != nil:
			return keysErr
		case aliased > maxAliased:
			return fmt.Errorf("its aliases stand for more than %d values: remove those that refer to other aliases", maxAliased)
		}
	}
}

func checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content)/2 > maxYAMLKeys {
		return fmt.Errorf("the map on its line %d has more than %d keys: check that it is the right file, or split it", mapping.Line, maxYAMLKeys)
	}
	times := map[string]int{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		if key := entry[0]; key.Kind == yaml.ScalarNode {
			if times[key.Value]++; times[key.Value] > maxRepeats {
				return fmt.Errorf("the map on its line %d has the key %q many times: keep one", mapping.Line, key.Value)
			}
		}
	}
	return nil
}

var errYAMLDepth = fmt.Errorf("it is nested more than %d deep: close the brackets that were left open", maxDepth)
