package lsp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

const source = "talosgen"

// problem is a diagnostic, and the file that it is in.
type problem struct {
	path string
	protocol.Diagnostic
}

func problemsOf(diags *diag.List, specPath string, open buffers) (problems []problem) {
	// Records have the words without secrets, and items the whole range, in the same order.
	items, files := diags.Items(), map[string]*document{}
	for i, r := range diags.Records() {
		path := filepath.FromSlash(cmp.Or(r.File, specPath))
		if files[path] == nil {
			files[path] = open.document(path)
		}
		p := problem{path, protocol.Diagnostic{Source: new(source), Severity: new(protocol.DiagnosticSeverityError), Message: r.Summary + ". " + r.Detail}}
		if items[i].Subject != nil {
			p.Range = files[path].rangeOf(*items[i].Subject)
		}
		if items[i].Severity == hcl.DiagWarning {
			p.Severity = new(protocol.DiagnosticSeverityWarning)
		}
		if r.Code != "" {
			p.Code = &protocol.IntegerOrString{Value: string(r.Code)}
		}
		problems = append(problems, p)
	}
	return problems
}

// rangeOf widens a point to the rest of its line, so that it can be underlined, and leaves out the space around a line.
func (d *document) rangeOf(at hcl.Range) protocol.Range {
	read := text(strings.TrimPrefix(string(d.text), bom))
	if d.mayBeSpec() {
		read = text(spec.ParsedText([]byte(d.text)))
	}
	from := min(max(at.Start.Byte, 0), len(read))
	to := min(at.End.Byte, len(read))
	if to <= from {
		to = read.endOfLine(from)
	}
	if marked := string(read[from:to]); strings.TrimSpace(marked) != "" {
		from += len(marked) - len(strings.TrimLeft(marked, " \t"))
		to -= len(marked) - len(strings.TrimRight(marked, " \t\n"))
	}
	span := read.span(from, to)
	for _, p := range []*protocol.Position{&span.Start, &span.End} {
		if p.Line == 0 && strings.HasPrefix(string(d.text), bom) {
			p.Character++
		}
	}
	return span
}

// board has the diagnostics of each file. An empty list clears a file.
type board map[protocol.DocumentUri][]protocol.Diagnostic

func (b board) touch(uri protocol.DocumentUri) {
	if b[uri] == nil {
		b[uri] = []protocol.Diagnostic{}
	}
}

// add counts once what several specs find in their base.
func (b board) add(uri protocol.DocumentUri, d protocol.Diagnostic) {
	if !slices.ContainsFunc(b[uri], func(other protocol.Diagnostic) bool { return other.Range == d.Range && other.Message == d.Message }) {
		b[uri] = append(b[uri], d)
	}
}

// show puts each problem in its own file. That may not be open, so the document for whose sake it was found points to it: at
// the string that names the file, or else, for an error, at the top.
func (b board) show(problems []problem, d *document, open buffers) {
	var mentions map[fileID]protocol.Range
	for _, p := range problems {
		uri := open.uri(p.path)
		if b.add(uri, p.Diagnostic); uri == d.uri {
			continue
		}
		if mentions == nil {
			mentions = open.mentions(d)
		}
		at, isNamed := mentions[idOf(p.path)]
		if !isNamed && *p.Severity != protocol.DiagnosticSeverityError {
			continue
		} else if !isNamed {
			at = d.text.span(0, d.text.endOfLine(0))
		}
		name, _ := filepath.Rel(filepath.Dir(d.path), p.path) // both are absolute
		pointer := p.Diagnostic
		pointer.Range, pointer.Message = at, fmt.Sprintf("In %s line %d: %s", filepath.ToSlash(name), p.Range.Start.Line+1, p.Message)
		pointer.RelatedInformation = []protocol.DiagnosticRelatedInformation{{Location: protocol.Location{URI: uri, Range: p.Range}, Message: "The problem is here."}}
		b.add(d.uri, pointer)
	}
}

// mentions gives the first place at which a document names each file.
func (b buffers) mentions(d *document) map[fileID]protocol.Range {
	places := map[fileID]protocol.Range{}
	for _, w := range slices.Backward(outlineOf(d.text)) {
		if path := b.fileNamed(d, w); path != "" {
			places[idOf(path)] = d.text.span(w.from, w.to)
		}
	}
	return places
}
