package spec

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// decoder fills tagged structs from HCL bodies. It goes on after an error and marks what failed.
type decoder struct {
	scope   *scope
	beneath beneath
	budget  *budget
	diags   *diag.List
	root    reflect.Type
}

// headed is a struct that embeds Block.
type headed interface{ header() *Block }

// Decode fills into, a pointer to a tagged struct that embeds Block, from a file of literal values.
func Decode(body *hclsyntax.Body, into headed, diags *diag.List) {
	b := newBudget(diags)
	b.meter(body)
	root := &hcl.EvalContext{Variables: map[string]cty.Value{"local": cty.EmptyObjectVal}}
	(&decoder{scope: &scope{root: root}, budget: b, diags: diags}).file(body, into)
}

func (d *decoder) file(body *hclsyntax.Body, into headed) {
	v := reflect.ValueOf(into).Elem()
	into.header().At, d.root = diag.Start(body.SrcRange.Filename), v.Type()
	d.body(body, v, "this file")
}

func headerOf(block reflect.Value) *Block { return block.Addr().Interface().(headed).header() }

// body fills block. where names the block in messages.
func (d *decoder) body(body *hclsyntax.Body, block reflect.Value, where string) {
	fields := fieldsOf(block.Type())
	mentioned := map[*field]bool{}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		attr := body.Attributes[name]
		f := findField(fields, name)
		if f != nil && f.Body == nil {
			d.attribute(attr, f, f.in(block))
			continue
		}
		meant := d.unknown("setting", name, attr.NameRange, fields, where)
		mentioned[meant] = true
	}
	for _, inner := range body.Blocks {
		f := findField(fields, inner.Type)
		if f != nil && f.Only != "" {
			if f = d.byLabel(inner, fields); f == nil {
				continue
			}
		}
		if f != nil && f.Body != nil {
			d.block(inner, f, block.FieldByIndex(f.index))
		} else {
			f = d.unknown("block", inner.Type, inner.TypeRange, fields, where)
		}
		mentioned[f] = true
	}
	for _, f := range fields {
		d.absent(f, block, mentioned[f], where)
	}
	setDefaults(block)
}

// attribute lays a file's setting over those of its bases, as a pool's is laid over the defaults.
func (d *decoder) attribute(attr *hclsyntax.Attribute, f *field, into setting) {
	earlier := d.beneath[attr]
	if earlier == nil {
		d.value(attr, f, into)
		return
	}
	d.attribute(earlier, f, into)
	over := reflect.New(reflect.TypeOf(into).Elem()).Interface().(setting)
	if d.value(attr, f, over); !over.source().Unset() {
		into.merge(over, f)
	}
}

func (d *decoder) value(attr *hclsyntax.Attribute, f *field, into setting) {
	if val, ok := d.evaluate(attr); !ok {
		*into.source() = Source{attr.Expr.Range(), broken}
	} else if !val.IsNull() {
		into.decode(d, f, attr.Expr, val)
	}
}

// evaluate is not ok after an error, be it this attribute's or that of a local which it uses.
func (d *decoder) evaluate(attr *hclsyntax.Attribute) (val cty.Value, ok bool) {
	val, diags := attr.Expr.Value(d.scope.at(attr.SrcRange))
	if len(diags) > 0 {
		reportProblems(d.diags, diags, attr.Expr, maps.Keys(d.scope.root.Variables["local"].Type().AttributeTypes()))
	}
	val = d.budget.pay(val, attr.Expr.Range())
	return val, !diags.HasErrors() && val.IsWhollyKnown()
}

// byLabel finds the declaration of a block whose label says what it is.
func (d *decoder) byLabel(src *hclsyntax.Block, fields []*field) *field {
	label := labelOf(src)
	var labels []string
	for _, f := range fields {
		if f.Name == src.Type && f.Only == label {
			return f
		} else if f.Name == src.Type {
			labels = append(labels, f.Only)
		}
	}
	d.diags.Errorf(src.DefRange(), "Unknown "+src.Type, "There is no %s %q. %s", src.Type, label, diag.Suggest(label, labels, "Choose "+diag.Join(labels, "or")+"."))
	return nil
}

func (d *decoder) invalid(f *field, at hcl.Range, err error) {
	d.diags.Errorf(at, "Invalid "+f.Name, "%s", diag.Sentence(err))
}

