package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

// A file's expressions may compute this much in all. Text counts by its length, and each value as valueCost.
const (
	maxComputed = 64 << 20
	valueCost   = 128
	maxDigits   = 300
	maxItems    = 10_000 // converting a list compares each pair of its items
)

// budget is what is left of maxComputed. Once it is spent every value is unknown, which ends all
// loops at once and silences the settings.
type budget struct {
	left  int
	diags *diag.List
}

func newBudget(diags *diag.List) *budget { return &budget{maxComputed, diags} }

func (b *budget) spent() bool { return b.left < 0 }

// pay gives the value back if there is room for it.
func (b *budget) pay(val cty.Value, at hcl.Range) cty.Value {
	if b.spent() {
		return cty.DynamicVal
	}
	size, excess := sizeOf(val, b.left)
	switch excess {
	case cty.NilType:
	case cty.Number:
		b.diags.Errorf(at, "Number out of range", "This has more than %d digits. Check its exponent, and what it divides by.", maxDigits)
		return cty.DynamicVal
	default:
		b.diags.Errorf(at, "Too many items", "This has a list or map of more than %d items. Look for loops within loops, or split it.", maxItems)
		return cty.DynamicVal
	}
	if b.left -= size; b.spent() {
		b.diags.Errorf(at, "Too much to compute", "With this, the file's expressions make more than %d values or %d MiB of text. Look for loops within loops, and for values that repeat others.", maxComputed/valueCost, maxComputed>>20)
		return cty.DynamicVal
	}
	return val
}

// sizeOf stops counting beyond most, since a value can share its parts many times over. excess is
// the type of a part that is past a limit of its own.
func sizeOf(val cty.Value, most int) (size int, excess cty.Type) {
	size = valueCost
	switch {
	case !val.IsKnown() || val.IsNull():
	case val.Type() == cty.String:
		size += len(val.AsString())
	case isHuge(val), val.CanIterateElements() && val.LengthInt() > maxItems:
		excess = val.Type()
	case val.Type() == cty.Number:
		size *= 2 // it is slow to turn into text
	case val.CanIterateElements():
		for it := val.ElementIterator(); it.Next() && size <= most && excess == cty.NilType; {
			_, element := it.Element()
			var inner int
			inner, excess = sizeOf(element, most-size)
			size += inner
		}
	}
	return size, excess
}

func isHuge(val cty.Value) bool {
	if val.Type() != cty.Number || !val.IsKnown() || val.IsNull() {
		return false
	}
	const bitsPerDigit = 3.33
	number := val.AsBigFloat()
	exponent := number.MantExp(nil)
	return number.IsInf() || float64(max(exponent, -exponent)) > maxDigits*bitsPerDigit
}

// Constant evaluates an expression of another program's file. The value is unknown if that has a
// loop, fails, or is past a limit.
func Constant(expr hcl.Expression) cty.Value {
	b, hasLoop := newBudget(new(diag.List)), false
	if node, ok := expr.(hclsyntax.Node); ok {
		_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
			_, isLoop := n.(*hclsyntax.ForExpr)
			hasLoop = hasLoop || isLoop
			return nil
		})
		b.meter(node)
	}
	if !hasLoop {
		if val, problems := expr.Value(nil); !problems.HasErrors() {
			return b.pay(val, expr.Range())
		}
	}
	return cty.DynamicVal
}

// metered is an expression that pays for its value. The parentheses keep it part of the tree.
type metered struct {
	*hclsyntax.ParenthesesExpr
	budget *budget
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.spent() {
		return cty.DynamicVal, nil
	}
	val, problems := m.Expression.Value(ctx)
	if len(problems) > 0 { // a loop would repeat them
		m.budget.left -= min(m.budget.left, 16*valueCost)
	}
	return m.budget.pay(val, m.Range()), problems
}

// meter puts a price on each place where a small expression can make a large value.
func (b *budget) meter(root hclsyntax.Node) {
	wrap := func(places ...*hclsyntax.Expression) {
		for _, e := range places {
			if _, done := (*e).(metered); *e != nil && !done {
				*e = metered{&hclsyntax.ParenthesesExpr{Expression: *e, SrcRange: (*e).Range()}, b}
			}
		}
	}
	payKeys := func(steps hcl.Traversal) { // a number as a key is spelt out
		for i, step := range steps {
			if index, ok := step.(hcl.TraverseIndex); ok && isHuge(index.Key) {
				steps[i] = hcl.TraverseIndex{Key: b.pay(index.Key, index.SrcRange), SrcRange: index.SrcRange}
			}
		}
	}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			wrap(&e.KeyExpr, &e.ValExpr, &e.CondExpr)
			if _, madeAnew := e.CollExpr.(*hclsyntax.FunctionCallExpr); madeAnew {
				wrap(&e.CollExpr)
			}
		case *hclsyntax.ScopeTraversalExpr:
			payKeys(e.Traversal)
		case *hclsyntax.RelativeTraversalExpr:
			payKeys(e.Traversal)
		case *hclsyntax.IndexExpr:
			wrap(&e.Key)
		case *hclsyntax.ObjectConsKeyExpr:
			if _, notAName := hcl.AbsTraversalForExpr(e.Wrapped); notAName.HasErrors() || e.ForceNonLiteral {
				wrap(&e.Wrapped)
			}
		case *hclsyntax.BinaryOpExpr:
			wrap(&e.LHS, &e.RHS)
		case *hclsyntax.ConditionalExpr:
			wrap(&e.TrueResult, &e.FalseResult)
		case *hclsyntax.FunctionCallExpr:
			for i := range e.Args {
				wrap(&e.Args[i])
			}
		case *hclsyntax.TemplateExpr:
			for i, part := range e.Parts {
				if literal, ok := part.(*hclsyntax.LiteralValueExpr); !ok || literal.Val.Type() != cty.String {
					wrap(&e.Parts[i])
				}
			}
		}
		return nil
	})
}
