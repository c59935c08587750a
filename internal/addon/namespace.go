package addon

import (
	"maps"
	"slices"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

// namespace has a namespace created, and returns its labels. An object whose namespace is missing
// would keep Talos from creating any later one.
func (b *builder) namespace(name string) tree {
	if b.namespaces[name] == nil {
		b.namespaces[name] = tree{}
	}
	return b.namespaces[name]
}

func (b *builder) createNamespaces() {
	var objects []tree
	for _, name := range slices.Sorted(maps.Keys(b.namespaces)) {
		metadata := tree{"name": name}
		if labels := b.namespaces[name]; len(labels) > 0 {
			metadata["labels"] = labels
		}
		if name != "default" && name != "kube-system" || len(b.namespaces[name]) > 0 {
			objects = append(objects, tree{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
		}
	}
	if len(objects) > 0 {
		b.Manifests = append(b.Manifests, Manifest{Name: string(namespaceStage) + "namespaces", YAML: b.encode(objects...)})
	}
}
