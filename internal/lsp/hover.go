package lsp

import (
	"fmt"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/spec"
)

func (s *server) hover(p protocol.HoverParams) *protocol.Hover {
	d := s.open.spec(p.TextDocument.URI)
	if d == nil {
		return nil
	}
	w, ok := outlineOf(d.text).at(d.text.offset(p.Position))
	if !ok || w.role != statementName && w.role != blockLabel {
		return nil
	}
	term, ok := termOf(w.of)
	if !ok {
		return nil
	}
	return &protocol.Hover{Contents: describe(term), Range: new(d.text.span(w.from, w.to))}
}

// plain keeps Markdown from reading a sentence's signs, as in PROXMOX_VE_*.
var plain = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "[", `\[`)

// describe says what "talosgen explain" does.
func describe(t spec.Term) protocol.MarkupContent {
	var out strings.Builder
	if t.IsBlock() {
		fmt.Fprintf(&out, "`%s`\n\n%s\n", t.Header, plain.Replace(t.Doc))
		return protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: out.String()}
	}
	fmt.Fprintf(&out, "`%s`\n\n%s\n\n- Type: %s\n- Default: %s\n", t.Name, plain.Replace(t.Doc), t.Type, plain.Replace(t.Default))
	label := "Effect"
	for _, e := range t.Effects {
		fmt.Fprintf(&out, "- %s `%s`: %s\n", label, e, e.Meaning())
		label = "or"
	}
	if len(t.Effects) > 0 && t.HasPace() {
		fmt.Fprintf(&out, "- Pace `%s`: %s\n", t.Pace, t.Pace.Meaning())
	}
	return protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: out.String()}
}
