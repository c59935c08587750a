package kube

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// ParseObjects reads the documents of a manifest, and unwraps lists. Its error quotes nothing.
func ParseObjects(manifest []byte) (objects []Object, err error) {
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest)); ; {
		var content map[string]any
		if err := decoder.Decode(&content); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, errors.New("it is not YAML of Kubernetes objects")
		}
		objects = append(objects, NewObject(content).unwrapped()...)
	}
}

func (o Object) unwrapped() (objects []Object) {
	items, isList := o.Object["items"].([]any)
	if !isList && o.GetKind() != "" {
		return []Object{o}
	}
	for _, item := range items {
		content, _ := item.(map[string]any)
		objects = append(objects, NewObject(content).unwrapped()...)
	}
	return objects
}

// Ref names an object as it is written. namespace is for one that names none.
func (o Object) Ref(namespace string) snapshot.Ref {
	return snapshot.Ref{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: cmp.Or(o.GetNamespace(), namespace), Name: o.GetName()}
}

// WrittenByTalos holds for an object that Talos has made, or talosgen has applied a manifest to.
func (o Object) WrittenByTalos() bool {
	return o.WrittenBy(func(manager string) bool { return manager == fieldManager })
}

// WrittenBy reports whether one of a live object's field managers is of some sort.
func (o Object) WrittenBy(holds func(manager string) bool) bool {
	return slices.ContainsFunc(o.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return holds(f.Manager) })
}

// ErrUnknownKind means that the API has no such kind, or not in that version.
var ErrUnknownKind = errors.New("the cluster has no such kind; check its apiVersion, or install its CRD")

// placeOf takes the API's preferred version unless it is given one.
func (s *Objects) placeOf(ref snapshot.Ref, version ...string) (_ dynamic.ResourceInterface, isNamespaced bool, err error) {
	mapping, err := s.mapper.RESTMapping(schema.GroupKind{Group: ref.Group, Kind: ref.Kind}, version...)
	switch {
	case meta.IsNoMatchError(err):
		return nil, false, ErrUnknownKind
	case err != nil:
		return nil, false, err
	case mapping.Scope.Name() == meta.RESTScopeNameNamespace:
		return s.api.Resource(mapping.Resource).Namespace(cmp.Or(ref.Namespace, metav1.NamespaceDefault)), true, nil
	}
	return s.api.Resource(mapping.Resource), false, nil
}

// Canonical gives the one name that an object has, whether or not its manifest spells out a namespace.
func (s *Objects) Canonical(ref snapshot.Ref) (snapshot.Ref, error) {
	_, isNamespaced, err := s.placeOf(ref)
	if isNamespaced || errors.Is(err, ErrUnknownKind) {
		ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
		return ref, nil
	}
	ref.Namespace = ""
	return ref, err
}

// on makes a call about an object. That it is gone, or its kind, is no error.
func (s *Objects) on(ref snapshot.Ref, call func(dynamic.ResourceInterface) error) error {
	place, _, err := s.placeOf(ref)
	if errors.Is(err, ErrUnknownKind) {
		return nil
	} else if err != nil {
		return err
	}
	return unlessGone(call(place))
}

// Get gives nil for an object that does not exist.
func (s *Objects) Get(ctx context.Context, ref snapshot.Ref) (found *Object, err error) {
	err = s.on(ref, func(place dynamic.ResourceInterface) error {
		live, err := place.Get(ctx, ref.Name, metav1.GetOptions{})
		if err == nil {
			found = &Object{*live}
		}
		return err
	})
	return found, err
}

// Delete leaves the object's pods to the garbage collector.
func (s *Objects) Delete(ctx context.Context, ref snapshot.Ref) error {
	return s.on(ref, func(place dynamic.ResourceInterface) error {
		return place.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	})
}

// Mark sets some labels and annotations.
func (s *Objects) Mark(ctx context.Context, ref snapshot.Ref, labels, annotations map[string]string) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations}})
	if err != nil {
		return err
	}
	return s.patch(ctx, ref, patch)
}

func (s *Objects) patch(ctx context.Context, ref snapshot.Ref, patch []byte) error {
	return s.on(ref, func(place dynamic.ResourceInterface) error {
		_, err := place.Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: ownManager})
		return err
	})
}

// Disown gives up the fields that Talos has in a live object. Those that no other manager has go too.
func (s *Objects) Disown(ctx context.Context, live *Object) error {
	return s.on(live.Ref(""), func(place dynamic.ResourceInterface) error {
		if _, err := asApplied(ctx, place, &live.Unstructured); err != nil {
			return err
		}
		var empty unstructured.Unstructured
		empty.SetGroupVersionKind(live.GroupVersionKind())
		empty.SetName(live.GetName())
		_, err := place.Apply(ctx, live.GetName(), &empty, metav1.ApplyOptions{FieldManager: fieldManager})
		return err
	})
}

// ApplyAs applies an object under another field manager than Talos's, by force.
func (s *Objects) ApplyAs(ctx context.Context, manager string, o Object) error {
	place, _, err := s.placeOf(o.Ref(""), o.GroupVersionKind().Version)
	if err == nil {
		_, err = place.Apply(ctx, o.GetName(), &o.Unstructured, metav1.ApplyOptions{FieldManager: manager, Force: true})
	}
	return err
}

// HasKind is false if the API is known to lack an object's kind, in its version.
func (s *Objects) HasKind(o Object) bool {
	_, _, err := s.placeOf(o.Ref(""), o.GroupVersionKind().Version)
	return !errors.Is(err, ErrUnknownKind)
}
