package snapshot

import (
	"time"

	"github.com/talosgen/talosgen/internal/spec"
)

// Storage is how the systems are that keep copies of data on several nodes.
type Storage struct {
	// Installed are those whose kinds the cluster has.
	Installed []spec.StorageSystem
	Longhorn  Longhorn      `json:",omitzero"`
	Ceph      []CephCluster `json:",omitzero"`
	Databases []Database    `json:",omitzero"`
}

// Longhorn is its volumes, and what it does about a last replica on a node that is drained.
type Longhorn struct {
	Volumes     []LonghornVolume
	DrainPolicy string
}

// LonghornVolume is one volume.
type LonghornVolume struct {
	// Claim is its PersistentVolumeClaim with the namespace, or "".
	Name, Claim string
	Attached    bool
	Robustness  string
	// Replicas are the nodes that have a healthy one.
	Replicas []NodeName
}

// CephHealth is Ceph's verdict, such as HEALTH_WARN, and the names of the checks that fail.
type CephHealth struct {
	Status string
	Checks []string
}

// CephSilent is the status of one that is set up and does not answer.
const CephSilent = "nothing"

// CephCluster is one of Rook's.
type CephCluster struct {
	Name      string
	Health    CephHealth
	CheckedAt time.Time
	// SpentBudgets are Rook's disruption budgets that let no daemon go now.
	SpentBudgets []string
}

// Database is a cluster of CloudNativePG.
type Database struct {
	Name, Phase            string
	Instances, Ready       int
	Primary, TargetPrimary string
	IsHibernating          bool
}
