package charts

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/manifests"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Writer changes one release, from the state in which it was last seen. One that has no record has the revision 0.
type Writer struct {
	charts  *Charts
	api     *kube.Client
	objects *kube.Objects
	seen    snapshot.Release
	// timeout limits each hook.
	timeout time.Duration
}

// Writer gives one for a release.
func (c *Charts) Writer(api *kube.Client, seen snapshot.Release, timeout time.Duration) (*Writer, error) {
	objects, err := api.Objects()
	return &Writer{c, api, objects, seen, timeout}, err
}

// Deploy installs or upgrades the release. With moves, it takes over the objects that Talos has made.
func (w *Writer) Deploy(ctx context.Context, moves bool) error {
	want, revision := w.charts.release(w.seen.ReleaseID), w.seen.Revision+1
	labels := map[string]string{
		ownerLabel: want.Owner, manageLabel: string(want.Manage), hashLabel: want.Hash, revisionLabel: strconv.Itoa(revision), depthLabel: strconv.Itoa(want.depth),
		secretsLabel: strconv.FormatBool(want.hasSecrets),
	}
	if moves {
		labels[hashLabel] = moving
	}
	err := w.withHelm(ctx, func(s helm.Session) error {
		for _, prepare := range []func() error{
			func() error { return w.protectData(ctx, want.objects) }, func() error { return w.dropFailed(ctx, want) },
			func() error { return w.applyCRDs(ctx, s.Helm, want) }, func() error { return w.adoptData(ctx, want) },
		} {
			if err := prepare(); err != nil {
				return err
			}
		}
		return s.Deploy(ctx, want.chart, helm.Revision{Labels: labels, IsFirst: w.seen.Deployed == 0, TakesOver: moves})
	})
	if err != nil || !moves {
		return err
	}
	return w.completeMove(ctx, want, revision)
}

