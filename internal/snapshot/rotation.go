package snapshot

// Authority is a certificate authority that can be replaced, by its name on the command line.
type Authority string

// The authorities.
const (
	TalosCA      Authority = "talos-ca"
	KubernetesCA Authority = "kubernetes-ca"
)

// Fields are the parts of a machine config that a rotation changes.
func (a Authority) Fields() []string {
	if a == TalosCA {
		return []string{"machine.ca", "machine.acceptedCAs"}
	}
	return []string{"cluster.ca", "cluster.acceptedCAs"}
}

// Rotation is the replacement of an authority that the state has under way. The zero value is none.
type Rotation struct {
	Authority Authority `json:",omitzero"`
	Phase     Phase     `json:",omitzero"`
}

// Phase says which configs the state calls for. Within one phase the nodes may get theirs in any order,
// as they do from plain tofu. So where one role has to go before the other, that takes two.
type Phase int

// The phases. States hold these numbers.
const (
	// NoRotation is before the first phase, and after the last.
	NoRotation Phase = iota
	// ControlPlanesTrust has them accept the new authority. A worker learns from them what to accept.
	ControlPlanesTrust
	AllTrust
	// Switched has the new authority issue certificates, and all nodes accept the old one too.
	Switched
	// OneRoleDrops has the nodes of one role no longer accept the old one.
	OneRoleDrops
	AllDrop
)

// HasSwitched holds once the state has the new authority's key, and has lost the old one's.
func (r Rotation) HasSwitched() bool { return r.Phase >= Switched }

// AcceptsBoth reports which roles accept a second authority beside the one that issues.
//
// A worker's Talos API accepts what a control plane told it at its last change of config, so the control
// planes drop first. A kubelet keeps its old certificate until its own node drops, so there the workers do.
func (r Rotation) AcceptsBoth() (controlPlanes, workers bool) {
	switch r.Phase {
	case ControlPlanesTrust:
		return true, false
	case AllTrust, Switched:
		return true, true
	case OneRoleDrops:
		return r.Authority == KubernetesCA, r.Authority == TalosCA
	}
	return false, false
}
