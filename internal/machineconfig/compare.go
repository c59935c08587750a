package machineconfig

import (
	"slices"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/spec"
)

// Changed lists the fields in which two configs differ, as paths such as "machine.sysctls.vm.swappiness".
// A list counts as one field, and the path of a further document begins with its kind and name.
// Secrets are compared too, and no value is returned.
func Changed(before, after config.Provider) ([]string, error) {
	was, err := fields(before)
	if err != nil {
		return nil, err
	}
	is, err := fields(after)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(spec.KeysOfBoth(was, is), func(path string) bool { return was[path] == is[path] }), nil
}

func fields(cfg config.Provider) (map[string]string, error) {
	docs, err := documentsOf(cfg)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	var walk func(node *yaml.Node, path string)
	walk = func(node *yaml.Node, path string) {
		if node.Kind != yaml.MappingNode {
			values[path] = fingerprint(node)
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			walk(pair[1], strings.TrimPrefix(path+"."+pair[0].Value, "."))
		}
	}
	for _, doc := range docs {
		var head struct{ Kind, Name string }
		_ = doc.Decode(&head) // the main document has neither
		walk(doc, strings.TrimSuffix(head.Kind+"/"+head.Name, "/"))
	}
	return values, nil
}

func fingerprint(node *yaml.Node) string {
	var text strings.Builder
	text.WriteString(node.Tag + strconv.Quote(node.Value) + "(")
	for _, child := range node.Content {
		text.WriteString(fingerprint(child))
	}
	return text.String() + ")"
}
