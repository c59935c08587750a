package lsp

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/rules"
	"github.com/talosgen/talosgen/internal/spec"
)

// offer is one completion. The editor narrows them down by what has been typed.
type offer struct {
	label     string
	kind      protocol.CompletionItemKind
	insert    string // the label, when empty
	isSnippet bool
	term      *spec.Term
}

func (s *server) complete(p protocol.CompletionParams) []protocol.CompletionItem {
	d := s.open.spec(p.TextDocument.URI)
	if d == nil {
		return nil
	}
	// With one more letter there is a word at the cursor, whose place says what may be written.
	cursor := d.text.offset(p.Position)
	typed := d.text[:cursor] + "x" + d.text[cursor:]
	words := outlineOf(typed)
	w, ok := words.at(cursor + 1)
	if !ok || w.from > cursor {
		return nil
	}
	var previous byte
	if w.from > 0 {
		previous = typed[w.from-1]
	}
	var offers []offer
	switch {
	case w.role == statementName:
		isLastOnLine := strings.TrimSpace(string(d.text[cursor:d.text.endOfLine(cursor)])) == ""
		offers = termOffers(words, w, isLastOnLine, s.takesSnippets())
	case w.role == localName:
		offers = nameOffers(s.open.find(d, declaresLocal), "")
	case w.role == quotedText || w.role == blockLabel:
		offers = s.textOffers(d, w, previous == '"')
	case previous < '0' || previous > '9': // else the word is the unit of a number
		offers = slices.Concat(s.textOffers(d, w, false), s.expressionOffers(d, w))
	}
	items, replaced := []protocol.CompletionItem{}, d.text.span(w.from, cursor)
	offered := map[string]bool{}
	for _, o := range offers {
		if !offered[o.label] {
			offered[o.label], items = true, append(items, o.item(replaced, len(items)))
		}
	}
	return items
}

func (o offer) item(replaced protocol.Range, rank int) protocol.CompletionItem {
	item := protocol.CompletionItem{
		Label: o.label, Kind: &o.kind, SortText: new(fmt.Sprintf("%04d", rank)),
		TextEdit: protocol.TextEdit{Range: replaced, NewText: cmp.Or(o.insert, o.label)},
	}
	if o.isSnippet {
		item.InsertTextFormat = new(protocol.InsertTextFormatSnippet)
	}
	if o.term != nil {
		item.Detail, item.Documentation = new(cmp.Or(o.term.Header, o.term.Type)), describe(*o.term)
	}
	return item
}

// termOffers leaves out what the block has already, and may have only once.
func termOffers(words outline, w word, isLastOnLine, takesSnippets bool) (offers []offer) {
	written := map[string]bool{}
	for _, other := range words {
		if other.role == statementName && other.of.parent == w.of.parent && other.of != w.of {
			written[other.text], written[other.text+strings.Join(other.of.labels, " ")] = true, true // the second is for add-ons
		}
	}
	for _, t := range termsIn(w.of.parent) {
		if written[t.Name+t.Only] && !t.Repeats {
			continue
		}
		o := offer{label: t.Name, kind: protocol.CompletionItemKindProperty, term: &t}
		if t.IsBlock() {
			o.kind = protocol.CompletionItemKindStruct
		}
		if t.Only != "" {
			o.label = t.Header
		}
		switch {
		case !isLastOnLine:
			o.insert = t.Name
		case !t.IsBlock():
			o.insert = t.Name + " = "
		case takesSnippets && t.Label != "":
			o.insert, o.isSnippet = fmt.Sprintf("%s \"${1:%s}\" {\n\t$0\n}", t.Name, t.Label), true
		case takesSnippets:
			o.insert, o.isSnippet = t.Header+" {\n\t$0\n}", true
		}
		offers = append(offers, o)
	}
	return offers
}

// textOffers are the labels and values that go between quotes.
func (s *server) textOffers(d *document, w word, isQuoted bool) (offers []offer) {
	add := func(text string, term *spec.Term) {
		o := offer{label: text, kind: protocol.CompletionItemKindEnumMember, term: term}
		if !isQuoted {
			o.insert = strconv.Quote(text)
		}
		offers = append(offers, o)
	}
	if w.role == blockLabel {
		for _, t := range termsIn(w.of.parent) {
			if t.Name == w.of.name && t.Only != "" {
				add(t.Only, &t)
			}
		}
	}
	term, isKnown := termOf(w.of)
	namesHostsByKey := term.Name == "count" // whose own value is a number
	if !isKnown || w.isNested != namesHostsByKey {
		return offers
	}
	choices := term.Choices
	if term.Name == "ignore_warnings" {
		choices = rules.Codes()
	}
	for _, choice := range choices {
		add(choice, nil)
	}
	for _, name := range s.open.namesFor(d, w) {
		if isItself := name.in == d && name.from == w.from; !isItself {
			add(name.text, nil)
		}
	}
	return offers
}

// expressionOffers may stand in any value.
func (s *server) expressionOffers(d *document, w word) (offers []offer) {
	if term, isKnown := termOf(w.of); term.TakesBool || w.isNested || !isKnown {
		offers = []offer{{label: "true", kind: protocol.CompletionItemKindKeyword}, {label: "false", kind: protocol.CompletionItemKindKeyword}}
	}
	offers = append(offers, nameOffers(s.open.find(d, declaresLocal), "local.")...)
	for _, name := range spec.FunctionNames() {
		o := offer{label: name, kind: protocol.CompletionItemKindFunction}
		if s.takesSnippets() {
			o.insert, o.isSnippet = name+"($0)", true
		}
		offers = append(offers, o)
	}
	return offers
}

func nameOffers(locals []declared, prefix string) (offers []offer) {
	for _, local := range locals {
		offers = append(offers, offer{label: prefix + local.text, kind: protocol.CompletionItemKindVariable})
	}
	return offers
}
