package spec

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// field is the declaration of a setting or a block, read from a struct field's tags.
type field struct {
	Name, Default, Unset, Doc string
	Required, Sum             bool
	OneOf                     []string
	Bounded                   bool
	Min, Max                  int
	Block                     string // its name in the table of impacts

	IsMachine bool         // declared by an embedded Machine
	Body      reflect.Type // of a block; nil for a setting
	Label     string       // what a block's label stands for; empty when it has none
	Repeats   bool
	Only      string // the one label of a block whose settings depend on its label

	index []int
}

// in returns the setting that f declares within a block's struct.
func (f *field) in(block reflect.Value) setting {
	return block.FieldByIndex(f.index).Addr().Interface().(setting)
}

func (f *field) impact() Impact { return ImpactOf(f.Block, f.Name) }

var fieldCache sync.Map // reflect.Type to []*field

func fieldsOf(t reflect.Type) []*field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]*field)
	}
	var fields []*field
	for _, sf := range reflect.VisibleFields(t) {
		if _, ok := sf.Tag.Lookup("hcl"); ok {
			f := newField(sf)
			f.IsMachine = t.Field(sf.Index[0]).Type == reflect.TypeFor[Machine]()
			f.Block = blockNames[declarer(t, sf)]
			fields = append(fields, f)
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// declarer is t, or the struct embedded in t that declares a field.
func declarer(t reflect.Type, sf reflect.StructField) reflect.Type {
	if len(sf.Index) == 1 {
		return t
	}
	return t.FieldByIndex(sf.Index[:len(sf.Index)-1]).Type
}

func newField(sf reflect.StructField) *field {
	options := strings.Split(sf.Tag.Get("hcl"), ",")
	f := &field{
		Name:     options[0],
		Required: slices.Contains(options[1:], "required"),
		Sum:      slices.Contains(options[1:], "sum"),
		Default:  sf.Tag.Get("default"),
		Unset:    sf.Tag.Get("unset"),
		Doc:      sf.Tag.Get("doc"),
		Only:     sf.Tag.Get("only"),
		Label:    sf.Tag.Get("label"),
		OneOf:    strings.Fields(sf.Tag.Get("oneof")),
		index:    sf.Index,
	}
	if low, high, ok := strings.Cut(sf.Tag.Get("range"), ".."); ok {
		f.Bounded = true
		f.Min, _ = strconv.Atoi(low)
		f.Max, _ = strconv.Atoi(high)
	}
	switch {
	case sf.Type.Kind() == reflect.Slice:
		f.Body, f.Repeats = sf.Type.Elem(), true
	case !reflect.PointerTo(sf.Type).Implements(reflect.TypeFor[setting]()):
		f.Body = sf.Type
	}
	return f
}

func findField(fields []*field, name string) *field {
	if i := slices.IndexFunc(fields, func(f *field) bool { return f.Name == name }); i >= 0 {
		return fields[i]
	}
	return nil
}

func fieldNames(fields []*field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return slices.Compact(names)
}

// setDefaults fills a block's unset settings. Machine settings stay unset until layers are merged.
func setDefaults(block reflect.Value) {
	for _, f := range fieldsOf(block.Type()) {
		switch {
		case f.Body != nil && !f.Repeats:
			setDefaults(block.FieldByIndex(f.index))
		case f.Body == nil && f.Default != "" && !f.IsMachine && f.in(block).source().Unset():
			f.in(block).setDefault(f)
		}
	}
}
