package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// block is a block of the spec, before it is printed.
type block struct {
	kind, label string
	at          hcl.Range
	note        string // on the line above
	settings    []setting
	blocks      []*block
}

func (b *block) set(settings ...setting) { b.settings = append(b.settings, settings...) }

// setting is a line of the spec, with the place in the user's files that it comes from.
type setting struct {
	name string
	// key tells apart the settings of one name: each label, and each data disk.
	key string
	// Without val and block, only the note is printed.
	val   cty.Value
	block *block
	at    hcl.Range
	note  string
}

func (s setting) id() string { return s.name + "/" + s.key }

// form is alike for settings that print alike.
func (s setting) form() string {
	if s.block == nil {
		return string(inline(s.val).Bytes()) + s.note
	}
	var form strings.Builder
	for _, inner := range s.block.settings {
		form.WriteString(inner.name + inner.form())
	}
	return form.String()
}

// mergesIntoInner reports whether an inner block cannot take the setting back by giving its own.
func (s setting) mergesIntoInner() bool {
	return s.block != nil || slices.Contains([]string{"tags", "patches", "extensions"}, s.name)
}

func (s setting) noted(note string) setting {
	s.note = note
	return s
}

func text(name, val string) setting      { return setting{name: name, val: cty.StringVal(val)} }
func flag(name string, val bool) setting { return setting{name: name, val: cty.BoolVal(val)} }
func number(name string, val int) setting {
	return setting{name: name, val: cty.NumberIntVal(int64(val))}
}

func texts(name string, vals ...string) setting { return setting{name: name, val: stringList(vals...)} }

func patch(val cty.Value) setting {
	return setting{name: "patches", val: cty.TupleVal([]cty.Value{val})}
}

func from[T comparable](s setting, g given[T]) setting {
	s.at, s.note = g.at, g.note
	return s
}

func textOf[T comparable](name string, g given[T]) setting {
	return from(text(name, fmt.Sprint(g.val)), g)
}

// optional is textOf for a value that may be missing.
func optional[T comparable](name string, g given[T]) setting {
	if !g.ok() {
		return from(setting{name: name}, g)
	}
	return textOf(name, g)
}

func numberOf(name string, g given[int]) setting { return from(number(name, g.val), g) }

func stringList(texts ...string) cty.Value {
	vals := make([]cty.Value, len(texts))
	for i, t := range texts {
		vals[i] = cty.StringVal(t)
	}
	return cty.TupleVal(vals)
}

// nest puts a value into objects, by a path from the outermost.
func nest(val cty.Value, path ...string) cty.Value {
	for _, key := range slices.Backward(path) {
		val = cty.ObjectVal(map[string]cty.Value{key: val})
	}
	return val
}
