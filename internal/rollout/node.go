package rollout

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// node is all that is known of one node: from the spec, the state, Proxmox, Talos and Kubernetes.
type node struct {
	name, pool string
	role       talos.Role    // the one that it has now
	want       *cluster.Node // nil for a node that is leaving
	// address is where it is now, or else where it will be. It is zero for a lease that is not known.
	address netip.Addr
	// configured is set when the state or the node says that it has had a config.
	configured bool

	guest   *proxmox.Guest // nil when it has no VM
	stray   bool           // the VM bears its marks, and is not in the state
	hostErr error          // why running and config are not known
	running bool
	config  proxmox.Config
	status  talosapi.Status
	object  *kube.Node // nil when Kubernetes does not list it

	job
}

// fate is what becomes of a node's VM. A rollout takes them in this order.
type fate int

const (
	kept fate = iota
	added
	replaced
	removed
)

// job is what is left to do to a node. The zero value is nothing.
type job struct {
	fate fate
	// vm and configure say which of its resources tofu has to apply.
	vm, configure bool
	// resend is set when the node lacks a config that the state takes for sent.
	resend bool
	// Each of these restarts the node. One restart can do for two.
	upgrade, powerCycle, reboot bool
	// detaches is set for a change that would pull out the volumes which others have attached.
	detaches bool
	// disturbs is set for a change without a restart that could still break the node.
	disturbs bool
	// register is set for a kubelet without a Node, which it makes only when it starts.
	register bool

	// wanted is the config that it should run, and installer the image in that.
	wanted, installer string
	// fields are the paths in which its config changes, and objection why the node refuses that.
	fields    []string
	objection error

	oldTaints, newTaints []kube.Taint
}

func (j job) restarts() bool { return j.upgrade || j.powerCycle || j.reboot }

// isLive reports whether the node keeps its pods through its job.
func (n *node) isLive() bool { return n.fate == kept && !n.restarts() && !n.detaches }

// isQuiet reports whether the job can be done to many workers at once.
func (n *node) isQuiet() bool { return n.isLive() && !n.disturbs }

func (n *node) hasJob() bool {
	return n.fate != kept || n.vm || n.configure || n.register || n.restarts()
}

func (n *node) isHeld() bool { return n.object != nil && n.object.Held }

func (n *node) losesVM() bool { return n.fate >= replaced }

func (n *node) isControlPlane() bool { return n.role == talos.ControlPlane }

func (n *node) isOurs() bool { return n.status.Mode == talosapi.Ours }

func (n *node) answers() bool { return n.isOurs() || n.status.Mode == talosapi.Maintenance }

// isBlank reports whether a VM has never had a config, and so holds nothing.
func (n *node) isBlank() bool {
	return !n.configured && n.object == nil && (!n.running || n.status.Mode == talosapi.Maintenance)
}

// is reports whether a member of etcd is this node.
func (n *node) is(m talosapi.Member) bool { return n.isCalled(m.Hostname) }

// isCalled reports whether a hostname is this node's. Talos knows a dotted name by its first part.
func (n *node) isCalled(hostname string) bool {
	short, _, _ := strings.Cut(n.name, ".")
	return hostname == n.name || hostname == short
}

// activeConfig is the text of the config that the node runs, or "" when it does not tell.
func (n *node) activeConfig() string {
	if n.status.Config == nil {
		return ""
	}
	text, _ := n.status.Config.Bytes() // it came as text
	return string(text)
}

// isGiven reports whether the VM's cloud-init drive has an address.
func (n *node) isGiven(address netip.Addr) bool {
	for key, value := range n.config.Values {
		if strings.HasPrefix(key, "ipconfig") && strings.Contains(value, "="+address.String()+"/") {
			return true
		}
	}
	return false
}

var diskSlot = regexp.MustCompile(`^(scsi|virtio|sata)\d+$`)

// volumes lists the slots of the disks that the CSI driver or a person has attached. The provider
// hides them, and detaches them with any change to its own.
func (r *run) volumes(n *node) (slots []string) {
	vm := r.planned(vmResource.Instance(n.name))
	if vm == nil {
		return nil
	}
	own := flatten(vm.Change.Before)
	for slot, value := range n.config.Values {
		if diskSlot.MatchString(slot) && value != "" && own["disk."+slot+".size"] == "" && !strings.Contains(value, "media=cdrom") {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}

func (r *run) node(name string) *node {
	if i := slices.IndexFunc(r.nodes, func(n *node) bool { return n.name == name }); i >= 0 {
		return r.nodes[i]
	}
	return nil
}

func (r *run) talos(n *node) talosapi.Node {
	return talosapi.Node{Address: n.address, Credentials: r.keys.talos}
}

func filter(nodes []*node, keep func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !keep(n) })
}

func names(nodes []*node) []string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.name
	}
	return all
}
