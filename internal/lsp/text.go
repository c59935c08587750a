package lsp

import (
	"strings"
	"unicode/utf16"

	protocol "github.com/tliron/glsp/protocol_3_16"
)

// text is UTF-8 with LF line ends. HCL counts its bytes, and editors count lines and UTF-16 units.
type text string

const bom = "\ufeff"

func units(s string) (n protocol.UInteger) {
	for _, r := range s {
		n += protocol.UInteger(utf16.RuneLen(r))
	}
	return n
}

func (t text) position(offset int) protocol.Position {
	before := string(t[:min(max(offset, 0), len(t))])
	return protocol.Position{Line: protocol.UInteger(strings.Count(before, "\n")), Character: units(before[strings.LastIndexByte(before, '\n')+1:])}
}

func (t text) span(from, to int) protocol.Range {
	return protocol.Range{Start: t.position(from), End: t.position(to)}
}

// offset takes a position beyond a line or the text for its end.
func (t text) offset(p protocol.Position) int {
	start := 0
	for line := p.Line; line > 0 && start < len(t); line-- {
		start = min(t.endOfLine(start)+1, len(t))
	}
	end, column := t.endOfLine(start), protocol.UInteger(0)
	for i, r := range t[start:end] {
		if column >= p.Character {
			return start + i
		}
		column += protocol.UInteger(utf16.RuneLen(r))
	}
	return end
}

func (t text) endOfLine(offset int) int {
	rest, _, _ := strings.Cut(string(t[offset:]), "\n")
	return offset + len(rest)
}
