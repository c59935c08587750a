package rollout

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	atOnce = 32 // nodes that are asked at the same time
	// settling is the time for a passing condition to end.
	settling = 2 * time.Minute
)

// poll reports whether done holds within a time. It asks often at first.
func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Millisecond; !done(); pause = min(pause*3/2, 2*time.Second) {
		if time.Now().After(deadline) {
			return false
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}

// allow gives a passing condition some time to end. What is left is for the guard to judge.
func (r *run) allow(ctx context.Context, what string, done func() bool) {
	const unnoticed = 2 * time.Second
	if !poll(ctx, unnoticed, done) && ctx.Err() == nil {
		r.ui.Notef("Waiting for %s.", what)
		poll(ctx, min(settling, r.nodeTimeout()), done)
	}
}

func (r *run) nodeTimeout() time.Duration { return r.cluster.Rollout.NodeTimeout.Val.Duration }

func each(nodes []*node, f func(*node)) {
	_ = together(nodes, func(n *node) error { f(n); return nil })
}

// together lets every node finish, and gives all their errors.
func together(nodes []*node, f func(*node) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	errs := make([]error, len(nodes))
	for i, n := range nodes {
		group.Go(func() error { errs[i] = f(n); return nil })
	}
	_ = group.Wait()
	return errors.Join(errs...)
}
