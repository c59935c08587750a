package rollout

import (
	"context"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// Observer fills the parts of a snapshot that a query names, with an answer or with the lack of one.
type Observer interface {
	Look(ctx context.Context, s *snapshot.Snapshot, q snapshot.Query)
}

// Executor does some actions of one kind, and gives the error of each.
type Executor interface {
	Do(ctx context.Context, actions decide.Do) []error
}

// Clock is the loop's only source of time.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration)
}

// Witness is told of each decision before the loop follows it.
type Witness interface {
	Decided(s *snapshot.Snapshot, d decide.Decision)
}

// Loop asks for a decision and follows it, one at a time, until a command is done or stops.
type Loop struct {
	Observer Observer
	Executor Executor
	Clock    Clock
	Witness  Witness
	Snapshot *snapshot.Snapshot
	Options  decide.Options
}

// StopError is a run that has stopped on its way.
type StopError struct {
	decide.Stop
	// NotUndone are the failed attempts to leave the nodes of its last step in service.
	NotUndone []decide.Attempt
	// AfterRestore is set if it has restored etcd, and stopped only in the workers' reboots.
	AfterRestore bool
}

func (*StopError) Error() string { return "the run has stopped" }

const (
	shortestPause = 200 * time.Millisecond
	longestPause  = 2 * time.Second
	// tidyingUp limits what is still done after Ctrl-C.
	tidyingUp = 10 * time.Second
)

// Review surveys the cluster, and says what a command would do to it.
func (l *Loop) Review(ctx context.Context, c decide.Command) (*decide.Proposal, error) {
	_, stop := l.follow(ctx, nil, func(past decide.Past) decide.Decision { return c.Survey(l.Snapshot, past, l.Options) })
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case stop != nil:
		return nil, &StopError{Stop: *stop}
	}
	return c.Review(l.Snapshot, l.Options), nil
}

// CarryOut does what has been approved. If it cannot finish, it puts the nodes of its last step back
// in service where that is possible.
func (l *Loop) CarryOut(ctx context.Context, c decide.Command, approved *decide.Proposal) error {
	past, stop := l.follow(ctx, nil, func(past decide.Past) decide.Decision { return c.Next(approved, l.Snapshot, past, l.Options) })
	undo := func(past decide.Past) decide.Decision {
		return decide.Undo(approved, l.Snapshot, past, l.Options, stop)
	}
	err := ctx.Err()
	if stop != nil {
		undone, _ := l.follow(ctx, past, undo)
		err = &StopError{*stop, failuresOf(undone[len(past):]), past.HasRestoredEtcd()}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingUp)
	defer cancel()
	if stop == nil && err != nil {
		l.follow(last, past, undo)
	}
	if past.MayHoldLease() {
		// A Lease that stays behind only makes another machine's next run wait a minute.
		l.Executor.Do(last, decide.Do{decide.ReleaseLease{}})
	}
	return err
}

func failuresOf(past decide.Past) (failed []decide.Attempt) {
	for _, attempt := range past {
		if attempt.Err != nil {
			failed = append(failed, attempt)
		}
	}
	return failed
}

// follow goes on until a decision ends it, or the context does.
func (l *Loop) follow(ctx context.Context, past decide.Past, next func(decide.Past) decide.Decision) (decide.Past, *decide.Stop) {
	for ctx.Err() == nil {
		l.tick()
		decision := next(past)
		l.Witness.Decided(l.Snapshot, decision)
		switch d := decision.(type) {
		case decide.Look:
			l.look(ctx, d.Query)
		case decide.Wait:
			// It asks often at first.
			l.Clock.Sleep(ctx, min(max(l.Snapshot.Now.Sub(d.Since)/2, shortestPause), longestPause))
			l.look(ctx, d.Query)
		case decide.Do:
			past = l.do(ctx, past, d)
		case decide.Stop:
			return past, &d
		case decide.Done:
			return past, nil
		}
	}
	return past, nil
}

// tick reads the clock. No two readings are equal, since the rules tell by them what came first.
func (l *Loop) tick() time.Time {
	now := l.Clock.Now()
	if !now.After(l.Snapshot.Now) {
		now = l.Snapshot.Now.Add(time.Nanosecond)
	}
	l.Snapshot.Now = now
	return now
}

func (l *Loop) look(ctx context.Context, q snapshot.Query) {
	l.Snapshot.LookedAt = l.tick()
	l.Observer.Look(ctx, l.Snapshot, q)
}

func (l *Loop) do(ctx context.Context, past decide.Past, actions decide.Do) decide.Past {
	began, errs := l.tick(), make([]error, len(actions))
	if actions[0].Reach() != decide.Memory {
		errs = l.Executor.Do(ctx, actions)
	}
	ended := l.tick()
	for i, action := range actions {
		past = append(past, decide.Attempt{Action: action, Began: began, Ended: ended, Err: errs[i]})
	}
	return past
}

type wallClock struct{}

func (wallClock) Now() time.Time { return time.Now() }

func (wallClock) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
