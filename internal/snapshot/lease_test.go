package snapshot

import (
	"testing"
	"time"
)

func TestSeeLease(t *testing.T) {
	held := func(run, version string) *Lease { return &Lease{Holder: Holder{Run: run}, Version: version} }
	for name, c := range map[string]struct {
		// looks are a second apart, and nil is one without an answer.
		looks          []*Lease
		unchangedSince int
		renewed        bool
	}{
		"a first look":                      {[]*Lease{held("a", "1")}, 0, false},
		"it stays as it is":                 {[]*Lease{held("a", "1"), held("a", "1"), held("a", "1")}, 0, false},
		"it is renewed":                     {[]*Lease{held("a", "1"), held("a", "2")}, 1, true},
		"it is renewed, and then stays":     {[]*Lease{held("a", "1"), held("a", "2"), held("a", "2")}, 1, true},
		"another run takes it":              {[]*Lease{held("a", "1"), held("a", "2"), held("b", "3")}, 2, false},
		"it is given up":                    {[]*Lease{held("a", "1"), held("a", "2"), {}}, 2, false},
		"a silent API starts the time anew": {[]*Lease{held("a", "1"), nil, held("a", "1")}, 2, false},
	} {
		s := New(Spec{})
		for i, lease := range c.looks {
			if s.LookedAt = noon.Add(time.Duration(i) * time.Second); lease == nil {
				s.MissLease()
			} else {
				s.SeeLease(*lease)
			}
		}
		want := WatchedLease{Lease: *c.looks[len(c.looks)-1], UnchangedSince: noon.Add(time.Duration(c.unchangedSince) * time.Second), SeenRenewed: c.renewed}
		if s.Lease != Answer(s, want) {
			t.Errorf("%s: got %+v, want %+v", name, s.Lease, want)
		}
	}
}

func TestMissLeaseKeepsTheLastHolder(t *testing.T) {
	s := &Snapshot{LookedAt: noon}
	s.SeeLease(Lease{Holder: Holder{Run: "a"}})
	s.LookedAt = noon.Add(time.Second)
	if s.MissLease(); s.Lease.Known() || s.Lease.Value.Run != "a" || !s.Lease.At.Equal(s.LookedAt) {
		t.Errorf("got %+v", s.Lease)
	}
}
