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
)

var (
	secretManifest = regexp.MustCompile(`(?m)^\s*"?kind"?: *["']?Secret\b|"kind": *"Secret"`)
	// These two are narrower than what is masked for display, since a match here can stop a render.
	secretInText = regexp.MustCompile(`PRIVATE KEY-----|://[^\s/:@]+:[^\s/@$]+@|(TOKEN|token|PASSWORD|SECRET|AUTHKEY|[A-Z]_KEY)=[^\s$]{8}|(?i:password)"? ?[=:] ?["'][^"'$]{4}`)
	secretKey    = regexp.MustCompile(`(TOKEN|PASSWORD|SECRET|AUTHKEY|[A-Z]_KEY|EncryptionSecret)$|^(?i:password|passphrase|token|authorization|privateKey)$`)
)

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
func holdsSecret(text []byte, parsed configpatcher.Patch) bool {
	docs, _ := documents(text)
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
		if secretKey.MatchString(key) && value.Tag == "!!str" && value.Value != "" {
			return true
		}
	}
	return LooksSecret(node.Value) || slices.ContainsFunc(node.Content, carriesSecret)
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
