package spec

import (
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/diag"
)

var passwordInText = regexp.MustCompile(`://[^\s/:@]*:[^\s/]+@|://[^\s/:@\[]*:\d*[^\s/\d]\S*@|PRIVATE KEY-----|(?i)\bpassword\s*=`)

// holdsCredential looks for text with a password in it, or under a key that isCredential.
func holdsCredential(name string, val cty.Value, isCredential func(key string) bool) bool {
	for path, v := range cty.DeepValues(val) {
		if v.Type() != cty.String || v.IsNull() || v.AsString() == "" {
			continue
		}
		key := name
		if len(path) > 0 {
			step, _ := path[len(path)-1].(cty.GetAttrStep)
			key = step.Name
		}
		if isCredential(key) || passwordInText.MatchString(v.AsString()) {
			return true
		}
	}
	return false
}

// The credentials of some backends are a path.
func isBackendCredential(key string) bool {
	return diag.NamesSecret(key) && key != "credentials" || key == "sse_customer_key" || key == "encryption_key"
}

// Charts name Secrets by keys such as existingSecret, so only these count.
var chartCredential = regexp.MustCompile(`(?i)(password|passphrase|token_secret|privateKey|clientSecret|^token)$`)

func isChartCredential(key string) bool { return chartCredential.MatchString(key) }

// holdsSecretObject finds a Secret with values, as in a chart's extraObjects.
func holdsSecretObject(val cty.Value) (found bool) {
	for _, v := range cty.DeepValues(val) {
		if t := v.Type(); !v.IsNull() && t.IsObjectType() && t.HasAttribute("kind") && v.GetAttr("kind").RawEquals(cty.StringVal("Secret")) {
			found = found || t.HasAttribute("data") || t.HasAttribute("stringData")
		}
	}
	return found
}
