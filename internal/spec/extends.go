package spec

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// ExtendsName is the one setting that stands outside any block.
const ExtendsName = "extends"

// ExtendsDoc is its meaning, in one line.
const ExtendsDoc = "The path of a file that this one is laid over, or a list of such paths, of which the later wins."

// So many files may extend each other in a row, and a spec may be made of so many in all.
const (
	maxExtendsDepth = 8
	maxLayers       = 32
)

// layer is one of the files that a spec is made of.
type layer struct {
	// path leads to it from the spec's folder, and filename is what diagnostics call it.
	path, filename string
	body           *hclsyntax.Body
}

// Bases lists the files that a spec extends, directly or not, by their paths from its folder. It passes over what is wrong with them.
func Bases(filename string, read ReadFunc) (paths []string) {
	data, err := read(path.Base(filename))
	if err != nil {
		return nil
	}
	l := &loader{dir: path.Dir(filename), read: read, diags: new(diag.List)}
	l.addLayer([]string{path.Base(filename)}, data)
	return l.named
}

// addLayer parses the last file of a chain, and adds it after its bases. One that two files extend counts once, where it
// comes first, so that its patches are not applied twice. The result is false if a file is missing or has wrong syntax.
func (l *loader) addLayer(chain []string, data []byte) (ok bool) {
	name := chain[len(chain)-1]
	filename := path.Join(l.dir, name)
	if reportForeign(filename, PlainText(data), l.diags) {
		return false
	}
	body := Parse(filename, data, l.diags)
	if body == nil {
		return false
	}
	extends, isEmptyBase := body.Attributes[ExtendsName], len(chain) > 1 && len(body.Attributes) == 0
	if extends == nil && !isEmptyBase && reportBlockless(filename, body, l.diags) {
		return false
	}
	bases, ok := l.basesIn(extends, path.Dir(name))
	for _, base := range bases {
		ok = l.addBase(chain, base) && ok
	}
	delete(body.Attributes, ExtendsName)
	l.layers = append(l.layers, layer{name, filename, body})
	return ok
}

func (l *loader) addBase(chain []string, base Value[string]) (ok bool) {
	chain = append(slices.Clip(chain), base.Val)
	switch first := slices.Index(chain, base.Val); {
	case first < len(chain)-1:
		l.diags.Errorf(base.At, "File extends itself", "These files extend each other in a circle: %s. Break the circle.", strings.Join(l.filenames(chain[first:]), " → "))
		return false
	case slices.Contains(l.named, base.Val):
		return true
	case len(chain) > maxExtendsDepth+1 || len(l.named) == maxLayers:
		l.diags.Errorf(base.At, "Too many bases", "A spec may have %d bases, and %d that extend each other in a row. Merge some of them.", maxLayers, maxExtendsDepth)
		return false
	}
	l.named = append(l.named, base.Val)
	data, err := l.read(base.Val)
	if errors.Is(err, fs.ErrNotExist) {
		l.diags.Errorf(base.At, "Cannot read base", "There is no file %s. Check the path, which starts at the folder of this file.", path.Join(l.dir, base.Val))
	} else if err != nil {
		l.diags.Errorf(base.At, "Cannot read base", "%s Name a file of HCL.", diag.Sentence(err))
	}
	return err == nil && l.addLayer(chain, data)
}

func (l *loader) filenames(paths []string) (names []string) {
	for _, name := range paths {
		names = append(names, path.Join(l.dir, name))
	}
	return names
}

// basesIn reads plain text only: the locals are not known before the bases are.
func (l *loader) basesIn(extends *hclsyntax.Attribute, folder string) (bases []Value[string], ok bool) {
	if extends == nil {
		return nil, true
	}
	exprs, problems := hcl.ExprList(extends.Expr)
	if problems.HasErrors() {
		exprs = []hcl.Expression{extends.Expr}
	}
	for _, expr := range exprs {
		val := Constant(expr)
		if !val.IsKnown() || val.IsNull() || val.Type() != cty.String {
			l.diags.Errorf(expr.Range(), "Invalid extends", `Write a path in quotes, as in extends = "../base.hcl", or a list of them. Locals and functions cannot stand here.`)
			return nil, false
		}
		name, err := relativePath(strings.TrimSpace(val.AsString()))
		if err != nil {
			l.diags.Errorf(expr.Range(), "Invalid extends", "%s", diag.Sentence(err))
			return nil, false
		}
		bases = append(bases, Value[string]{path.Join(folder, name), Source{expr.Range(), stated}})
	}
	return bases, true
}

// beneath gives, for a setting, the one of an earlier file that it is laid over.
type beneath map[*hclsyntax.Attribute]*hclsyntax.Attribute

// layOver gives one body for two, of which the fields are declared. A block that a file has twice
// stays so, and gets its error. What a setting makes of the one beneath it is for the decoder to say.
func (b beneath) layOver(under, over *hclsyntax.Body, fields []*field) *hclsyntax.Body {
	merged := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, Blocks: slices.Clone(under.Blocks), SrcRange: over.SrcRange, EndRange: over.EndRange}
	for _, attributes := range []hclsyntax.Attributes{under.Attributes, over.Attributes} {
		for name, attr := range attributes {
			if earlier := merged.Attributes[name]; earlier != nil {
				b[attr] = earlier
			}
			merged.Attributes[name] = attr
		}
	}
	open := slices.Clone(under.Blocks)
	for _, block := range over.Blocks {
		f := declarationOf(block, fields)
		i := slices.IndexFunc(open, func(earlier *hclsyntax.Block) bool { return earlier != nil && isSameBlock(earlier, block, f) })
		if i < 0 {
			merged.Blocks = append(merged.Blocks, block)
			continue
		}
		earlier, both := open[i], *block
		if len(both.Labels) == 0 && len(earlier.Labels) > 0 && block.Type == "cluster" {
			both.Labels = earlier.Labels
		}
		if block.Type != "backend" || labelOf(earlier) == labelOf(block) { // the settings of one backend mean nothing to another
			var inner []*field
			if f != nil {
				inner = fieldsOf(f.Body)
			}
			both.Body = b.layOver(earlier.Body, block.Body, inner)
		}
		merged.Blocks[i], open[i] = &both, nil
	}
	return merged
}

func declarationOf(block *hclsyntax.Block, fields []*field) *field {
	for _, f := range fields {
		if f.Body != nil && f.Name == block.Type && cmp.Or(f.Only, labelOf(block)) == labelOf(block) {
			return f
		}
	}
	return nil
}

// isSameBlock goes by the label, unless there can be only one block of that type. Locals are merged by their names.
func isSameBlock(a, b *hclsyntax.Block, f *field) bool {
	isSingle := f != nil && !f.Repeats && f.Only == ""
	return a.Type == b.Type && a.Type != "locals" && (isSingle || labelOf(a) == labelOf(b))
}

func labelOf(block *hclsyntax.Block) string {
	return strings.ToLower(strings.TrimSpace(strings.Join(block.Labels, " ")))
}
