package decide

import (
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// Attempt is an action that this run has tried. One that failed may have taken effect all the same.
type Attempt struct {
	Action
	Began, Ended time.Time
	Err          error
}

// Past lists a run's attempts in their order. It lives in memory only.
type Past []Attempt

// last finds the latest attempt of a kind. The index is -1 if there is none.
func last[A Action](past Past) (action A, index int) {
	for i := range slices.Backward(past) {
		if found, ok := past[i].Action.(A); ok {
			return found, i
		}
	}
	return action, -1
}

// did reports whether an action of a kind has been tried.
func did[A Action](past Past) bool {
	_, i := last[A](past)
	return i >= 0
}

// count is how often an action of a kind has been tried.
func count[A Action](past Past) (times int) {
	for i := range past {
		if _, ok := past[i].Action.(A); ok {
			times++
		}
	}
	return times
}

// lastChange is when the latest action ended that puts every look out of date.
func (past Past) lastChange() time.Time {
	for i := range slices.Backward(past) {
		if past[i].Reach() == World {
			return past[i].Ended
		}
	}
	return time.Time{}
}

// failures are the failed attempts among those that were made together last.
func (past Past) failures() (failed []Attempt) {
	for i := len(past) - 1; i >= 0 && past[i].Began.Equal(past[len(past)-1].Began); i-- {
		if past[i].Err != nil {
			failed = slices.Insert(failed, 0, past[i])
		}
	}
	return failed
}

// applied reports whether a plan that does one of some things to an instance has been applied, or tried.
func (past Past) applied(address snapshot.Address, verbs ...snapshot.Verb) bool {
	for i := range past {
		if apply, ok := past[i].Action.(ApplyPlan); ok {
			if c := snapshot.FindChange(apply.Plan.Changes, address); c != nil && slices.Contains(verbs, c.Verb) {
				return true
			}
		}
	}
	return false
}

// awayOn gives the order that took a node down, unless it has returned since.
func (past Past) awayOn(node NodeName) (_ Order, away bool) {
	for i := range slices.Backward(past) {
		if past[i].Action == (Return{node}) {
			break
		}
		for _, order := range OrdersOf(past[i].Action) {
			if order.Name == node {
				return order, true
			}
		}
	}
	return Order{}, false
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
