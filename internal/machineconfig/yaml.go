package machineconfig

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"go.yaml.in/yaml/v3"
)

// documents parses what it can of a patch.
func documents(text []byte) (docs []*yaml.Node, err error) {
	dec := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return docs, err
		}
		docs = append(docs, doc.Content...)
	}
}

// documentsOf gives a config's documents without machinery's comments.
func documentsOf(cfg config.Provider) ([]*yaml.Node, error) {
	text, err := cfg.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
	if err != nil {
		return nil, err
	}
	return documents(text)
}

func isEmpty(text []byte) bool {
	docs, err := documents(text)
	return err == nil && !slices.ContainsFunc(docs, func(doc *yaml.Node) bool { return len(doc.Content) > 0 || doc.Value != "" && doc.Tag != "!!null" })
}

// key is a mapping key of a patch. Its path begins with the document's kind, if it has one.
type key struct {
	path string
	line int
}

func keysOf(text []byte) []key {
	var keys []key
	var walk func(node *yaml.Node, prefix string)
	walk = func(node *yaml.Node, prefix string) {
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				walk(child, prefix)
			} else if i%2 == 0 {
				keys = append(keys, key{prefix + child.Value, child.Line})
				walk(node.Content[i+1], prefix+child.Value+".")
			}
		}
	}
	docs, _ := documents(text)
	for _, doc := range docs {
		prefix := ""
		for i := 0; doc.Kind == yaml.MappingNode && i < len(doc.Content); i += 2 {
			if kind := doc.Content[i+1]; doc.Content[i].Value == "kind" {
				keys, prefix = append(keys, key{kind.Value, kind.Line}), kind.Value+"."
			}
		}
		walk(doc, prefix)
	}
	return keys
}
