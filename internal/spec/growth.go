package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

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
	"join":      func(args []cty.Value) float64 { return lengthOf(args[0]) * lengthOf(args[len(args)-1]) },
	"replace":   func(args []cty.Value) float64 { return matchesOf(args[0], args[1]) * lengthOf(args[2]) },
	"split":     func(args []cty.Value) float64 { return valueCost * countOf(args[1], args[0].AsString()) },
	"csvdecode": func(args []cty.Value) float64 { return valueCost * (countOf(args[0], ",") + 2*countOf(args[0], "\n")) },
	"regexall": func(args []cty.Value) float64 {
		pattern, err := regexp.Compile(args[0].AsString())
		if err != nil {
			return 0
		}
		return valueCost * float64(len(pattern.FindAllStringIndex(args[1].AsString(), maxComputed/valueCost+1)))
	},
	"indent": func(args []cty.Value) float64 {
		spaces, _ := args[0].AsBigFloat().Float64()
		return spaces * (1 + countOf(args[1], "\n"))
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
	return times * (size + longest*(countOf(args[0], "%[")+1))
}

func matchesOf(text, part cty.Value) float64 {
	if betweenSlashes.MatchString(part.AsString()) {
		return lengthOf(text)
	}
	return countOf(text, part.AsString())
}

func countOf(text cty.Value, part string) float64 {
	return float64(strings.Count(text.AsString(), part))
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

var (
	errTooLarge   = fmt.Errorf("the result would be larger than %d values or %d MiB: check the arguments", maxComputed/valueCost, maxComputed>>20)
	errHugeNumber = fmt.Errorf("a number has more than %d digits: check its exponent", maxDigits)
	longExponent  = regexp.MustCompile(`^[+-]?[\d.]+[eEpP][+-]?\d{4,}$`)
)

// checkVerbs refuses text that a format would read as a huge number. Such text may as well be a
// hash, so a dry run has a word in its place.
func checkVerbs(format function.Function, args []cty.Value) error {
	found := false
	words, _ := cty.Transform(cty.TupleVal(args), func(_ cty.Path, val cty.Value) (cty.Value, error) {
		if val.Type() == cty.String && !val.IsNull() && longExponent.MatchString(val.AsString()) {
			val, found = cty.StringVal("x"+val.AsString()), true
		}
		return val, nil
	})
	if found {
		if _, err := format.Call(words.AsValueSlice()); err != nil && strings.Contains(err.Error(), "number is required") {
			return errHugeNumber
		}
	}
	return nil
}

// argCheck refuses a call by its arguments, which are wholly known.
type argCheck func(args []cty.Value) error

// checksFor lists what a call of f must pass.
func checksFor(name string, f function.Function) (checks []argCheck) {
	if estimate := growth[name]; estimate != nil {
		checks = append(checks, func(args []cty.Value) error {
			if estimate(args) > maxComputed {
				return errTooLarge
			}
			return nil
		})
	}
	isNumber := func(p function.Parameter) bool { return p.Type == cty.Number }
	switch {
	case name == "yamldecode" || name == "jsondecode":
		checks = append(checks, func(args []cty.Value) error { return CheckYAML([]byte(args[0].AsString())) })
	case name == "format" || name == "formatlist":
		checks = append(checks, func(args []cty.Value) error { return checkVerbs(f, args) })
	case slices.ContainsFunc(f.Params(), isNumber) || f.VarParam() != nil && isNumber(*f.VarParam()):
		checks = append(checks, func(args []cty.Value) error { // text has become a number since it was paid for
			if slices.ContainsFunc(args, isHuge) {
				return errHugeNumber
			}
			return nil
		})
	}
	return checks
}

// bound has functions refuse a result that would be too large, before they make it.
func bound(functions map[string]function.Function) {
	for name, inner := range functions {
		checks := checksFor(name, inner)
		if len(checks) == 0 {
			continue
		}
		functions[name] = function.New(&function.Spec{
			Params: inner.Params(), VarParam: inner.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				if !cty.TupleVal(args).IsWhollyKnown() {
					return cty.DynamicVal, nil
				}
				for _, check := range checks {
					if err := check(args); err != nil {
						return cty.NilVal, err
					}
				}
				return inner.Call(args)
			},
		})
	}
}
