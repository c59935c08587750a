package spec

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// EncodeYAML writes v in the style of all YAML that talosgen makes.
func EncodeYAML[T any](v T) ([]byte, error) {
	var out strings.Builder
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	err := errors.Join(enc.Encode(v), enc.Close())
	return []byte(out.String()), err
}

// EncodeDocuments is EncodeYAML for several documents in one text.
func EncodeDocuments[T any](documents ...T) ([]byte, error) {
	parts := make([][]byte, len(documents))
	for i, document := range documents {
		var err error
		if parts[i], err = EncodeYAML(document); err != nil {
			return nil, err
		}
	}
	return bytes.Join(parts, []byte("---\n")), nil
}

// yamlNode converts a value for the encoder, which quotes only what needs it. The keys that say
// what a document is come first.
func yamlNode(val cty.Value) *yaml.Node {
	scalar := func(tag, text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text} }
	switch t := val.Type(); {
	case val.IsNull():
		return scalar("!!null", "null")
	case t == cty.String:
		// Encode also quotes the words that older YAML reads as booleans, such as "off".
		node := scalar("!!str", val.AsString())
		_ = node.Encode(val.AsString())
		return node
	case t == cty.Bool:
		return scalar("!!bool", strconv.FormatBool(val.True()))
	case t == cty.Number:
		text, _ := TextOf(val)
		return scalar("", text)
	case t.IsObjectType() || t.IsMapType():
		var head, rest []*yaml.Node
		for it := val.ElementIterator(); it.Next(); {
			key, element := it.Element()
			if name := key.AsString(); name == "apiVersion" || name == "kind" || name == "name" {
				head = append(head, yamlNode(key), yamlNode(element))
			} else {
				rest = append(rest, yamlNode(key), yamlNode(element))
			}
		}
		return &yaml.Node{Kind: yaml.MappingNode, Content: append(head, rest...)}
	}
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, element := range val.AsValueSlice() {
		node.Content = append(node.Content, yamlNode(element))
	}
	return node
}