// dropFailed deletes what only the revisions that have failed have made. Helm compares with the deployed one, and would leave that.
func (w *Writer) dropFailed(ctx context.Context, want *release) error {
	failed, err := w.recordedObjects(ctx, w.seen.Deployed+1, w.seen.Revision)
	if err != nil || len(failed) == 0 || want.objects == nil {
		return err
	}
	deployed, err := w.recordedObjects(ctx, w.seen.Deployed, w.seen.Deployed)
	if err != nil {
		return err
	}
	for _, o := range failed {
		ref := o.Ref(w.seen.Namespace)
		if ref.HoldsData() || slices.Contains(want.objects, ref) || w.hasRef(deployed, ref) {
			continue
		}
		live, err := w.objects.Get(ctx, ref)
		if err == nil && live != nil && releaseOf(live.GetAnnotations()) == w.seen.ReleaseID && live.GetAnnotations()[helm.PolicyAnnotation] == "" {
			err = w.objects.Delete(ctx, ref)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
	}
	return nil
}

func (w *Writer) hasRef(objects []kube.Object, ref snapshot.Ref) bool {
	return slices.ContainsFunc(objects, func(o kube.Object) bool { return o.Ref(w.seen.Namespace) == ref })
}

// completeMove takes Talos's hand off the objects. Otherwise a field that the chart later drops would stay for
// ever, and "talosctl upgrade-k8s" would delete them all.
func (w *Writer) completeMove(ctx context.Context, want *release, revision int) error {
	objects, err := w.recordedObjects(ctx, revision, revision)
	if err != nil {
		return err
	}
	refs := slices.Clone(want.objects)
	for _, o := range objects {
		live, err := w.objects.Get(ctx, o.Ref(want.Namespace))
		if err == nil && live != nil && live.WrittenByTalos() && releaseOf(live.GetAnnotations()) == want.ReleaseID {
			err = w.objects.Disown(ctx, live)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		refs = append(refs, o.Ref(want.Namespace))
	}
	for i := range refs {
		if refs[i], err = w.objects.Canonical(refs[i]); err != nil {
			return err
		}
	}
	if err := manifests.HideFromTalos(ctx, w.api, refs); err != nil {
		return err
	}
	return w.editRecord(ctx, revision, func(secret *corev1.Secret, _ *helm.Record) { secret.Labels[hashLabel] = want.Hash })
}

// RollBack undoes an upgrade that was killed. Deleting its record would orphan the objects that it has added.
func (w *Writer) RollBack(ctx context.Context) error {
	deployed, err := w.recordedObjects(ctx, w.seen.Deployed, w.seen.Deployed)
	if err != nil {
		return err
	}
	staying := make([]snapshot.Ref, len(deployed))
	for i, o := range deployed {
		staying[i] = o.Ref(w.seen.Namespace)
	}
	if err := w.protectData(ctx, staying); err != nil {
		return err
	}
	return w.withHelm(ctx, func(s helm.Session) error { return s.RollBack(ctx, w.stored(ctx), w.seen.Deployed) })
}

// MarkFailed lets Helm deploy again after it was killed in an install or an uninstall. The record stays, so that the release can still be removed.
func (w *Writer) MarkFailed(ctx context.Context) error {
	return w.editRecord(ctx, w.seen.Revision, func(secret *corev1.Secret, record *helm.Record) {
		secret.Labels[helm.StatusLabel], record.Status = string(snapshot.ReleaseFailed), string(snapshot.ReleaseFailed)
	})
}

// HandOver marks the release as one that talosgen neither upgrades nor removes.
func (w *Writer) HandOver(ctx context.Context) error {
	return w.editRecord(ctx, w.seen.Revision, func(secret *corev1.Secret, _ *helm.Record) { secret.Labels[manageLabel] = string(spec.Never) })
}

// Uninstall goes by the manifest of the latest record, whatever the live objects say. So that first loses the
// CRDs and volumes, and gains what an upgrade that has failed would have deleted.
func (w *Writer) Uninstall(ctx context.Context) error {
	objects, err := w.recordedObjects(ctx, w.seen.Deployed, w.seen.Revision)
	if err != nil {
		return err
	}
	var manifest []byte
	for _, o := range objects {
		text, err := json.Marshal(o.Object)
		if err != nil {
			return err
		}
		if !o.Ref("").HoldsData() && w.objects.HasKind(o) { // Helm gives up at a kind that is gone
			manifest = fmt.Appendf(manifest, "---\n# Source: talosgen\n%s\n", text)
		}
	}
	if err := w.protectData(ctx, nil); err != nil {
		return err
	}
	if err := w.editRecord(ctx, w.seen.Revision, func(_ *corev1.Secret, record *helm.Record) { record.Manifest = string(manifest) }); err != nil {
		return err
	}
	return w.withHelm(ctx, func(s helm.Session) error { return s.Uninstall(ctx, w.stored(ctx)) })
}

// recordedObjects are those in the manifests of some revisions.
func (w *Writer) recordedObjects(ctx context.Context, first, last int) (all []kube.Object, err error) {
	for revision := last; revision >= max(first, 1); revision-- {
		record, err := readRecord(ctx, w.api, w.seen.ReleaseID, revision)
		if apierrors.IsNotFound(err) { // Helm keeps only the latest ten
			continue
		} else if err != nil {
			return nil, err
		}
		objects, err := kube.ParseObjects([]byte(record.Manifest))
		if err != nil {
			return nil, fmt.Errorf("the manifest of its revision %d: %w", revision, err)
		}
		for _, o := range objects {
			if !w.hasRef(all, o.Ref(w.seen.Namespace)) {
				all = append(all, o)
			}
		}
	}
	return all, nil
}

// stored gives the release with the values that it has, which are only for keeping them out of an error.
func (w *Writer) stored(ctx context.Context) helm.Release {
	r := helm.Release{Name: w.seen.Name, Namespace: w.seen.Namespace}
	for _, revision := range []int{w.seen.Revision, w.seen.Deployed} {
		if record, err := readRecord(ctx, w.api, w.seen.ReleaseID, revision); err == nil && len(record.Values) > 0 {
			r.Values = fmt.Appendf(r.Values, "- %s\n", record.Values)
		}
	}
	return r
}

func (w *Writer) editRecord(ctx context.Context, revision int, edit func(*corev1.Secret, *helm.Record)) error {
	secret, err := w.api.Secret(ctx, w.seen.Namespace, helm.RecordName(w.seen.Name, revision))
	if err != nil {
		return err
	}
	record, err := helm.DecodeRecord(secret.Data[helm.RecordKey])
	if err != nil {
		return err
	}
	edit(secret, record)
	if secret.Data[helm.RecordKey], err = record.Encode(); err != nil {
		return err
	}
	return w.api.UpdateSecret(ctx, secret)
}

// withHelm names the pod of a hook that has failed, of which Helm tells only the Job.
func (w *Writer) withHelm(ctx context.Context, f func(helm.Session) error) error {
	h, err := w.charts.Helm()
	if err != nil {
		return err
	}
	proxy, err := w.api.Proxy()
	if err != nil {
		return err
	}
	defer proxy.Close()
	if err = f(helm.Session{Helm: h, Server: helm.Server{URL: proxy.URL, Shown: proxy.Target}, Timeout: w.timeout}); err == nil {
		return nil
	}
	if trouble, _ := w.api.TroubleOfJobs(ctx, w.seen.Namespace); trouble.Pod != "" { // Helm's error stands without it
		return fmt.Errorf("%w\nThe pod %s/%s is at %s", err, w.seen.Namespace, trouble.Pod, trouble.Reason)
	}
	return err
}
