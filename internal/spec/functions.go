package spec

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// FunctionNames lists the functions that a spec may call.
func FunctionNames() []string { return slices.Sorted(maps.Keys(new(fileReader).functions())) }

// fileReader has the functions of one of a spec's files. folder leads to that from the spec's.
type fileReader struct {
	*loader
	folder string
}

// functions are Terraform's pure ones, and two that refer to secrets. Nothing reads the clock, the environment or the network.
func (l *fileReader) functions() map[string]function.Function {
	all := map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc,
		"signum": stdlib.SignumFunc, "sum": foldFunc(cty.Zero, stdlib.Add),

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
		"indent": stdlib.IndentFunc, "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc,
		"regexall": stdlib.RegexAllFunc, "replace": replaceFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"startswith": testFunc(strings.HasPrefix), "endswith": testFunc(strings.HasSuffix), "strcontains": testFunc(strings.Contains),

		"alltrue": foldFunc(cty.True, stdlib.And), "anytrue": foldFunc(cty.False, stdlib.Or),
		"chunklist": stdlib.ChunklistFunc, "coalesce": collection.CoalesceFunc, "coalescelist": stdlib.CoalesceListFunc,
		"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
		"distinct": distinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc, "index": indexFunc,
		"keys": stdlib.KeysFunc, "length": lengthFunc, "lookup": lookupFunc, "one": oneFunc, "merge": stdlib.MergeFunc,
		"range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"base64decode": encoding.Base64DecodeFunc, "base64encode": encoding.Base64EncodeFunc, "urlencode": encoding.URLEncodeFunc,
		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"yamldecode": ctyyaml.YAMLDecodeFunc, "yamlencode": ctyyaml.YAMLEncodeFunc,
		"md5": crypto.Md5Func, "sha1": crypto.Sha1Func, "sha256": crypto.Sha256Func, "sha512": crypto.Sha512Func,

		"cidrhost": cidr.HostFunc, "cidrnetmask": cidr.NetmaskFunc, "cidrsubnet": cidr.SubnetFunc, "cidrsubnets": cidr.SubnetsFunc,

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),

		"basename": textFunc(path.Base), "dirname": textFunc(path.Dir),
		"file": newFunc(cty.String, l.file, cty.String), "fileexists": newFunc(cty.Bool, l.fileExists, cty.String),

		"secret_from_env":  newFunc(cty.String, l.secretFromEnv, cty.String),
		"secret_from_sops": newFunc(cty.String, l.secretFromSOPS, cty.String, cty.String),
	}
	l.guardSecrets(all)
	bound(all)
	inTemplates := maps.Clone(all) // without templatefile, so that no template can include itself
	all["templatefile"] = newFunc(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		return l.templateFile(args, inTemplates)
	}, cty.String, cty.DynamicPseudoType)
	return all
}

// newFunc declares a function whose result is unknown when any part of an argument is.
func newFunc(result cty.Type, impl func(args []cty.Value) (cty.Value, error), params ...cty.Type) function.Function {
	decl := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !cty.TupleVal(args).IsWhollyKnown() {
				return cty.UnknownVal(result), nil
			}
			return impl(args)
		},
	}
	for i, t := range params {
		decl.Params = append(decl.Params, function.Parameter{Name: fmt.Sprint("argument ", i+1), Type: t})
	}
	return function.New(decl)
}

func (l *fileReader) file(args []cty.Value) (cty.Value, error) {
	name, err := relativePath(strings.TrimSpace(args[0].AsString()))
	if err != nil {
		return cty.NilVal, err
	}
	text, _, err := l.readText(path.Join(l.folder, name))
	return cty.StringVal(string(text)), err
}

