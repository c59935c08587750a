package render

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/talosgen/talosgen/internal/spec"
)

// object is an HCL object whose attributes keep their order, which cty's would not. Every key and
// text is still spelled by hclwrite, so none can become syntax.
type object []attr

// attr is an attribute or, without a name, an item of a list.
type attr struct {
	name    string
	kind    kind
	literal string
	items   []attr
}

type kind uint8

const (
	absent kind = iota
	isText
	isPlain // a number or a boolean
	isObject
	isList
)

// blank is an empty line.
var blank attr

func text[T ~string](name string, s T) attr  { return attr{name, isText, string(s), nil} }
func number[T ~int](name string, n T) attr   { return attr{name, isPlain, strconv.Itoa(int(n)), nil} }
func flag(name string, b bool) attr          { return attr{name, isPlain, strconv.FormatBool(b), nil} }
func nested(name string, attrs ...attr) attr { return attr{name, isObject, "", attrs} }
func list(name string, items []attr) attr    { return attr{name, isList, "", items} }

// texts is a list of strings, one to a line, so that a diff shows the one that changed.
func texts(name string, values []string) attr {
	items := make([]attr, len(values))
	for i, value := range values {
		items[i] = text("", value)
	}
	return list(name, items)
}

// optional is text that is left out when it is empty.
func optional[T ~string](name string, s T) attr { return only(s != "", text(name, s)) }

// textMap is a map that is left out when it is empty.
func textMap[K, V ~string](name string, m map[K]V) attr {
	var entries []attr
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, text(string(key), m[key]))
	}
	return only(len(m) > 0, nested(name, entries...))
}

// only keeps an optional attribute when it has a value.
func only(present bool, a attr) attr {
	if !present {
		return attr{name: a.name}
	}
	return a
}

// printer lays objects out as "tofu fmt" does. It remembers how it spelled each key,
// since nodes repeat nearly all of them.
type printer struct {
	bytes.Buffer
	keys map[string]string
}

// format returns the text of a file.
func (o object) format() []byte {
	p := printer{keys: map[string]string{}}
	p.object(o, 0)
	return p.Bytes()
}

func (p *printer) key(name string) string {
	if _, ok := p.keys[name]; !ok {
		// "for" would open a for expression.
		if p.keys[name] = name; !hclsyntax.ValidIdentifier(name) || name == "for" {
			p.keys[name] = spec.Quote(name)
		}
	}
	return p.keys[name]
}

// object lines up the equals signs within each run of one-line attributes.
func (p *printer) object(o object, depth int) {
	width := 0
	for i, a := range o {
		switch {
		case a.name == "":
			p.WriteByte('\n')
			width = 0
			continue
		case a.kind == absent:
			continue
		case len(a.items) > 0:
			width = 0
		case width == 0:
			width = p.runWidth(o[i:])
		}
		p.indent(depth)
		p.WriteString(p.key(a.name))
		p.WriteString(strings.Repeat(" ", max(0, width-len(p.key(a.name)))))
		p.WriteString(" = ")
		p.value(a, depth)
		p.WriteByte('\n')
	}
}

func (p *printer) runWidth(o object) int {
	width := 0
	for _, a := range o {
		if a.name == "" || len(a.items) > 0 {
			break
		}
		if a.kind != absent {
			width = max(width, len(p.key(a.name)))
		}
	}
	return width
}

func (p *printer) indent(depth int) { p.WriteString(strings.Repeat(" ", 2*depth)) }

func (p *printer) value(a attr, depth int) {
	switch {
	case a.kind == isText:
		p.WriteString(spec.Quote(a.literal))
	case a.kind == isPlain:
		p.WriteString(a.literal)
	case len(a.items) == 0:
		p.WriteString(map[kind]string{isObject: "{}", isList: "[]"}[a.kind])
	case a.kind == isObject:
		p.WriteString("{\n")
		p.object(a.items, depth+1)
		p.indent(depth)
		p.WriteString("}")
	default:
		p.WriteString("[\n")
		for _, item := range a.items {
			p.indent(depth + 1)
			p.value(item, depth+1)
			p.WriteString(",\n")
		}
		p.indent(depth)
		p.WriteString("]")
	}
}
