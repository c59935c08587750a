package snapshot

import (
	"slices"
	"time"
)

// KubeNode is a Node object.
type KubeNode struct {
	Ready bool
	// Lost is set when its kubelet has stopped reporting, and so would end no pod.
	Lost     bool
	Cordoned bool
	// Held is set from talosgen's cordon to its uncordon, so it tells of a step that has not ended.
	Held            bool
	BootID, Kubelet string
	Pods            map[Component]StaticPod `json:",omitzero"`
	// SetTaints are the taints that talosgen last gave it. It is nil if it never has.
	SetTaints *[]Taint `json:",omitzero"`
}

// StaticPod is a component of a control plane.
type StaticPod struct {
	UID, Version string
	Ready        bool
}

// Taint is a Kubernetes taint.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

func (t Taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect
	}
	return t.Key + "=" + t.Value + ":" + t.Effect
}

// Manifests is how the add-ons' objects compare with what the control planes have rendered.
type Manifests struct {
	// Stale names those whose objects differ, and Missing those that the control plane has not got yet.
	Stale, Missing []string
	// Incomplete is set if some could not be compared.
	Incomplete bool
}

// SeeHeartbeat notes when a kubelet last renewed its lease. A zero time is no answer.
func (s *Snapshot) SeeHeartbeat(name NodeName, beat time.Time) {
	beats := s.Heartbeats[name].Value
	if !beat.IsZero() && !slices.ContainsFunc(beats, beat.Equal) {
		beats = append(beats, beat)
	}
	s.Heartbeats[name] = Answer(s, beats)
}
