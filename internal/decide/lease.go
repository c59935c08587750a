package decide

import (
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// TakeoverAfter is how long a Lease must stay as it is before another run takes it. Its holder
// renews it every 10 seconds.
const TakeoverAfter = 60 * time.Second

// leaseTries is how often a run tries to write a Lease that it has found free.
const leaseTries = 3

var (
	takeLease   = stage{"take the Lease", (*progress).takeLease}
	checkSerial = stage{"check the state", (*progress).checkSerial}
)

// holdsLease ends with a restore, since a restored etcd has the Lease of the past.
func (p *progress) holdsLease() bool {
	_, i := last[TakeLease](p.past)
	return i >= 0 && p.past[i].Err == nil && !did[RecoverEtcd](p.past[i:]) && !did[ReleaseLease](p.past[i:])
}

// MayHoldLease also holds after a try that failed, which may only have lost its answer.
func (past Past) MayHoldLease() bool { return did[TakeLease](past) && !did[ReleaseLease](past) }

// takeLease gets the Lease, if there is an API to keep one.
func (p *progress) takeLease() Decision {
	if !p.Exists() || p.holdsLease() || !p.approved.HasWork {
		return nil
	}
	if d := p.lookSince(snapshot.Query{Lease: true}, later(p.fresh, p.lastAttempt())); d != nil {
		return d
	}
	// Somebody had it a moment ago, and may be restarting the only API server.
	if !p.Lease.Known() && p.Lease.Value.Run != "" {
		return stop(Violation{Kind: LeaseHeld})
	}
	return p.takeLeaseIfOffered()
}

// takeLeaseIfOffered judges the Lease as it has just been seen.
func (p *progress) takeLeaseIfOffered() Decision {
	if !p.Lease.Known() || p.holdsLease() {
		return nil
	}
	var failed []Attempt
	for _, attempt := range p.inStage {
		if _, ok := attempt.Action.(TakeLease); ok {
			failed = append(failed, attempt)
		}
	}
	switch lease := &p.Lease.Value; {
	case !leaseIsFree(lease, p.Holder, p.Lease.At) && lease.SeenRenewed:
		return stop(Violation{Kind: LeaseHeld})
	case !leaseIsFree(lease, p.Holder, p.Lease.At):
		return Wait{Query: snapshot.Query{Lease: true}, For: AwaitsLease, Since: lease.UnchangedSince, Until: lease.UnchangedSince.Add(TakeoverAfter)}
	case len(failed) >= leaseTries:
		return Stop{Failed: failed[len(failed)-1:]}
	default:
		return Do{TakeLease{lease.Version}}
	}
}

// leaseIsFree holds if no run that is alive can have the Lease. One from the same checkout is dead,
// since this run holds the module's folder.
func leaseIsFree(lease *snapshot.WatchedLease, taker snapshot.Holder, seenAt time.Time) bool {
	return lease.Run == "" || lease.Checkout == taker.Checkout || seenAt.Sub(lease.UnchangedSince) >= TakeoverAfter
}

// leaseIsStillOurs stops a run that another has taken for dead, even if that one has ended since.
func (p *progress) leaseIsStillOurs() []Violation {
	_, taken := last[TakeLease](p.past)
	if p.holdsLease() && p.Lease.Known() && p.Lease.At.After(p.past[taken].Ended) && p.Lease.Value.Run != p.Holder.Run {
		return []Violation{{Kind: LeaseLost}}
	}
	return nil
}

// ifLeaseHolds lets a decision pass, unless it is an action of a run that has lost the Lease. Its
// machine may have slept through any long look or action.
func (p *progress) ifLeaseHolds(d Decision) Decision {
	actions, acts := d.(Do)
	if !acts || actions[0].Reach() != World || !p.holdsLease() || p.approved.Hurries {
		return d
	}
	// A look that is itself slow must not call for another.
	if isLatest := p.Lease.At.Equal(p.LookedAt) && p.Lease.At.After(p.past.lastChange()); !isLatest && p.Now.Sub(p.Lease.At) > renewalLasts {
		return Look{snapshot.Query{Lease: true}}
	}
	if violations := p.leaseIsStillOurs(); len(violations) > 0 {
		return stop(violations...)
	}
	return d
}

// checkSerial stops if somebody has changed the state, or drained or returned a host, while the question, or the Lease, was waited for.
func (p *progress) checkSerial() Decision {
	if d := p.lookAgain(snapshot.Query{State: true, Guests: true}); d != nil {
		return d
	}
	return stop(firstOf(p.stateIsUsable, p.stateIsAsPlanned)...)
}

func (p *progress) stateIsAsPlanned() []Violation {
	if p.State.Value.Serial != p.approved.Serial || p.Guests.Known() && p.drainedHost() != p.approved.Absence.Drained {
		return []Violation{{Kind: StateChanged}}
	}
	return nil
}
