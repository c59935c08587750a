package spec

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/secret"
)

var passwordInText = regexp.MustCompile(`://[^\s/:@]*:[^\s/]+@|://[^\s/:@\[]*:\d*[^\s/\d]\S*@|PRIVATE KEY-----|(?i)\bpassword\s*=`)

// holdsCredential looks for text with a password in it, or under a key that isCredential.
func holdsCredential(name string, val cty.Value, isCredential func(key string) bool) bool {
	_, found := findCredential(name, val, func(key, text string) bool { return isCredential(key) || passwordInText.MatchString(text) })
	return found
}

// findCredential gives the path of the first text that is one. In a pair of name and value, as for a variable, the name is the key.
func findCredential(name string, val cty.Value, isCredential func(key, text string) bool) (at string, found bool) {
	for path, v := range cty.DeepValues(val) {
		if v.Type() != cty.String || v.IsNull() || v.AsString() == "" {
			continue
		}
		key, keys := name, []string{}
		for _, step := range path {
			attribute, _ := step.(cty.GetAttrStep)
			if key = attribute.Name; key != "" {
				keys = append(keys, key)
			}
		}
		if key == "value" && len(path) > 0 {
			if named, err := path[:len(path)-1].GetAttr("name").Apply(val); err == nil && named.Type() == cty.String && !named.IsNull() {
				key = named.AsString()
			}
		}
		if isCredential(key, v.AsString()) {
			return strings.Join(keys, "."), true
		}
	}
	return "", false
}

// The credentials of some backends are a path.
func isBackendCredential(key string) bool {
	return diag.NamesSecret(key) && key != "credentials" || key == "sse_customer_key" || key == "encryption_key"
}

// Charts name Secrets by keys such as existingSecret, so only these count.
var chartCredential = regexp.MustCompile(`(?i)(password|passphrase|token_secret|privateKey|clientSecret|^token|api_?token)$`)

// placeholder is what a chart or its program fills in: ${NAME}, $(NAME), $NAME, $__env{NAME} or a template.
var placeholder = regexp.MustCompile(`^(\$(__\w+)?\{[^{}]+\}|\$\(\w+\)|\$[A-Z_]+|\{\{.*\}\})$`)

func isChartCredential(key, text string) bool {
	return !secret.HasMark(text) && (chartCredential.MatchString(key) && !placeholder.MatchString(text) || passwordInText.MatchString(text))
}

// holdsSecretObject finds a Secret with values, as in a chart's extraObjects.
func holdsSecretObject(val cty.Value) (found bool) {
	for _, v := range cty.DeepValues(val) {
		if t := v.Type(); !v.IsNull() && t.IsObjectType() && t.HasAttribute("kind") && v.GetAttr("kind").RawEquals(cty.StringVal("Secret")) {
			found = found || (t.HasAttribute("data") || t.HasAttribute("stringData")) && !refersToSecret(v)
		}
	}
	return found
}
