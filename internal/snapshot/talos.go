package snapshot

import (
	"net/netip"

	"github.com/talosgen/talosgen/internal/talos"
)

// Mode is who answers at an address.
type Mode string

// The modes.
const (
	Silent      Mode = ""            // nobody does
	Maintenance Mode = "maintenance" // a Talos that takes a config from anyone
	Ours        Mode = "ours"        // a node with our certificate authority
	OtherCA     Mode = "other CA"    // a node of another cluster
	Foreign     Mode = "foreign"     // something else, or a node between two modes
)

// Talos is what a node says of itself. Only a node of ours tells more than its Mode.
type Talos struct {
	Address netip.Addr
	Mode    Mode
	// Incomplete is set when a node of ours failed at one of the questions.
	Incomplete bool          `json:",omitzero"`
	Version    talos.Version `json:",omitzero"`
	// Schematic is "" when the image does not tell.
	Schematic, BootID, Platform string `json:",omitzero"`
	// Leaving is set while it upgrades, reboots, resets or shuts down.
	Leaving        bool    `json:",omitzero"`
	KubeletHealthy bool    `json:",omitzero"`
	Etcd           Etcd    `json:",omitzero"`
	Config         *Config `json:",omitzero"` // the one in force
}

// Etcd is a control plane's own member of etcd.
type Etcd struct {
	State EtcdState
	// Healthy is the verdict of the service's last check, which is up to 20 seconds old.
	Healthy bool
	// Serving is set if the member answered this look, and has a leader. Only then are there Members.
	Serving bool
	Members []Member
}

// EtcdState is where a member is in its life.
type EtcdState string

// The states.
const (
	EtcdUnknown  EtcdState = ""
	EtcdEmpty    EtcdState = "empty"    // it has no data, and waits for a cluster to join
	EtcdStarting EtcdState = "starting" // it has data, and does not run yet
	EtcdRunning  EtcdState = "running"
	EtcdLeft     EtcdState = "left" // it has left its cluster, and joins again at its next boot
)

// Member is an entry in etcd's list of members.
type Member struct {
	ID       uint64
	Hostname string
	// Learner is set while it catches up, and has no vote.
	Learner bool
}

// Config has the few values of a machine config that rules read.
type Config struct {
	Cluster   string
	Role      talos.Role
	Installer string
	// Kubernetes is the kubelet's version, and Components those of a control plane's static pods.
	Kubernetes                  string
	Components                  map[Component]string
	Endpoint, EndpointHost, VIP string
	APIPort                     int
	// HasCNI is false when the network plugin is left to an add-on or to the user.
	HasCNI                 bool
	PodCIDRs, ServiceCIDRs []string
	DNSDomain              string
	Labels                 map[string]string
	// Taints are those that a worker takes when it first joins.
	Taints []Taint
	// Addresses are its static ones.
	Addresses []netip.Addr
}

// Component is a static pod of a control plane.
type Component string

// The components, as their pods are labelled.
const (
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
)

// ConfigChange compares the config that a node runs, or else was last sent, with the one that it
// should run: the plan's, or else the state's.
type ConfigChange struct {
	// Before and After are nil if either is not known.
	Before, After *Config `json:",omitzero"`
	// Fields are the paths in which they differ.
	Fields []string `json:",omitzero"`
	// Staged are the paths in which a config that is stored for the next boot differs from the one in force.
	Staged []string `json:",omitzero"`
	// Sent is set if the state has After as the config that was last sent.
	Sent bool `json:",omitzero"`
	// Reencrypts names a system volume that would no longer open.
	Reencrypts string `json:",omitzero"`
	// Reformats names the data disks that Talos would lay out anew.
	Reformats []string `json:",omitzero"`
	DryRun    DryRun   `json:",omitzero"`
}

// DryRun is a node's answer to a config. It holds for that config on the Talos that it runs now.
type DryRun string

// The answers.
const (
	NoDryRun     DryRun = ""
	TakesLive    DryRun = "live"
	TakesReboot  DryRun = "reboot"
	RefusesToRun DryRun = "refused"
)
