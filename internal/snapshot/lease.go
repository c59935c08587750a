package snapshot

import "time"

// Holder is a run of talosgen.
type Holder struct {
	// Run is random. Checkout is the same for all runs in one module's folder on one machine.
	Run, Checkout string
	// These are for people.
	User, Machine, Folder, Command string
}

// Lease says who is changing the cluster. The zero value is a Lease that does not exist.
type Lease struct {
	Holder
	Since, Renewed time.Time
	// Version changes with each write. A write succeeds only with the version that is stored.
	Version string
}

// WatchedLease is a Lease, and what this run has seen happen to it. The clocks of two machines
// need not agree, so the Lease's own times decide nothing.
type WatchedLease struct {
	Lease
	// UnchangedSince is the first of the unbroken series of looks that saw this version.
	UnchangedSince time.Time
	// SeenRenewed is set once its holder has been seen to write it.
	SeenRenewed bool
}

// SeeLease notes the Lease as it is now.
func (s *Snapshot) SeeLease(lease Lease) {
	watched := WatchedLease{Lease: lease, UnchangedSince: s.LookedAt}
	if before := s.Lease; before.Known() && before.Value.Run == lease.Run {
		watched.SeenRenewed = before.Value.SeenRenewed || before.Value.Version != lease.Version
		if before.Value.Version == lease.Version {
			watched.UnchangedSince = before.Value.UnchangedSince
		}
	}
	s.Lease = Answer(s, watched)
}

// MissLease notes that the API did not answer. Who had the Lease last stays known.
func (s *Snapshot) MissLease() { s.Lease.At, s.Lease.Error = s.LookedAt, Failed }
