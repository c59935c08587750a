package snapshot

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestLatestLook(t *testing.T) {
	s, want := fullSnapshot(t), fullSnapshot(t)
	want.Spec = Spec{}
	if diff := cmp.Diff(want, s.LatestLook(), addresses); diff != "" {
		t.Errorf("after a look at everything: %s", diff)
	}

	s.LookedAt = noon.Add(time.Second)
	s.VMs[8] = NoAnswer[VM](s, Failed)
	want = &Snapshot{Now: noon, LookedAt: s.LookedAt, VMs: map[int]Seen[VM]{8: s.VMs[8]}}
	if diff := cmp.Diff(want, s.LatestLook(), addresses); diff != "" {
		t.Errorf("after a look at one VM: %s", diff)
	}
	if len(s.VMs) != 2 {
		t.Errorf("the snapshot itself has lost a VM: %v", s.VMs)
	}
}
