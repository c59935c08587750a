package kube

import (
	"context"
	"errors"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

func (o Object) String() string { return o.Ref("").String() }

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

// find gives no live object for one that is missing.
func (s *Objects) find(ctx context.Context, o Object) (place dynamic.ResourceInterface, live *unstructured.Unstructured, err error) {
	if place, _, err = s.placeOf(o.Ref(""), o.GroupVersionKind().Version); err != nil {
		return nil, nil, err
	}
	if live, err = place.Get(ctx, o.GetName(), metav1.GetOptions{}); err != nil {
		return place, nil, unlessGone(err)
	}
	return place, live, nil
}

// beside keeps the annotation that Talos adds from 1.13.
func (o Object) beside(live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := o.DeepCopy()
	if live != nil && live.GetAnnotations()[inventory] != "" {
		annotations := wanted.GetAnnotations()
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[inventory] = live.GetAnnotations()[inventory]
		wanted.SetAnnotations(annotations)
	}
	return wanted
}

func apply(ctx context.Context, place dynamic.ResourceInterface, o Object, live *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	return place.Apply(ctx, o.GetName(), o.beside(live), metav1.ApplyOptions{FieldManager: fieldManager, Force: true, DryRun: dryRun})
}

// MayPass holds for the errors of an object that lacks only its kind, its namespace or a webhook.
func MayPass(err error) bool {
	return errors.Is(err, ErrUnknownKind) || apierrors.IsNotFound(err) || apierrors.IsInternalError(err) && strings.Contains(err.Error(), "webhook") || apierrors.IsServiceUnavailable(err)
}

// Stale reports whether Apply would change an object or, with a path, that part of it. One that is missing
// is stale, and has an error too if that MayPass.
func (s *Objects) Stale(ctx context.Context, o Object, path ...string) (bool, error) {
	place, live, err := s.find(ctx, o)
	if err != nil {
		return errors.Is(err, ErrUnknownKind), err
	}
	if live != nil && isAsApplied(o.beside(live), live) {
		return false, nil
	}
	next, err := apply(ctx, place, o, live, metav1.DryRunAll)
	switch {
	case live == nil && MayPass(err):
		return true, err
	case live == nil:
		return true, nil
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

// Apply brings an object up to date, and reports whether that changed it.
func (s *Objects) Apply(ctx context.Context, o Object) (changed bool, err error) {
	place, live, err := s.find(ctx, o)
	if err != nil {
		return false, err
	}
	if live == nil {
		_, err := apply(ctx, place, o, nil)
		return err == nil, err
	}
	if upgraded, err := asApplied(ctx, place, live); err == nil { // otherwise the next run does it
		live = upgraded
	}
	next, err := apply(ctx, place, o, live)
	return err == nil && next.GetResourceVersion() != live.GetResourceVersion(), err
}

// asApplied is for what Talos made before 1.13, with a plain create, whose fields an apply would never remove.
func asApplied(ctx context.Context, place dynamic.ResourceInterface, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(fieldManager), fieldManager)
	if patch == nil {
		return live, err
	}
	return place.Patch(ctx, live.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{})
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
