package spec

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/secret"
	"github.com/talosgen/talosgen/internal/sops"
)

func (l *fileReader) secretFromEnv(args []cty.Value) (cty.Value, error) {
	var name EnvName
	if name.UnmarshalText([]byte(strings.TrimSpace(args[0].AsString()))) != nil {
		// It may be the secret itself.
		return cty.NilVal, errors.New("this is not the name of an environment variable: write one, such as REGISTRY_PASSWORD")
	}
	return l.refer(secret.Source{Env: string(name)})
}

func (l *fileReader) secretFromSOPS(args []cty.Value) (cty.Value, error) {
	text, err := l.file(args)
	if err != nil {
		return cty.NilVal, err
	}
	name, _ := relativePath(strings.TrimSpace(args[0].AsString())) // file has read it
	source := secret.Source{Path: path.Join(l.folder, name)}
	if CheckYAML([]byte(text.AsString())) == nil {
		source.File = sops.Parse([]byte(text.AsString()))
	}
	if source.File == nil {
		return cty.NilVal, fmt.Errorf("%s is not a YAML, JSON or dotenv file that SOPS has encrypted: run sops encrypt --in-place on it", name)
	}
	key := strings.TrimSpace(args[1].AsString())
	if source.Entry = sops.Find(source.File.Documents, key); source.Entry == nil {
		var keys []string
		for _, entry := range sops.Entries(source.File.Documents) {
			keys = append(keys, entry.Key)
		}
		return cty.NilVal, fmt.Errorf("%s has no single value under %s. %s", name, key, diag.Suggest(key, keys, "It has "+diag.Join(diag.FirstFew(keys), "and")))
	}
	return l.refer(source)
}

func (l *loader) refer(source secret.Source) (cty.Value, error) {
	mark, err := l.references.Refer(source)
	return cty.StringVal(string(mark)), err
}

// readsText are the functions whose result depends on the characters of their text, which a mark does not have.
var readsText = []string{
	"basename", "cidrhost", "cidrnetmask", "cidrsubnet", "cidrsubnets", "csvdecode", "dirname", "endswith", "length", "lower", "md5",
	"parseint", "regex", "regexall", "sha1", "sha256", "sha512", "split", "startswith", "strcontains", "strrev", "substr", "title",
	"tobool", "tonumber", "upper",
}

// editsText may be applied to a document with secrets in it, but not to a secret itself.
var editsText = []string{"chomp", "indent", "jsondecode", "replace", "trim", "trimprefix", "trimspace", "trimsuffix", "yamldecode"}

// guardSecrets makes each function do for a secret what it would do for its value, or refuse.
func (l *fileReader) guardSecrets(functions map[string]function.Function) {
	for name, inner := range functions {
		var call func(args []cty.Value) (cty.Value, error)
		switch f := secret.Function(name); {
		case f == secret.Base64Decode || f == secret.Base64Encode || f == secret.URLEncode:
			call = func(args []cty.Value) (cty.Value, error) {
				return cty.StringVal(string(l.references.Derive(f, args[0].AsString()))), nil
			}
		case name == "jsonencode" || name == "yamlencode":
			call = func(args []cty.Value) (cty.Value, error) {
				return inner.Call([]cty.Value{mapText(args[0], secret.Escaped)})
			}
		case slices.Contains(readsText, name) || slices.Contains(editsText, name):
			call = func(args []cty.Value) (cty.Value, error) { return callAroundSecrets(name, inner, args) }
		default:
			continue
		}
		functions[name] = function.New(&function.Spec{
			Params: inner.Params(), VarParam: inner.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				if len(l.references) == 0 || !refersToSecret(cty.TupleVal(args)) {
					return inner.Call(args)
				}
				return call(args)
			},
		})
	}
}

func callAroundSecrets(name string, f function.Function, args []cty.Value) (cty.Value, error) {
	subject := args[0]
	if name == "indent" {
		subject = args[1]
	}
	isMarked := func(arg cty.Value) bool { return arg.Type() == cty.String && refersToSecret(arg) }
	if slices.Contains(readsText, name) && slices.ContainsFunc(args, isMarked) || isMarked(subject) && secret.IsMark(subject.AsString()) {
		return cty.NilVal, errors.New("the value of a secret is not known when the spec is read. Store it in the form that is needed; only base64encode, base64decode and urlencode can change it")
	}
	if !strings.HasSuffix(name, "decode") {
		return f.Call(args)
	}
	if name == "yamldecode" {
		subject = cty.StringVal(string(secret.QuoteWritten([]byte(subject.AsString()))))
	}
	decoded, err := f.Call([]cty.Value{subject})
	if err != nil {
		return cty.NilVal, err
	}
	return mapText(decoded, secret.Unescaped), nil
}

func refersToSecret(val cty.Value) bool {
	for _, v := range cty.DeepValues(val) {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && secret.HasMark(v.AsString()) {
			return true
		}
	}
	return false
}

func mapText(val cty.Value, f func(string) string) cty.Value {
	mapped, _ := cty.Transform(val, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
			return v, nil
		}
		return cty.StringVal(f(v.AsString())), nil
	})
	return mapped
}

// withSecrets is a type in which a secret may stand.
type withSecrets interface{ takesSecrets() }

func (*Patch) takesSecrets()      {}
func (*Object) takesSecrets()     {}
func (*Content) takesSecrets()    {}
func (*SecretText) takesSecrets() {}

var errSecretOutOfPlace = errors.New("a secret can stand only in a patch, in chart values, in a manifest's content and in a secret block's data: write the value itself here")

// Content is YAML for Kubernetes.
type Content string

func (c *Content) parseValue(val cty.Value) error { return (*Text)(c).parseValue(val) }

// SecretText is a value of a Kubernetes Secret, with the space around it.
type SecretText string

func (s *SecretText) parseValue(val cty.Value) error {
	text, err := TextOf(val)
	if val.Type() == cty.String {
		text = val.AsString()
	}
	*s = SecretText(text)
	return err
}

func checkSecretData(s *Secret, diags *diag.List) {
	for _, key := range s.Data.Keys() {
		value := s.Data.Entries[key]
		if text := string(value.Val); text != "" && !secret.HasMark(text) && (diag.NamesSecret(string(key)) || passwordInText.MatchString(text)) {
			diags.Errorf(value.At, "Secret in the spec", "The value of %s would be copied into the module, and both that and the spec are meant to be committed. Write secret_from_env or secret_from_sops in its place.", key)
		}
	}
}
