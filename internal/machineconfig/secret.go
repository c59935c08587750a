package machineconfig

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	configconfig "github.com/siderolabs/talos/pkg/machinery/config/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/diag"
)

var (
	secretManifest = regexp.MustCompile(`(?m)^\s*"?kind"?: *["']?Secret\b|"kind": *"Secret"`)
	// These two are narrower than what is masked for display, since a match here can stop a render.
	secretInText = regexp.MustCompile(`PRIVATE KEY-----|://[^\s/:@]+:[^\s/@$]+@|(TOKEN|token|PASSWORD|SECRET|AUTHKEY|[A-Z]_KEY)=[^\s$]{8}|(?i:password)"? ?[=:] ?["'][^"'$]{4}`)
	secretKey    = regexp.MustCompile(`(TOKEN|PASSWORD|SECRET|AUTHKEY|[A-Z]_KEY|EncryptionSecret)$|^(?i:password|passphrase|token|authorization|privateKey)$`)
	// secretByName finds a name with a value anywhere in a patch, be it in a comment or a file's content.
	secretByName = regexp.MustCompile(secretWords + `["']?(?::\s+#[ \t]*|[ \t]*[:=][ \t]*)(\S+)`)
	noSecret     = regexp.MustCompile(`^["']?(?:(?:true|false|null|~|\{\}|\[\]|["']|\*+)["',}]*$|\$|\{\{|\{ ?["']?\$patch)`)
)

const secretWords = `(?i:password|passwd|passphrase|token|secret|\bauth|(?:api|auth|private|preshared)_?key)`

// mayNameSecret holds for more keys than secretKey, such as a registry's auth and a certificate's key.
func mayNameSecret(key string) bool { return key == "key" || diag.NamesSecret(key) }

// takesOneSecret holds for the keys whose value is text, even if YAML reads it as a list or a map.
func takesOneSecret(key string) bool {
	return secretKey.MatchString(key) && !strings.EqualFold(key, "authorization") // a section of Kubernetes's configs
}

// mayHoldSecret casts a wider net than holdsSecret, and is wrong more often.
func mayHoldSecret(text []byte, docs []*yaml.Node) bool {
	for _, m := range secretByName.FindAllSubmatch(text, -1) {
		if !noSecret.Match(m[1]) {
			return true
		}
	}
	return slices.ContainsFunc(docs, hasSecretName)
}

// hasSecretName finds the values on the line after their name too.
func hasSecretName(node *yaml.Node) bool {
	for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key, value := meaningOf(node, i), node.Content[i]
		isText := value.Value != "" && !noSecret.MatchString(value.Value)
		if diag.NamesSecret(key) && isText || takesOneSecret(key) && len(value.Content) > 0 && value.Content[0].Value != "$patch" {
			return true
		}
	}
	return slices.ContainsFunc(node.Content, hasSecretName)
}

// meaningOf is the key of a mapping's i-th node or, in a pair of name and value, the name.
func meaningOf(mapping *yaml.Node, i int) string {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == "name" && mapping.Content[i-1].Value == "value" {
			return pair[1].Value
		}
	}
	return mapping.Content[i-1].Value
}

// holdsSecret reports whether a patch must stay out of the module, which is committed.
func holdsSecret(docs []*yaml.Node, parsed configpatcher.Patch) bool {
	if slices.ContainsFunc(docs, carriesSecret) {
		return true
	}
	strategic, ok := parsed.(configpatcher.StrategicMergePatch)
	if !ok {
		return false
	}
	for _, doc := range strategic.Documents() {
		if _, deletes := doc.(configloader.Selector); !deletes && redactionChanges(doc) {
			return true
		}
	}
	return false
}

// carriesSecret looks where Talos does not: in text, free-form maps and JSON patches.
func carriesSecret(node *yaml.Node) bool {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		key, value := meaningOf(node, i+1), node.Content[i+1]
		if key == "path" && (strings.HasPrefix(value.Value, "/machine/") || strings.HasPrefix(value.Value, "/cluster/")) { // of a JSON patch
			key = path.Base(value.Value)
		}
		if secretKey.MatchString(key) && isSecretValue(value) || mayNameSecret(key) && isSwallowed(value) {
			return true
		}
	}
	return LooksSecret(node.Value) || slices.ContainsFunc(node.Content, carriesSecret)
}

// isSecretValue holds for text, and for what YAML makes of text without quotes: a long number, an
// alias, [a] or {a}.
func isSecretValue(value *yaml.Node) bool {
	const shortestNumber = 6
	switch value.Kind {
	case yaml.AliasNode:
		return isSecretValue(value.Alias)
	case yaml.SequenceNode:
		return slices.ContainsFunc(value.Content, isSecretValue)
	case yaml.MappingNode:
		return len(value.Content) == 2 && value.Content[1].Tag == "!!null"
	}
	return value.Tag == "!!str" && value.Value != "" || len(value.Value) >= shortestNumber
}

// LooksSecret reports whether text very likely holds a credential.
func LooksSecret(text string) bool {
	hasData := strings.Contains(strings.ToLower(strings.ReplaceAll(text, "metadata", "")), "data")
	return secretInText.MatchString(text) || hasData && secretManifest.MatchString(text)
}

func redactionChanges(doc configconfig.Document) (changes bool) {
	var err error
	defer recoverInto(&err) // the merge will report such a patch
	one, err := container.New(doc)
	return err == nil && !reflect.DeepEqual(one.Clone().Documents(), one.RedactSecrets(Redacted).Documents())
}
