package spec

import (
	"reflect"
	"slices"
)

// LocalsDoc says what the locals block is for. It has no field, since it is read before the others.
const LocalsDoc = "Named values, used elsewhere as local.NAME."

// Term is a block or a setting at one place of a spec, as an editor needs it.
type Term struct {
	// Setting has only a name and a meaning for a block.
	Setting
	// Header is how a block begins. It is empty for a setting.
	Header string
	// Label is what a block's label stands for, and Only the one label that it can have.
	Label, Only string
	Repeats     bool
	// Choices are the texts that a setting accepts, if they are few.
	Choices   []string
	TakesBool bool

	body reflect.Type
}

// IsBlock tells a block from a setting.
func (t Term) IsBlock() bool { return t.Header != "" }

// Terms lists what may stand at the top of a spec.
func Terms() []Term {
	locals := Term{Setting: Setting{Name: "locals", Doc: LocalsDoc}, Header: "locals", Repeats: true}
	extends := Term{Setting: Setting{Name: ExtendsName, Doc: ExtendsDoc, Type: "path, or list of paths", Default: "none"}}
	return append(termsOf(reflect.TypeFor[Spec]()), locals, extends)
}

// Terms lists what may stand in a block. That is nothing where the user chooses the names.
func (t Term) Terms() []Term {
	if t.body == nil {
		return nil
	}
	return termsOf(t.body)
}

func termsOf(t reflect.Type) []Term {
	var terms []Term
	settings := slices.Concat(settingsOf(t), settingsOf(reflect.TypeFor[Machine]()))
	for _, f := range fieldsOf(t) {
		if f.Body != nil {
			terms = append(terms, Term{Setting: Setting{Name: f.Name, Doc: f.Doc}, Header: f.header(), Label: f.Label, Only: f.Only, Repeats: f.Repeats, body: f.Body})
			continue
		}
		term := Term{Setting: settings[slices.IndexFunc(settings, func(s Setting) bool { return s.Name == f.Name })], Choices: f.OneOf}
		switch f.in(reflect.New(t).Elem()).(type) {
		case *Value[bool], *Value[Mount]:
			term.TakesBool = true
		case *Value[Manage]:
			term.Choices = []string{string(Always), string(Bootstrap), string(Never)}
		}
		terms = append(terms, term)
	}
	return terms
}
