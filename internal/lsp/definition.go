package lsp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/spec"
)

func (s *server) definition(p protocol.DefinitionParams) (places []protocol.Location) {
	d := s.open.spec(p.TextDocument.URI)
	if d == nil {
		return nil
	}
	w, ok := outlineOf(d.text).at(d.text.offset(p.Position))
	if !ok {
		return nil
	}
	for _, name := range s.open.namesFor(d, w) {
		isItself := name.in == d && name.from == w.from
		if !isItself && (name.text == w.text || w.role != localName && strings.EqualFold(name.text, w.text)) {
			places = append(places, protocol.Location{URI: name.in.uri, Range: name.in.text.span(name.from, name.to)})
		}
	}
	if path := s.open.fileNamed(d, w); len(places) == 0 && path != "" {
		places = append(places, protocol.Location{URI: s.open.uri(path)})
	}
	return places
}

// fileNamed gives the file whose path a word is, or "".
func (b buffers) fileNamed(d *document, w word) string {
	if w.role != quotedText || d.path == "" {
		return ""
	}
	path := d.beside(strings.TrimPrefix(strings.TrimSpace(w.text), "@"))
	for _, path := range []string{path, filepath.Join(path, "Chart.yaml")} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() || b[idOf(path)] != nil {
			return path
		}
	}
	return ""
}

// declared is the word by which a file declares a name.
type declared struct {
	word
	in *document
}

// namesFor lists the names that may stand in the place of w, from the nearest file on.
func (b buffers) namesFor(d *document, w word) []declared {
	switch w.role {
	case localName:
		return b.find(d, declaresLocal)
	case statementName:
		return nil
	}
	switch w.of.name {
	case "host", "hosts", "count":
		return b.find(d, declaresHost)
	case "network", "networks":
		return b.find(d, labelOf("network"))
	case "secret":
		return b.find(d, labelOf("secret"))
	case "after":
		return b.find(d, labelOf("chart", "addon"))
	}
	return nil
}

func declaresLocal(w word) bool { return w.role == statementName && w.of.isIn("locals") }

func declaresHost(w word) bool {
	return labelOf("host")(w) || w.role == quotedText && !w.isNested && w.of.name == "hosts" && w.of.isIn("proxmox")
}

func labelOf(blocks ...string) func(word) bool {
	return func(w word) bool {
		return w.role == blockLabel && w.of.parent == nil && slices.Contains(blocks, w.of.name)
	}
}

// find searches a document and all that it extends. Unlike spec.Bases, it needs no file to parse.
func (b buffers) find(d *document, wanted func(word) bool) (found []declared) {
	seen := map[fileID]bool{idOfURI(d.uri): true}
	for queue := []*document{d}; len(queue) > 0; queue = queue[1:] {
		for _, w := range outlineOf(queue[0].text) {
			if wanted(w) {
				found = append(found, declared{w, queue[0]})
			}
			if w.of.name != spec.ExtendsName || w.of.parent != nil {
				continue
			}
			if base := b.fileNamed(queue[0], w); base != "" && !seen[idOf(base)] {
				seen[idOf(base)], queue = true, append(queue, b.document(base))
			}
		}
	}
	return found
}