func (l *fileReader) templateFile(args []cty.Value, functions map[string]function.Function) (cty.Value, error) {
	text, err := l.file(args)
	if err != nil {
		return cty.NilVal, err
	}
	if t := args[1].Type(); !t.IsObjectType() && !t.IsMapType() {
		return cty.NilVal, errors.New("the second argument must be a map of the template's variables")
	}
	if refusal := CheckSyntax(args[0].AsString(), []byte("<<END_OF_THE_TEMPLATE\n"+text.AsString())); refusal != nil {
		return cty.NilVal, fmt.Errorf("%s is past a limit (%s): check that it is the right file, or split it", args[0].AsString(), strings.ToLower(refusal.Summary))
	}
	template, problems := hclsyntax.ParseTemplate([]byte(text.AsString()), args[0].AsString(), hcl.InitialPos)
	if !problems.HasErrors() {
		l.budget.meter(template)
		text, problems = template.Value(&hcl.EvalContext{Variables: args[1].AsValueMap(), Functions: functions})
	}
	if problems.HasErrors() {
		return cty.NilVal, problems
	}
	return text, nil
}

func (l *fileReader) fileExists(args []cty.Value) (cty.Value, error) {
	name, err := relativePath(strings.TrimSpace(args[0].AsString()))
	if err != nil {
		return cty.NilVal, err
	}
	_, err = l.read(path.Join(l.folder, name))
	return cty.BoolVal(err == nil), nil
}

func textFunc(f func(string) string) function.Function {
	return newFunc(cty.String, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(f(args[0].AsString())), nil
	}, cty.String)
}

func testFunc(test func(s, part string) bool) function.Function {
	return newFunc(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func foldFunc(start cty.Value, combine func(a, b cty.Value) (cty.Value, error)) function.Function {
	return newFunc(start.Type(), func(args []cty.Value) (result cty.Value, err error) {
		result = start
		for _, element := range args[0].AsValueSlice() {
			if result, err = combine(result, element); err != nil {
				break
			}
		}
		return result, err
	}, cty.List(start.Type()))
}

// These do more than, or other than, their namesakes in stdlib.
var (
	lengthFunc = newFunc(cty.Number, func(args []cty.Value) (cty.Value, error) {
		if args[0].Type() == cty.String {
			return stdlib.Strlen(args[0])
		}
		if !args[0].CanIterateElements() {
			return cty.NilVal, errors.New("only text, a list or a map has a length")
		}
		return cty.NumberIntVal(int64(args[0].LengthInt())), nil
	}, cty.DynamicPseudoType)

	indexFunc = newFunc(cty.Number, func(args []cty.Value) (cty.Value, error) {
		i := slices.IndexFunc(args[0].AsValueSlice(), args[1].RawEquals)
		if i < 0 {
			return cty.NilVal, errors.New("the list does not hold that value")
		}
		return cty.NumberIntVal(int64(i)), nil
	}, cty.List(cty.DynamicPseudoType), cty.DynamicPseudoType)

	// stdlib's compares each pair.
	distinctFunc = newFunc(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		seen := cty.NewValueSet(args[0].Type().ElementType())
		firsts := slices.DeleteFunc(args[0].AsValueSlice(), func(item cty.Value) bool {
			defer seen.Add(item)
			return seen.Has(item)
		})
		if len(firsts) == 0 {
			return args[0], nil
		}
		return cty.ListVal(firsts), nil
	}, cty.List(cty.DynamicPseudoType))

	replaceFunc = newFunc(cty.String, func(args []cty.Value) (cty.Value, error) {
		if m := betweenSlashes.FindStringSubmatch(args[1].AsString()); m != nil {
			return stdlib.RegexReplace(args[0], cty.StringVal(m[1]), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	}, cty.String, cty.String, cty.String)

	lookupFunc = function.New(&function.Spec{
		Params:   []function.Parameter{{Name: "map", Type: cty.DynamicPseudoType}, {Name: "key", Type: cty.String}},
		VarParam: &function.Parameter{Name: "default", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			found, problems := hcl.Index(args[0], args[1], nil)
			switch {
			case !problems.HasErrors():
				return found, nil
			case len(args) == 3:
				return args[2], nil
			}
			return cty.NilVal, fmt.Errorf("there is no key %q, and no default", args[1].AsString())
		},
	})

	oneFunc = newFunc(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		if args[0].LengthInt() > 1 {
			return cty.NilVal, errors.New("the list has more than one item")
		}
		return append(args[0].AsValueSlice(), cty.NullVal(cty.DynamicPseudoType))[0], nil
	}, cty.List(cty.DynamicPseudoType))

	betweenSlashes = regexp.MustCompile(`(?s)^/(.*)/$`)
)
