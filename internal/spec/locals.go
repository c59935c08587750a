package spec

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// evalLocals takes the locals blocks out of body and puts their values into the scope. A local that
// fails becomes unknown, which silences the settings that use it.
func evalLocals(body *hclsyntax.Body, s *scope, b *budget) *locals {
	l := &locals{scope: s, budget: b, diags: b.diags, attrs: map[string]*hclsyntax.Attribute{}, values: map[string]cty.Value{}, depths: map[string]int{}}
	body.Blocks = slices.DeleteFunc(body.Blocks, func(block *hclsyntax.Block) bool {
		if block.Type == "locals" {
			l.declare(block)
		}
		return block.Type == "locals"
	})
	for _, name := range slices.Sorted(maps.Keys(l.attrs)) {
		l.eval(name)
	}
	s.root.Variables = map[string]cty.Value{"local": cty.ObjectVal(l.values)}
	return l
}

// usesIn finds the references to them in some files.
func (l *locals) usesIn(layers []layer) (uses []localUse) {
	for _, layer := range layers {
		_ = hclsyntax.VisitAll(layer.body, func(node hclsyntax.Node) hcl.Diagnostics {
			if reference, ok := node.(*hclsyntax.ScopeTraversalExpr); ok {
				if attr := l.attrs[localName(reference.Traversal)]; attr != nil {
					uses = append(uses, localUse{reference.SrcRange, Local{attr.Name, attr.SrcRange}})
				}
			}
			return nil
		})
	}
	return uses
}

type locals struct {
	scope   *scope
	budget  *budget
	diags   *diag.List
	attrs   map[string]*hclsyntax.Attribute
	values  map[string]cty.Value
	pending []string       // the chain of locals being evaluated
	depths  map[string]int // where in that chain each began
}

func (l *locals) declare(b *hclsyntax.Block) {
	if len(b.Labels) > 0 {
		l.diags.Errorf(b.DefRange(), "Wrong block header", "Begin this block with locals {.")
	}
	for _, inner := range b.Body.Blocks {
		l.diags.Errorf(inner.TypeRange, "Setting written as a block", "Write it with an equals sign: %s = { ... }.", inner.Type)
	}
	for name, attr := range b.Body.Attributes {
		if first, twice := l.attrs[name]; twice && first.SrcRange.Filename == attr.SrcRange.Filename { // a later file's wins
			l.diags.Errorf(attr.NameRange, "Name used twice", "There is already a local %q on %s. Rename or remove one of the two.", name, diag.Line(first.NameRange, attr.NameRange))
			continue
		}
		l.attrs[name] = attr
	}
}

func (l *locals) eval(name string) cty.Value {
	if val, done := l.values[name]; done {
		return val
	}
	attr := l.attrs[name]
	if i, begun := l.depths[name]; begun {
		circle := l.pending[i:]
		if len(circle) > 8 {
			circle = append(circle[:7:7], "…")
		}
		l.diags.Errorf(attr.NameRange, "Local refers to itself", "Its value depends on itself: %s → %s. Break the circle.", strings.Join(circle, " → "), name)
		return cty.DynamicVal
	}
	l.depths[name] = len(l.pending)
	l.pending = append(l.pending, name)
	used := map[string]cty.Value{}
	for _, traversal := range attr.Expr.Variables() {
		if other := localName(traversal); l.attrs[other] != nil {
			used[other] = l.eval(other)
		}
	}
	l.pending = l.pending[:len(l.pending)-1]

	ctx := l.scope.at(attr.SrcRange)
	ctx.Variables = map[string]cty.Value{"local": cty.ObjectVal(used)}
	val, problems := attr.Expr.Value(ctx)
	if problems.HasErrors() {
		reportProblems(l.diags, problems, attr.Expr, maps.Keys(l.attrs))
		val = cty.DynamicVal
	}
	l.values[name] = l.budget.pay(val, attr.Expr.Range())
	return l.values[name]
}

// localName gives x for local.x and local["x"], and "" for any other reference.
func localName(t hcl.Traversal) string {
	if t.RootName() != "local" || len(t) < 2 {
		return ""
	}
	switch step := t[1].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// reportProblems adds HCL's errors in expr. It rewords those about unknown names, which speak of
// variables and objects that a spec does not have.
func reportProblems(diags *diag.List, problems hcl.Diagnostics, expr hcl.Expression, locals iter.Seq[string]) {
	// A loop repeats its problems, and a few tell as much as all.
	problems = problems[:min(len(problems), 100)]
	for _, p := range problems {
		if call, _, found := strings.Cut(p.Detail, "panic in function implementation"); found { // a stack trace follows
			p.Detail = call + "it has no result for these arguments. Check their signs and ranges."
		}
	}
	dropQuotedWords(problems, diags)
	if diags.Flooded() {
		diags.Add(problems...)
		return
	}
	variables, declared := expr.Variables(), slices.Sorted(locals)
	for _, p := range problems {
		for _, t := range variables {
			if p.Subject == nil || !t.SourceRange().Overlaps(*p.Subject) {
				continue
			}
			switch name := localName(t); {
			case t.RootName() != "local" && p.Summary == "Unknown variable":
				word := strconv.Quote(t.RootName())
				if diags.Withholds(*p.Subject) {
					word = "This word"
				}
				p.Summary = "Unknown name"
				p.Detail = word + " means nothing here. Put text in double quotes, write true and false in lower case, and refer to a local as local.NAME."
			case name != "" && !slices.Contains(declared, name):
				p.Summary = "Unknown local"
				p.Detail = fmt.Sprintf("No locals block declares %q. %s", name, diag.Suggest(name, declared, "Declare it in one."))
			}
		}
	}
	diags.Add(problems...)
}