func (d *decoder) block(src *hclsyntax.Block, f *field, into reflect.Value) {
	head := Block{At: src.DefRange()}
	if len(src.Labels) > 0 {
		head.Name = strings.TrimSpace(src.Labels[0])
	}
	if f.Label != "" && (len(src.Labels) != 1 || head.Name == "") || f.Label+f.Only == "" && len(src.Labels) > 0 {
		remedy := fmt.Sprintf("Begin this block with %s {.", f.header())
		if f.Body == reflect.TypeFor[Cluster]() && len(src.Labels) == 0 {
			remedy += " Only a base may leave the name to the specs that extend it: if this file is one, name such a spec with -f."
		}
		d.diags.Errorf(head.At, "Wrong block header", "%s", remedy)
		if f.Repeats {
			return
		}
	}
	if f.Repeats {
		into.Set(reflect.Append(into, reflect.Zero(f.Body)))
		into = into.Index(into.Len() - 1)
	} else if first := headerOf(into); first.Exists() {
		d.diags.Errorf(head.At, "Block written twice", "There is already a %s block on %s. Merge the two.", f.header(), diag.Line(first.At, head.At))
		return
	}
	*headerOf(into) = head
	if own, ok := into.Addr().Interface().(freeform); ok {
		own.decodeBody(d, src.Body)
		return
	}
	d.body(src.Body, into, "the "+f.Name+" block")
}

// header is how the block that f declares begins.
func (f *field) header() string {
	if f.Label+f.Only == "" {
		return f.Name
	}
	return fmt.Sprintf("%s %q", f.Name, f.Label+f.Only)
}

// unknown reports a name that does not belong here. It returns the field that was probably meant.
func (d *decoder) unknown(kind, name string, at hcl.Range, fields []*field, where string) *field {
	if f := findField(fields, name); f != nil {
		if f.Body != nil {
			d.diags.Errorf(at, "Block written as a setting", "Write it without the equals sign: %s { ... }.", f.header())
		} else {
			d.diags.Errorf(at, "Setting written as a block", "Write it with an equals sign: %s = ....", name)
		}
		return f
	}
	var meant *field
	remedy := `Run "talosgen explain" to see what may be written.`
	if d.diags.Flooded() {
		d.diags.Errorf(at, "Unknown "+kind, "There is no %q in %s. %s", name, where, remedy)
		return nil
	} else if homes := homesOf(d.root, name); len(homes) > 0 {
		remedy = fmt.Sprintf("It belongs in %s.", diag.Join(homes, "or"))
	} else if d.root == reflect.TypeFor[Spec]() && diag.Closest(name, []string{ExtendsName}) != "" {
		remedy = `To lay this file over another, write extends = "PATH" outside any block.`
	} else if isCredential(name) {
		remedy = "Credentials do not belong in the spec. Set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD, in the environment."
	} else if meant = findField(fields, diag.Closest(name, fieldNames(fields))); meant != nil {
		remedy = fmt.Sprintf("Did you mean %q?", meant.Name)
	}
	d.diags.Errorf(at, "Unknown "+kind, "There is no %q in %s. %s", name, where, remedy)
	return meant
}

func isCredential(name string) bool {
	return slices.ContainsFunc([]string{"token", "password", "username"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// homesOf names the blocks below t that have a setting or block called name.
func homesOf(t reflect.Type, name string) []string {
	var homes []string
	for _, f := range fieldsOf(t) {
		if f.Body == nil {
			continue
		}
		if findField(fieldsOf(f.Body), name) != nil {
			homes = append(homes, f.Name)
		}
		homes = append(homes, homesOf(f.Body, name)...)
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

// absent deals with a field that got no value. One that was misspelled has had its message.
func (d *decoder) absent(f *field, block reflect.Value, mentioned bool, where string) {
	at := headerOf(block).At
	if f.Body != nil {
		if f.Required && !mentioned {
			d.diags.Errorf(at, "Missing "+f.Name+" block", "Add %s { ... }. Run \"talosgen explain %s\" for its settings.", f.header(), f.Name)
		}
		return
	}
	src := f.in(block).source()
	if !src.Unset() || !mentioned && !f.Required {
		return
	}
	if *src = (Source{at, broken}); !mentioned {
		d.diags.Errorf(at, "Missing "+f.Name, "Add %s to %s. %s", f.Name, where, f.Doc)
	}
}
