package machineconfig

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/diag"
)

// secretsIn lists, line by line, the values that are named like a secret or have one in them.
func secretsIn(node *yaml.Node, named bool) (secrets []string) {
	if node.Kind == yaml.AliasNode && named {
		return secretsIn(node.Alias, named)
	}
	if named && !noSecret.MatchString(node.Value) || LooksSecret(node.Value) || secretByName.MatchString(node.Value) {
		secrets = strings.FieldsFunc(node.Value, func(r rune) bool { return r == '\n' })
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key := meaningOf(node, i)
			isSection := child.Kind == yaml.MappingNode && !takesOneSecret(key)
			secrets = append(secrets, secretsIn(child, named || !isSection && diag.NamesSecret(key))...)
		} else {
			secrets = append(secrets, secretsIn(child, named)...)
		}
	}
	return secrets
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// withoutSecrets takes the secrets of a node's patches out of Talos's words, which quote a value
// whole or, as for a URL, in parts.
func withoutSecrets(text string, user []*Patch) string {
	const shortest = 4 // shorter text is found in any sentence
	for _, p := range user {
		text = quoted.ReplaceAllStringFunc(text, func(match string) string {
			part, _ := strconv.Unquote(match)
			if part != "" && slices.ContainsFunc(p.secrets, func(s string) bool {
				return strings.Contains(s, part) || len(s) >= shortest && strings.Contains(part, s)
			}) {
				return Redacted
			}
			return match
		})
		for _, secret := range p.secrets {
			if len(strings.TrimSpace(secret)) >= shortest {
				text = strings.ReplaceAll(text, secret, Redacted)
			}
		}
	}
	return text
}
