package charts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// talosgen's labels on Helm's records are all that it keeps of a release. Helm copies them to the revisions that others write.
const (
	ownerLabel    = "talosgen.dev/owner"
	manageLabel   = "talosgen.dev/manage"
	hashLabel     = "talosgen.dev/hash"
	revisionLabel = "talosgen.dev/revision"
	depthLabel    = "talosgen.dev/depth"
	// secretsLabel is on a revision among whose values are secrets.
	secretsLabel = "talosgen.dev/secrets"
	// moving stands in the place of the hash until a move is complete.
	moving = "moving"
)

// Changes has the values that differ from the spec, for each release whose values talosgen itself has set. Those of others may be secret,
// as may any of a release that has or had a secret among them.
type Changes map[snapshot.ReleaseID][]change.ValueChange

// Read lists the labels of Helm's records, and opens only those that differ from the spec.
func (c *Charts) Read(ctx context.Context, api *kube.Client) (found snapshot.Releases, changes Changes, err error) {
	records, err := api.SecretsLabelled(ctx, helm.RecordSelector)
	if err != nil {
		return found, nil, err
	}
	changes = Changes{}
	for _, r := range reduce(records) {
		want := c.release(r.ReleaseID)
		if want == nil && !r.Managed {
			continue
		}
		if want != nil && want.Manage == spec.Always && r.Deployed > 0 && (r.Hash != want.Hash || r.Status != snapshot.Deployed) {
			record, err := readRecord(ctx, api, r.ReleaseID, r.Deployed)
			if err != nil {
				return found, nil, err
			}
			differences := change.Values(record.Values, want.chart.Values)
			r.Version = record.ChartVersion
			for _, d := range differences {
				r.ChangedValues = append(r.ChangedValues, d.Path)
			}
			if r.Hash != "" && r.Deployed == r.Revision && !want.hasSecrets && !hadSecrets(records, r) {
				changes[r.ReleaseID] = differences
			}
		}
		found.Found = append(found.Found, r)
	}
	isCurrent := func(r snapshot.Release) bool {
		want := c.release(r.ReleaseID)
		return want != nil && r.Hash == want.Hash && r.Status == snapshot.Deployed
	}
	if len(found.Found) < len(c.releases) || slices.ContainsFunc(found.Found, func(r snapshot.Release) bool { return !isCurrent(r) }) {
		_, err := c.Helm()
		found.LacksHelm = err != nil
	}
	for _, want := range c.releases {
		if found.Find(want.ReleaseID) != nil || !want.mayBeUnowned() {
			continue
		}
		if isUnowned, err := want.hasObjects(ctx, api); err != nil {
			return found, nil, err
		} else if isUnowned {
			found.Unowned = append(found.Unowned, want.ReleaseID)
		}
	}
	return found, changes, nil
}

func hadSecrets(records []metav1.PartialObjectMetadata, r snapshot.Release) bool {
	return slices.ContainsFunc(records, func(record metav1.PartialObjectMetadata) bool {
		return record.Namespace == r.Namespace && record.Name == helm.RecordName(r.Name, r.Deployed) && record.Labels[secretsLabel] == "true"
	})
}

// reduce gives each release as its latest record has it, in order.
func reduce(records []metav1.PartialObjectMetadata) []snapshot.Release {
	number := func(labels map[string]string, key string) int {
		n, _ := strconv.Atoi(labels[key]) // what is no number is none
		return n
	}
	slices.SortFunc(records, func(a, b metav1.PartialObjectMetadata) int {
		return number(a.Labels, helm.RevisionLabel) - number(b.Labels, helm.RevisionLabel)
	})
	releases, hasDeployed := map[snapshot.ReleaseID]snapshot.Release{}, map[snapshot.ReleaseID]bool{}
	for _, record := range records {
		labels := record.Labels
		id := snapshot.ReleaseID{Namespace: record.Namespace, Name: labels[helm.NameLabel]}
		r := snapshot.Release{
			ReleaseID: id, Revision: number(labels, helm.RevisionLabel), Deployed: releases[id].Deployed, Status: snapshot.ReleaseStatus(labels[helm.StatusLabel]),
			Owner: labels[ownerLabel], Managed: labels[manageLabel] == string(spec.Always), Moving: labels[hashLabel] == moving, Depth: number(labels, depthLabel),
		}
		if number(labels, revisionLabel) == r.Revision {
			r.Hash = labels[hashLabel]
		}
		// Helm marks the old revision as superseded before it marks the new one as deployed.
		if r.Status == snapshot.Deployed || r.Status == snapshot.Superseded && !hasDeployed[id] {
			r.Deployed = r.Revision
		}
		releases[id], hasDeployed[id] = r, hasDeployed[id] || r.Status == snapshot.Deployed
	}
	return slices.SortedFunc(maps.Values(releases), func(a, b snapshot.Release) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func readRecord(ctx context.Context, api *kube.Client, id snapshot.ReleaseID, revision int) (*helm.Record, error) {
	secret, err := api.Secret(ctx, id.Namespace, helm.RecordName(id.Name, revision))
	if err != nil {
		return nil, err
	}
	record, err := helm.DecodeRecord(secret.Data[helm.RecordKey])
	if err != nil {
		return nil, fmt.Errorf("the Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return record, nil
}

// hasObjects does not count what an uninstall leaves. For an add-on to move, Talos must have made them.
func (r *release) hasObjects(ctx context.Context, api *kube.Client) (bool, error) {
	objects, err := api.Objects()
	if err != nil {
		return false, err
	}
	for _, ref := range slices.DeleteFunc(slices.Clone(r.objects), snapshot.Ref.HoldsData) {
		live, err := objects.Get(ctx, ref)
		if err != nil || live != nil && (r.Manage == spec.Bootstrap || live.WrittenByTalos()) {
			return err == nil, err
		}
	}
	return false, nil
}

func releaseOf(annotations map[string]string) snapshot.ReleaseID {
	return snapshot.ReleaseID{Namespace: annotations[helm.NamespaceAnnotation], Name: annotations[helm.NameAnnotation]}
}

// OwnerOf gives the chart or add-on whose release has an object with these annotations, or "".
func (c *Charts) OwnerOf(annotations map[string]string) string {
	if r := c.release(releaseOf(annotations)); r != nil {
		return r.Owner
	}
	return ""
}
