package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/csaupgrade"
)

// Talos creates objects under this name. Applying under the same one removes the fields that a
// manifest has dropped, and leaves "talosctl upgrade-k8s" without conflicts.
const (
	fieldManager = "talos"
	inventory    = "config.k8s.io/owning-inventory"
)

// Object is a Kubernetes object of any kind.
type Object struct{ unstructured.Unstructured }

// NewObject wraps decoded YAML.
func NewObject(content map[string]any) Object {
	return Object{unstructured.Unstructured{Object: content}}
}

func (o Object) String() string {
	if o.GetNamespace() == "" {
		return o.GetKind() + " " + o.GetName()
	}
	return fmt.Sprintf("%s %s/%s", o.GetKind(), o.GetNamespace(), o.GetName())
}

// Objects compares and applies objects, server-side.
type Objects struct {
	api    dynamic.Interface
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

// Objects looks the API's kinds up when it first needs one.
func (c *Client) Objects() (*Objects, error) {
	api, err := dynamic.NewForConfig(c.config)
	return &Objects{api, restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.api.Discovery()))}, err
}

// find gives no place for a kind that the API lacks, and no live object for one that is missing.
func (s *Objects) find(ctx context.Context, o Object) (place dynamic.ResourceInterface, live *unstructured.Unstructured, err error) {
	kind := o.GroupVersionKind()
	mapping, err := s.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if place = s.api.Resource(mapping.Resource); mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		place = s.api.Resource(mapping.Resource).Namespace(cmp.Or(o.GetNamespace(), metav1.NamespaceDefault))
	}
	if live, err = place.Get(ctx, o.GetName(), metav1.GetOptions{}); err != nil {
		return place, nil, unlessGone(err)
	}
	return place, live, nil
}

func apply(ctx context.Context, place dynamic.ResourceInterface, o Object, live *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	wanted := o.DeepCopy()
	if live != nil && live.GetAnnotations()[inventory] != "" { // which Talos adds from 1.13
		annotations := wanted.GetAnnotations()
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[inventory] = live.GetAnnotations()[inventory]
		wanted.SetAnnotations(annotations)
	}
	return place.Apply(ctx, o.GetName(), wanted, metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
}

// Stale reports whether Apply would change an object or, with a path, that part of it.
func (s *Objects) Stale(ctx context.Context, o Object, path ...string) (bool, error) {
	place, live, err := s.find(ctx, o)
	if place == nil || err != nil {
		return false, err
	}
	next, err := apply(ctx, place, o, live, metav1.DryRunAll)
	switch {
	case live == nil:
		return err == nil, nil
	case apierrors.IsInvalid(err): // for Apply to report
		return true, nil
	case err != nil:
		return false, err
	}
	part := func(u *unstructured.Unstructured) any {
		for _, field := range [][]string{{"status"}, {"metadata", "managedFields"}, {"metadata", "resourceVersion"}, {"metadata", "generation"}} {
			unstructured.RemoveNestedField(u.Object, field...)
		}
		value, _, _ := unstructured.NestedFieldNoCopy(u.Object, path...)
		return value
	}
	return !reflect.DeepEqual(part(live), part(next)), nil
}

// Apply brings an object up to date, and reports whether that changed it. One that is missing and
// cannot be made yet, for want of its kind or a webhook, is left to Talos, which keeps trying.
func (s *Objects) Apply(ctx context.Context, o Object) (changed bool, err error) {
	place, live, err := s.find(ctx, o)
	if place == nil || err != nil {
		return false, err
	}
	if live == nil {
		_, err := apply(ctx, place, o, nil)
		return err == nil, nil
	}
	// Before 1.13 Talos used a plain create, whose fields an apply would never remove.
	if patch, _ := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(fieldManager), fieldManager); patch != nil {
		if upgraded, err := place.Patch(ctx, o.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{}); err == nil {
			live = upgraded
		}
	}
	next, err := apply(ctx, place, o, live)
	return err == nil && next.GetResourceVersion() != live.GetResourceVersion(), err
}

// Data reads one key of the ConfigMap that an object stands for. It is "" if there is none.
func (s *Objects) Data(ctx context.Context, o Object, key string) (string, error) {
	_, live, err := s.find(ctx, o)
	if live == nil {
		return "", err
	}
	text, _, _ := unstructured.NestedString(live.Object, "data", key)
	return text, nil
}

// Reason is why an object was refused. Of a Secret it gives only the fields, since the API quotes values.
func Reason(o Object, err error) string {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || o.GetKind() != "Secret" {
		return err.Error()
	}
	words := []string{string(refusal.ErrStatus.Reason)}
	if details := refusal.ErrStatus.Details; details != nil {
		for _, cause := range details.Causes {
			words = append(words, cause.Field)
		}
	}
	return strings.Join(words, " ")
}
