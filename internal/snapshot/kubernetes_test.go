package snapshot

import (
	"slices"
	"testing"
	"time"
)

func TestSeeHeartbeatKeepsDistinctBeats(t *testing.T) {
	s, next := New(Spec{}), noon.Add(10*time.Second)
	for _, beat := range []time.Time{noon, noon.In(time.FixedZone("east", 3600)), {}, next, next} {
		s.SeeHeartbeat("w1", beat, time.Time{})
	}
	if got := s.Heartbeats["w1"].Value; !slices.Equal(got, []time.Time{noon, next}) {
		t.Errorf("got %v", got)
	}
	if s.SeeHeartbeat("w1", next, noon); len(s.Heartbeats["w1"].Value) != 1 {
		t.Errorf("a later wait has %v", s.Heartbeats["w1"].Value)
	}
}

func TestATaintReadsAsKubectlWritesIt(t *testing.T) {
	for want, taint := range map[string]Taint{"gpu:NoSchedule": {"gpu", "", "NoSchedule"}, "gpu=yes:NoExecute": {"gpu", "yes", "NoExecute"}} {
		if got := taint.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
