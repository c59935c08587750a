package kube

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/constants"
)

// inventory has a key for each object that a node has made, or found made. A node never makes one
// that is in it, and takes none out. It is nil for a Talos that keeps none.
type inventory map[string]string

const (
	configMaps    = "/api/v1/namespaces/" + constants.KubernetesInventoryNamespace + "/configmaps"
	inventoryName = constants.KubernetesBootstrapManifestsInventoryName
)

// applyBatch writes the inventory back whole, as Talos does, even if some objects have failed.
func (s *Server) applyBatch(ctx context.Context, b *batch) error {
	if !b.keepsInventory {
		return s.createAll(ctx, b.items, nil)
	}
	stored := struct{ Data inventory }{inventory{}}
	content := object{"metadata": object{"name": inventoryName}, "data": stored.Data}
	err := s.call(ctx, http.MethodGet, configMaps+"/"+inventoryName, nil, &stored)
	if errors.Is(err, errNotFound) {
		err = s.call(ctx, http.MethodPost, configMaps, content, nil)
	}
	if err != nil {
		return err
	}
	err = s.createAll(ctx, b.items, stored.Data)
	return errors.Join(err, s.call(ctx, http.MethodPut, configMaps+"/"+inventoryName, content, nil))
}

func keyOf(it item, isNamespaced bool) string {
	var namespace, group string
	if isNamespaced {
		namespace = cmp.Or(it.Metadata.Namespace, "default")
	}
	if before, _, hasGroup := strings.Cut(it.APIVersion, "/"); hasGroup {
		group = before
	}
	return strings.Join([]string{namespace, strings.ReplaceAll(it.Metadata.Name, ":", "__"), group, it.Kind}, "_")
}

func inInventory(body object) object {
	metadata, _ := body["metadata"].(object)
	given, _ := metadata["annotations"].(object)
	annotations := object{"config.k8s.io/owning-inventory": inventoryName}
	maps.Copy(annotations, given)
	body, metadata = maps.Clone(body), maps.Clone(metadata)
	body["metadata"], metadata["annotations"] = metadata, annotations
	return body
}
