package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// ClaimsByOwner gives the volume claims that the garbage collector would delete with each object, as it does
// with a database's. Those of a pod are its scratch space, and do not count.
func (s *Objects) ClaimsByOwner(ctx context.Context) (map[types.UID][]snapshot.Ref, error) {
	list, err := s.api.Resource(corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	claims := map[types.UID][]snapshot.Ref{}
	for _, item := range list.Items {
		claim := Object{item}.Ref("")
		for owners := item.GetOwnerReferences(); len(owners) > 0; owners = owners[1:] {
			owner := owners[0]
			if owner.Kind == "Pod" || slices.Contains(claims[owner.UID], claim) {
				continue
			}
			claims[owner.UID] = append(claims[owner.UID], claim)
			group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
			live, err := s.Get(ctx, snapshot.Ref{Group: group, Kind: owner.Kind, Namespace: claim.Namespace, Name: owner.Name})
			if err != nil {
				return nil, err
			} else if live != nil {
				owners = append(owners, live.GetOwnerReferences()...)
			}
		}
	}
	return claims, nil
}

// Orphan lets an object outlive its owners.
func (s *Objects) Orphan(ctx context.Context, ref snapshot.Ref) error {
	return s.patch(ctx, ref, []byte(`{"metadata": {"ownerReferences": null}}`))
}
