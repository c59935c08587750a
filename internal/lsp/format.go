package lsp

import (
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
)

// format edits within lines, so the editor keeps its cursor and its line ends. A syntax error
// gives no edits, and is shown already.
func (s *server) format(p protocol.DocumentFormattingParams) (edits []protocol.TextEdit) {
	d := s.open.spec(p.TextDocument.URI)
	if d == nil {
		return nil
	}
	formatted, ok := spec.Format(project.DefaultSpec, []byte(d.text), new(diag.List))
	if !ok {
		return nil
	}
	after := strings.Split(string(formatted), "\n")
	for i, before := range strings.Split(string(d.text), "\n") {
		if line := protocol.UInteger(i); before != after[i] {
			whole := protocol.Range{Start: protocol.Position{Line: line}, End: protocol.Position{Line: line, Character: units(before)}}
			edits = append(edits, protocol.TextEdit{Range: whole, NewText: after[i]})
		}
	}
	return edits
}
