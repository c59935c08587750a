package charts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/manifests"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// CRDs, namespaces and volumes outlive their release, so they take care that Helm does not.

// protectData keeps an upgrade or a rollback from deleting those that have left the chart, which goes by the live object.
// It also frees the volume claims of any object but the staying ones.
func (w *Writer) protectData(ctx context.Context, staying []snapshot.Ref) error {
	objects, err := w.recordedObjects(ctx, w.seen.Deployed, w.seen.Revision)
	if err != nil || len(objects) == 0 {
		return err
	}
	claims, err := w.objects.ClaimsByOwner(ctx)
	if err != nil {
		return err
	}
	for _, o := range objects {
		switch ref := o.Ref(w.seen.Namespace); {
		case ref.HoldsData():
			err = w.objects.Mark(ctx, ref, nil, map[string]string{helm.PolicyAnnotation: helm.KeepPolicy})
		case len(claims) > 0 && !slices.Contains(staying, ref):
			var live *kube.Object
			if live, err = w.objects.Get(ctx, ref); live != nil {
				err = w.orphan(ctx, claims[live.GetUID()])
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
	}
	return nil
}

func (w *Writer) orphan(ctx context.Context, claims []snapshot.Ref) error {
	for _, claim := range claims {
		if err := w.objects.Orphan(ctx, claim); err != nil {
			return err
		}
	}
	return nil
}

// adoptData marks as this release's what an earlier release or a manifest has left. Helm would refuse to install beside it.
func (w *Writer) adoptData(ctx context.Context, want *release) error {
	for _, ref := range want.objects {
		if !ref.HoldsData() {
			continue
		}
		live, err := w.objects.Get(ctx, ref)
		if err == nil && live != nil && releaseOf(live.GetAnnotations()) != want.ReleaseID {
			var isFree bool
			if isFree, err = w.isFree(ctx, live); isFree {
				err = w.objects.Mark(ctx, ref, map[string]string{helm.ManagedByLabel: helm.ManagedByHelm}, w.ownership())
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}

func (w *Writer) ownership() map[string]string {
	return map[string]string{helm.NameAnnotation: w.seen.Name, helm.NamespaceAnnotation: w.seen.Namespace}
}

// isFree holds for an object that is this release's, or no longer anybody's.
func (w *Writer) isFree(ctx context.Context, live *kube.Object) (bool, error) {
	switch owner := releaseOf(live.GetAnnotations()); {
	case owner == w.seen.ReleaseID:
		return true, nil
	case owner.Name != "":
		records, err := w.api.SecretsLabelled(ctx, helm.RecordSelector+","+helm.NameLabel+"="+owner.Name)
		return err == nil && !slices.ContainsFunc(records, func(r metav1.PartialObjectMetadata) bool { return r.Namespace == owner.Namespace }), err
	case live.GetKind() == "Namespace" && live.GetName() == w.seen.Namespace: // as pod_security has it made
		return true, nil
	case w.seen.Revision > 0 && w.seen.Owner == "" && live.WrittenBy(isHelm): // a release is taken over, and Helm does not mark what it makes from a crds folder
		return true, nil
	}
	return manifests.HasLeft(ctx, w.api, live)
}

func isHelm(manager string) bool {
	return manager == helm.FieldManager || strings.HasPrefix(manager, "terraform-provider-helm")
}

// applyCRDs installs and upgrades the crds folder. It leaves out those of dependencies that are turned off, and those that are somebody
// else's: many charts bring a copy of a shared CRD, and an older one would drop fields from its objects.
func (w *Writer) applyCRDs(ctx context.Context, h helm.Helm, want *release) error {
	text, err := h.CRDs(ctx, want.chart.Archive)
	if err != nil {
		return err
	}
	crds, err := kube.ParseObjects(text)
	if err != nil {
		return fmt.Errorf("its crds folder: %w", err)
	}
	crds = slices.DeleteFunc(crds, func(crd kube.Object) bool {
		return want.objects != nil && !slices.Contains(want.objects, crd.Ref(want.Namespace))
	})
	for _, step := range []func(context.Context, kube.Object) error{w.applyCRD, w.awaitCRD} {
		for _, crd := range crds {
			if err := step(ctx, crd); err != nil {
				return fmt.Errorf("%s: %w", crd, err)
			}
		}
	}
	return nil
}

func (w *Writer) applyCRD(ctx context.Context, crd kube.Object) error {
	live, err := w.objects.Get(ctx, crd.Ref(w.seen.Namespace))
	isFree := err == nil
	if live != nil {
		isFree, err = w.isFree(ctx, live)
	}
	if !isFree {
		return err
	}
	annotations := w.ownership()
	maps.Copy(annotations, crd.GetAnnotations())
	crd.SetAnnotations(annotations)
	return w.objects.ApplyAs(ctx, helm.FieldManager, crd)
}

// awaitCRD waits until the API serves it.
func (w *Writer) awaitCRD(ctx context.Context, crd kube.Object) error {
	if crd.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := w.objects.Get(ctx, crd.Ref(""))
		if live == nil {
			return false, err
		}
		conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
		return slices.ContainsFunc(conditions, func(item any) bool {
			condition, _ := item.(map[string]any)
			return condition["type"] == "Established" && condition["status"] == "True"
		}), nil
	})
}
