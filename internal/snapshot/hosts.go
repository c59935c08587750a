package snapshot

import (
	"slices"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/spec"
)

// Datacenter is the cluster of Proxmox hosts.
type Datacenter struct {
	Hosts []Host
	// Quorate is false only if Proxmox says so. HasQDevice is set if a vote from outside counts too.
	Quorate, HasQDevice bool
	// LacksHARules is set for Proxmox 8. HasHARule says that the spec's rule exists. Both are asked only for a spec that has one.
	LacksHARules, HasHARule bool `json:",omitzero"`
}

// Host is a member of it.
type Host struct {
	Name   spec.HostName `json:",omitzero"`
	Online bool
	// IsEndpoint is set for the one at the endpoint that the user has given.
	IsEndpoint bool `json:",omitzero"`
	// InMaintenance is set while HA keeps its VMs off it.
	InMaintenance bool `json:",omitzero"`
}

// Host finds one in any letter case, or gives the zero value.
func (d *Datacenter) Host(name spec.HostName) Host {
	if i := slices.IndexFunc(d.Hosts, func(h Host) bool { return strings.EqualFold(string(h.Name), string(name)) }); i >= 0 {
		return d.Hosts[i]
	}
	return Host{}
}

// HostStatus is what a host says of itself, as far as the credentials may see it.
type HostStatus struct {
	// BootedAt is reckoned from its uptime, since Proxmox has no boot ID.
	BootedAt time.Time
	CPU      CPU
	FreeMiB  int
	// Bridges has the MTU of each, or 0.
	Bridges    map[spec.ProxmoxID]int
	Datastores map[spec.ProxmoxID]Datastore
	// Ceph is that of the hosts, not one inside Kubernetes.
	Ceph      CephHealth `json:",omitzero"`
	MayReboot bool
}

// CPU is a host's processors.
type CPU struct {
	Model   string
	Threads int
	Flags   []string
}

// Datastore is a storage as one host sees it.
type Datastore struct {
	Active  bool
	FreeGiB int
}

// Mobility is what Proxmox knows of where a VM could go. It checks no bridge, CPU or free room.
type Mobility struct {
	// Allowed are the other hosts that have its datastores and mappings, and that neither an HA rule nor its replication forbids.
	Allowed []spec.HostName
	// Devices are those that tie it to its host.
	Devices      []string
	LocalDisks   []LocalDisk
	HasSnapshots bool
}

// LocalDisk is a volume that a migration has to copy.
type LocalDisk struct {
	Datastore spec.ProxmoxID `json:",omitzero"`
	GiB       int
	// Tied is set for an ISO or another VM's volume, which Proxmox does not copy.
	Tied bool
}

// Mark is a tag by which one run tells the next what it has done about a host. It is on a VM and not in
// Kubernetes, since Proxmox lists tags while that host or the Kubernetes API is down.
type Mark string

// No cluster's own tag has a dot in this place.
const (
	markPrefix    = "talosgen."
	drainedPrefix = markPrefix + "drained."
	rolledPrefix  = markPrefix + "rolled."
)

// DrainedMark is on each node's VM that belongs on a drained host.
func DrainedMark(host spec.HostName) Mark { return Mark(drainedPrefix + strings.ToLower(string(host))) }

// RolledMark says that a roll which has not ended is done with a host.
func RolledMark(host spec.HostName) Mark { return Mark(rolledPrefix + strings.ToLower(string(host))) }

// MarksIn picks them from a VM's tags.
func MarksIn(tags []string) (marks []Mark) {
	for _, tag := range tags {
		if strings.HasPrefix(tag, drainedPrefix) || strings.HasPrefix(tag, rolledPrefix) {
			marks = append(marks, Mark(tag))
		}
	}
	return marks
}

// IsOfRoll tells a RolledMark from a DrainedMark.
func (m Mark) IsOfRoll() bool { return strings.HasPrefix(string(m), rolledPrefix) }

// HAState is what Proxmox HA is doing with a guest. It is "" for one that HA does not know.
type HAState string

// The states that rules read.
const (
	HAStarted HAState = "started"
	HAStopped HAState = "stopped"
	HAMigrate HAState = "migrate"
	HAIgnored HAState = "ignored"
)

// IsManaged holds if HA would undo a stop or a start that did not go through it.
func (s HAState) IsManaged() bool { return s != "" && s != HAIgnored }
