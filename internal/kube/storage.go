package kube

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Storage reads the state of those of some systems that the cluster has.
func (c *Client) Storage(ctx context.Context, systems []spec.StorageSystem) (storage snapshot.Storage, err error) {
	for _, system := range systems {
		switch system {
		case spec.Longhorn:
			storage.Longhorn, err = c.longhorn(ctx)
		case spec.RookCeph:
			storage.Ceph, err = c.cephClusters(ctx)
		case spec.CloudNativePG:
			storage.Databases, err = c.databases(ctx)
		}
		if err == nil {
			storage.Installed = append(storage.Installed, system)
		} else if !apierrors.IsNotFound(err) {
			return storage, err
		}
	}
	return storage, nil
}

// listAll reads a custom resource in all namespaces.
func listAll[T any](ctx context.Context, c *Client, resource string) ([]T, error) {
	var list struct{ Items []T }
	text, err := c.api.Discovery().RESTClient().Get().AbsPath("/apis", resource).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(text, &list)
	}
	return list.Items, err
}

type named struct{ Namespace, Name string }

func (n named) String() string { return n.Namespace + "/" + n.Name }

func (c *Client) longhorn(ctx context.Context) (found snapshot.Longhorn, err error) {
	const group = "longhorn.io/v1beta2/"
	volumes, err := listAll[struct {
		Metadata named
		Status   struct {
			State, Robustness string
			KubernetesStatus  struct{ Namespace, PVCName string }
		}
	}](ctx, c, group+"volumes")
	if err != nil {
		return found, err
	}
	replicas, replicasErr := listAll[struct {
		Spec struct {
			VolumeName, HealthyAt, FailedAt string
			NodeID                          snapshot.NodeName
		}
	}](ctx, c, group+"replicas")
	healthy := map[string][]snapshot.NodeName{}
	for _, r := range replicas {
		if r.Spec.HealthyAt != "" && r.Spec.FailedAt == "" {
			healthy[r.Spec.VolumeName] = append(healthy[r.Spec.VolumeName], r.Spec.NodeID)
		}
	}
	for _, v := range volumes {
		volume := snapshot.LonghornVolume{Name: v.Metadata.Name, Attached: v.Status.State == "attached", Robustness: v.Status.Robustness, Replicas: healthy[v.Metadata.Name]}
		if claim := v.Status.KubernetesStatus; claim.PVCName != "" {
			volume.Claim = named{claim.Namespace, claim.PVCName}.String()
		}
		found.Volumes = append(found.Volumes, volume)
	}
	settings, settingsErr := listAll[struct {
		Metadata named
		Value    string
	}](ctx, c, group+"settings")
	for _, setting := range settings {
		if setting.Metadata.Name == "node-drain-policy" {
			found.DrainPolicy = setting.Value
		}
	}
	return found, errors.Join(unlessGone(replicasErr), unlessGone(settingsErr))
}

func (c *Client) cephClusters(ctx context.Context) (found []snapshot.CephCluster, err error) {
	clusters, err := listAll[struct {
		Metadata named
		Spec     struct {
			External             struct{ Enable bool }
			DisruptionManagement struct{ ManagePodBudgets bool }
		}
		Status struct {
			Ceph struct {
				Health, LastChecked string
				Details             map[string]struct{}
			}
		}
	}](ctx, c, "ceph.rook.io/v1/cephclusters")
	for _, item := range clusters {
		if item.Spec.External.Enable { // its daemons are not on the nodes
			continue
		}
		ceph := item.Status.Ceph
		cluster := snapshot.CephCluster{Name: item.Metadata.String(), Health: snapshot.CephHealth{Status: ceph.Health, Checks: slices.Sorted(maps.Keys(ceph.Details))}}
		cluster.CheckedAt, _ = time.Parse(time.RFC3339, ceph.LastChecked) // it is empty before the first check
		if item.Spec.DisruptionManagement.ManagePodBudgets {
			if cluster.SpentBudgets, err = c.spentCephBudgets(ctx, item.Metadata.Namespace); err != nil {
				return nil, err
			}
		}
		found = append(found, cluster)
	}
	return found, err
}

// spentCephBudgets counts a missing one for the OSDs too: Rook has others in its place until Ceph has recovered from a drain.
func (c *Client) spentCephBudgets(ctx context.Context, namespace string) (spent []string, err error) {
	const osds, monitors = "rook-ceph-osd", "rook-ceph-mon-pdb"
	for _, name := range []string{osds, monitors} {
		switch budget, err := c.api.PolicyV1().PodDisruptionBudgets(namespace).Get(ctx, name, metav1.GetOptions{}); {
		case unlessGone(err) != nil:
			return nil, err
		case err != nil && name == osds, err == nil && budget.Status.DisruptionsAllowed == 0:
			spent = append(spent, name)
		}
	}
	return spent, nil
}

func (c *Client) databases(ctx context.Context) (found []snapshot.Database, err error) {
	clusters, err := listAll[struct {
		Metadata named
		Spec     struct{ Instances int }
		Status   struct {
			ReadyInstances                       int
			Phase, CurrentPrimary, TargetPrimary string
			Conditions                           []metav1.Condition
		}
	}](ctx, c, "postgresql.cnpg.io/v1/clusters")
	for _, item := range clusters {
		found = append(found, snapshot.Database{
			Name: item.Metadata.String(), Phase: item.Status.Phase, Instances: item.Spec.Instances, Ready: item.Status.ReadyInstances,
			Primary: item.Status.CurrentPrimary, TargetPrimary: item.Status.TargetPrimary,
			IsHibernating: meta.IsStatusConditionTrue(item.Status.Conditions, "cnpg.io/hibernation"),
		})
	}
	return found, err
}
