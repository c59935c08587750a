package snapshot

import (
	"slices"

	"github.com/talosgen/talosgen/internal/spec"
)

// Addons is as much of what the spec puts into Kubernetes as the rules read.
type Addons struct {
	// Releases come after those that they need.
	Releases []SpecRelease `json:",omitzero"`
	// Inline are the add-ons in the machine config that talosgen keeps up to date, and HasManifests is set if it does so for any manifest.
	Inline       []string `json:",omitzero"`
	HasManifests bool     `json:",omitzero"`
	// HandedOver names the manifests whose objects stay when they leave the config.
	HandedOver              []string `json:",omitzero"`
	InstallsCloudController bool     `json:",omitzero"`
	// CallsProxmox is set if any of them uses its API.
	CallsProxmox bool `json:",omitzero"`
	// CSIRegion is the one by which the Proxmox CSI driver finds its volumes, if the spec has that.
	CSIRegion string `json:",omitzero"`
}

// ReleaseID names a Helm release.
type ReleaseID struct{ Namespace, Name string }

// SpecRelease is a release as the spec wants it.
type SpecRelease struct {
	ReleaseID
	// Owner is the label of its block, and Block that with its type.
	Owner, Block string
	Version      string
	// Hash stands for its archive and values.
	Hash    string
	After   []string `json:",omitzero"`
	Manage  spec.Manage
	IsAddon bool `json:",omitzero"`
}

// Release finds one by its ID, or gives nil.
func (a *Addons) Release(id ReleaseID) *SpecRelease {
	if i := slices.IndexFunc(a.Releases, func(r SpecRelease) bool { return r.ReleaseID == id }); i >= 0 {
		return &a.Releases[i]
	}
	return nil
}

// Releases are those that the spec has, or that talosgen has installed.
type Releases struct {
	Found []Release `json:",omitzero"`
	// Unowned are the spec's that have no record, though others have made their objects. Only add-ons,
	// and releases that are left to GitOps, are looked at for this.
	Unowned []ReleaseID `json:",omitzero"`
	// LacksHelm is set if one may have to change, and there is no program for that.
	LacksHelm bool `json:",omitzero"`
}

// Find gives a release, or nil.
func (r *Releases) Find(id ReleaseID) *Release {
	if i := slices.IndexFunc(r.Found, func(found Release) bool { return found.ReleaseID == id }); i >= 0 {
		return &r.Found[i]
	}
	return nil
}

// Release is what the labels of Helm's records say.
type Release struct {
	ReleaseID
	// Revision is the latest, and Deployed the latest that has succeeded, or 0.
	Revision, Deployed int
	Status             ReleaseStatus
	// Owner is "" unless talosgen has written a revision. Managed is set if it is to keep that up to date.
	Owner   string
	Managed bool
	// Hash is "" if somebody else has written the latest revision.
	Hash string
	// Moving is set until an add-on has wholly left the machine config.
	Moving bool `json:",omitzero"`
	// Depth counts the releases in the longest chain that it comes after.
	Depth int `json:",omitzero"`
	// Version is its chart's, and ChangedValues are the paths that differ from the spec. Both are known only if Hash is not the spec's.
	Version       string   `json:",omitzero"`
	ChangedValues []string `json:",omitzero"`
}

// ReleaseStatus is that of a revision, as Helm spells it.
type ReleaseStatus string

// The statuses.
const (
	Deployed        ReleaseStatus = "deployed"
	Superseded      ReleaseStatus = "superseded"
	ReleaseFailed   ReleaseStatus = "failed"
	PendingInstall  ReleaseStatus = "pending-install"
	PendingUpgrade  ReleaseStatus = "pending-upgrade"
	PendingRollback ReleaseStatus = "pending-rollback"
	Uninstalling    ReleaseStatus = "uninstalling"
	Uninstalled     ReleaseStatus = "uninstalled"
)

// IsPending holds while Helm is at work, and after it has been killed at it.
func (s ReleaseStatus) IsPending() bool {
	return s == PendingInstall || s == PendingUpgrade || s == PendingRollback
}

// IsGoing holds from the start of an uninstall until its records are deleted.
func (s ReleaseStatus) IsGoing() bool { return s == Uninstalling || s == Uninstalled }

// Workload is a Deployment, DaemonSet or StatefulSet of an add-on or chart that is not ready.
type Workload struct {
	Owner string
	Ref
	// Pod is one of its pods that is not ready, if it has any, and Reason Kubernetes's one word for why.
	Pod, Reason string `json:",omitzero"`
}

// Ref names a Kubernetes object. Namespace is "" for a kind that has none.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// HoldsData holds for the kinds whose deletion takes data, or other objects, with it. talosgen deletes none of them.
func (r Ref) HoldsData() bool {
	return slices.Contains([]string{
		"/Namespace", "/PersistentVolume", "/PersistentVolumeClaim", "apiextensions.k8s.io/CustomResourceDefinition",
		"snapshot.storage.k8s.io/VolumeSnapshot", "snapshot.storage.k8s.io/VolumeSnapshotContent",
		"kustomize.toolkit.fluxcd.io/Kustomization", // Flux deletes all that it has applied
	}, r.Group+"/"+r.Kind)
}

// Entry is an object in talosgen's inventory, in the form in which that is stored.
type Entry struct {
	Ref
	// Manifest is the name of the one that has it, and Block that of the spec's block.
	Manifest string `json:"manifest"`
	Block    string `json:"block,omitempty"`
	// Stays is set for one that is not talosgen's to delete.
	Stays bool `json:"stays,omitempty"`
}

// Manifests is how the add-ons' objects compare with what the control planes have rendered.
type Manifests struct {
	// Stale names those whose objects differ, and Missing those that the control plane has not got yet.
	Stale, Missing []string
	// Unplaced are the objects that cannot be made yet, for want of their kind, their namespace or a webhook.
	Unplaced []string `json:",omitzero"`
	// Incomplete is set if some could not be compared.
	Incomplete bool
	// Unrecorded is what the inventory lacks, and Left what it has and the manifests no longer do. One
	// of those that is gone, or that others have taken over, Stays.
	Unrecorded, Left []Entry `json:",omitzero"`
}
