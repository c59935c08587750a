package versions

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// WithHop gives a spec's text with the version that a hop changes. All else stays as it is, but that UTF-16 becomes UTF-8.
// A version that only a base has is set in the spec itself, so that the other clusters of that base take their hops in their own time.
func WithHop(text []byte, from Pair, hop Hop) ([]byte, error) {
	setting, was, is := "talos_version", from.Talos, hop.Talos
	if was == is {
		setting, was, is = "kubernetes_version", from.Kubernetes, hop.Kubernetes
	}
	for _, text := range [][]byte{text, spec.PlainText(text)} {
		if start, end, found := find(text, setting, was); found {
			return slices.Concat(text[:start], []byte(is.String()), text[end:]), nil
		}
	}
	if edited, ok := withSetting(text, setting, is); ok {
		return edited, nil
	}
	return nil, fmt.Errorf("%s is worked out by an expression, so make it %s yourself", setting, is)
}

// find gives the place of a version in a setting, or in the local that the setting names.
func find(text []byte, setting string, version talos.Version) (start, end int, found bool) {
	assignment := func(name string) string { return `(?m)^[^#/\n]*?\b` + name + `\s*=\s*` }
	if local := regexp.MustCompile(assignment(setting) + `local\.([\w-]+)`).FindSubmatch(text); local != nil {
		setting = string(local[1])
	}
	places := regexp.MustCompile(assignment(setting)+`"\s*[vV]?((?i:`+regexp.QuoteMeta(version.String())+`))\s*"`).FindAllSubmatchIndex(text, -1)
	if len(places) != 1 {
		return 0, 0, false
	}
	return places[0][2], places[0][3], true
}

// withSetting adds a version to a cluster block that lacks it.
func withSetting(text []byte, setting string, version talos.Version) (_ []byte, ok bool) {
	if !utf8.Valid(text) {
		text = spec.PlainText(text)
	}
	file, problems := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil, false
	}
	lineEnd := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	line := fmt.Sprintf("  %s = %q%s", setting, version, lineEnd)
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "cluster" {
			continue
		}
		open, end := block.OpenBraceRange, block.CloseBraceRange
		if open.Start.Line < end.Start.Line {
			lastLine := bytes.LastIndexByte(text[:end.Start.Byte], '\n') + 1
			return slices.Concat(text[:lastLine], []byte(line), text[lastLine:]), block.Body.Attributes[setting] == nil
		}
		if inner := bytes.TrimSpace(text[open.End.Byte:end.Start.Byte]); len(inner) > 0 {
			line = "  " + string(inner) + lineEnd + line
		}
		return slices.Concat(text[:open.End.Byte], []byte(lineEnd+line), text[end.Start.Byte:]), block.Body.Attributes[setting] == nil
	}
	return nil, false
}
