package talos

import "strings"

// Role is a node's machine type.
type Role string

// The roles, spelled as in a machine config.
const (
	ControlPlane Role = "controlplane"
	Worker       Role = "worker"
)

// Noun is the role in a sentence.
func (r Role) Noun() string {
	if r == ControlPlane {
		return "control plane"
	}
	return "worker"
}

// Hardware is the size of a machine.
type Hardware struct{ CPUs, MemoryGiB, DiskGiB int }

// Minimum is the least hardware that Talos supports for the role.
func (r Role) Minimum() Hardware {
	if r == ControlPlane {
		return Hardware{CPUs: 2, MemoryGiB: 2, DiskGiB: 10}
	}
	return Hardware{CPUs: 1, MemoryGiB: 1, DiskGiB: 10}
}

// WorkerMayLabel reports whether Kubernetes' NodeRestriction lets a kubelet put the label on its
// own node. One refused label makes a worker's whole update fail, visibly only in its log.
func WorkerMayLabel(key string) bool {
	prefix, _, ok := strings.Cut(key, "/")
	within := func(domain string) bool { return prefix == domain || strings.HasSuffix(prefix, "."+domain) }
	if !ok || (!within("kubernetes.io") && !within("k8s.io")) {
		return true
	}
	switch key {
	case "kubernetes.io/hostname", "kubernetes.io/arch", "kubernetes.io/os",
		"topology.kubernetes.io/region", "topology.kubernetes.io/zone",
		"beta.kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/instance-type",
		"failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone":
		return true
	}
	return within("node.kubernetes.io") || within("kubelet.kubernetes.io")
}
