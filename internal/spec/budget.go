package spec

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/talosgen/talosgen/internal/diag"
)

// A file's expressions may compute this much in all. Text counts by its length, and each value as valueCost.
const (
	maxComputed = 64 << 20
	valueCost   = 128
	maxDigits   = 300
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
	size, huge := sizeOf(val, b.left)
	if huge {
		b.diags.Errorf(at, "Number out of range", "This has more than %d digits. Check its exponent.", maxDigits)
		return cty.DynamicVal
	}
	if b.left -= size; b.spent() {
		b.diags.Errorf(at, "Too much to compute", "With this, the file's expressions make more than %d values or %d MiB of text. Look for loops within loops, and for values that repeat others.", maxComputed/valueCost, maxComputed>>20)
		return cty.DynamicVal
	}
	return val
}

// sizeOf stops counting beyond most, since a value can share its parts many times over.
func sizeOf(val cty.Value, most int) (size int, hugeNumber bool) {
	size = valueCost
	switch {
	case !val.IsKnown() || val.IsNull():
	case val.Type() == cty.String:
		size += len(val.AsString())
	case val.Type() == cty.Number:
		size *= 2 // it is slow to turn into text
		const bitsPerDigit = 3.33
		exponent := val.AsBigFloat().MantExp(nil)
		hugeNumber = float64(max(exponent, -exponent)) > maxDigits*bitsPerDigit
	case val.CanIterateElements():
		for it := val.ElementIterator(); it.Next() && size <= most && !hugeNumber; {
			_, element := it.Element()
			var inner int
			inner, hugeNumber = sizeOf(element, most-size)
			size += inner
		}
	}
	return size, hugeNumber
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
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			wrap(&e.KeyExpr, &e.ValExpr, &e.CondExpr)
			if _, madeAnew := e.CollExpr.(*hclsyntax.FunctionCallExpr); madeAnew {
				wrap(&e.CollExpr)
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

var formatWidth = regexp.MustCompile(`%[^a-zA-Z%]*?(\d{4,})`)

// growth estimates the work of the functions whose result can be far larger than their arguments.
var growth = map[string]func(args []cty.Value) float64{
	"setproduct": func(args []cty.Value) float64 {
		product := float64(valueCost * len(args))
		for _, arg := range args {
			product *= lengthOf(arg)
		}
		return product
	},
	"join":     func(args []cty.Value) float64 { return lengthOf(args[0]) * lengthOf(args[len(args)-1]) },
	"replace":  func(args []cty.Value) float64 { return matchesOf(args[0], args[1]) * lengthOf(args[2]) },
	"distinct": func(args []cty.Value) float64 { return lengthOf(args[0]) * lengthOf(args[0]) },
	"indent": func(args []cty.Value) float64 {
		spaces, _ := args[0].AsBigFloat().Float64()
		return spaces * (1 + float64(strings.Count(args[1].AsString(), "\n")))
	},
	"format": formatted, "formatlist": formatted,
}

func formatted(args []cty.Value) float64 {
	size, longest, times := lengthOf(args[0]), 0.0, 1.0
	for _, m := range formatWidth.FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(m[1], 64)
		size += width
	}
	for _, arg := range args[1:] {
		if arg.Type() == cty.String {
			longest = max(longest, lengthOf(arg))
		} else {
			times = max(times, lengthOf(arg))
		}
	}
	return times * (size + longest*float64(strings.Count(args[0].AsString(), "%[")+1))
}

func matchesOf(text, part cty.Value) float64 {
	if betweenSlashes.MatchString(part.AsString()) {
		return lengthOf(text)
	}
	return float64(strings.Count(text.AsString(), part.AsString()))
}

func lengthOf(val cty.Value) float64 {
	switch {
	case !val.IsKnown() || val.IsNull():
	case val.Type() == cty.String:
		return float64(len(val.AsString()))
	case val.CanIterateElements():
		return float64(val.LengthInt())
	}
	return 0
}

var errTooLarge = fmt.Errorf("the result would be larger than %d MiB: check the arguments", maxComputed>>20)

// bound has functions refuse a result that would be too large, before they make it.
func bound(functions map[string]function.Function) {
	guard := func(name string, check func(args []cty.Value) error) {
		inner := functions[name]
		functions[name] = function.New(&function.Spec{
			Params: inner.Params(), VarParam: inner.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				if !cty.TupleVal(args).IsWhollyKnown() {
					return cty.DynamicVal, nil
				} else if err := check(args); err != nil {
					return cty.NilVal, err
				}
				return inner.Call(args)
			},
		})
	}
	for name, estimate := range growth {
		guard(name, func(args []cty.Value) error {
			if estimate(args) > maxComputed {
				return errTooLarge
			}
			return nil
		})
	}
	for _, name := range []string{"yamldecode", "jsondecode"} {
		guard(name, func(args []cty.Value) error { return CheckYAML([]byte(args[0].AsString())) })
	}
}
