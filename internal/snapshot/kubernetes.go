package snapshot

import (
	"slices"
	"time"
)

// KubeNode is a Node object.
type KubeNode struct {
	Ready bool
	// ReadySince is when it last became so, by the cluster's clock.
	ReadySince time.Time `json:",omitzero"`
	// Lost is set when its kubelet has stopped reporting, and so would end no pod.
	Lost     bool
	Cordoned bool
	// Held is set from talosgen's cordon to its uncordon, so it tells of a step that has not ended.
	Held            bool
	BootID, Kubelet string
	Pods            map[Component]StaticPod `json:",omitzero"`
	// Uninitialized is set until a cloud controller has dealt with it.
	Uninitialized bool `json:",omitzero"`
	Due           Due  `json:",omitzero"`
	// SetTaints are the taints that talosgen last gave it. It is nil if it never has.
	SetTaints *[]Taint `json:",omitzero"`
}

// Due is talosgen's note on a Node that it has to restart, where nothing else would show that.
type Due struct {
	// Boot is the one that must end. The note means nothing on any other.
	Boot string
	// Upgrade is set if an image may have been installed for the next boot.
	Upgrade bool `json:",omitzero"`
}

// Removals is what the cluster still uses of the APIs that the spec's Kubernetes lacks.
type Removals struct {
	// Stored names the resources that have objects, and Requested those that a client has asked for.
	Stored, Requested []string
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

// SeeHeartbeat notes when a kubelet last renewed its lease, and forgets the beats of an earlier wait. A zero beat is no answer.
func (s *Snapshot) SeeHeartbeat(name NodeName, beat, since time.Time) {
	var beats []time.Time
	if seen := s.Heartbeats[name]; !seen.At.Before(since) {
		beats = seen.Value
	}
	if !beat.IsZero() && !slices.ContainsFunc(beats, beat.Equal) {
		beats = append(beats, beat)
	}
	s.Heartbeats[name] = Answer(s, beats)
}
