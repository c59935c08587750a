package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// each is together for what cannot fail.
func each[N any](nodes []N, f func(N)) {
	_ = together(nodes, func(n N) error { f(n); return nil })
}

// together lets every node finish, and gives all their errors.
func together[N any](nodes []N, f func(N) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	errs := make([]error, len(nodes))
	for i, n := range nodes {
		group.Go(func() error { errs[i] = f(n); return nil })
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

// watch waits until none of the nodes has a problem, and otherwise lists what is left. It begins by
// asking those in unsure, and then asks only those with a problem.
func (r *run) watch(ctx context.Context, nodes, unsure []*node, limit time.Duration, problem func(*node) string) (left string) {
	if len(nodes) == 0 {
		return ""
	}
	said, only := map[*node]string{}, ""
	if len(nodes) == 1 {
		only = nodes[0].name
	}
	if poll(ctx, limit, func() bool {
		r.look(ctx, unsure, only)
		unsure = nil
		for _, n := range nodes {
			now := problem(n)
			if now != "" {
				unsure = append(unsure, n)
			}
			if now != "" && now != said[n] {
				r.ui.Step(n.name, "waiting: it "+now)
			}
			said[n] = now
		}
		return len(unsure) == 0
	}) {
		return ""
	}
	for _, n := range unsure {
		left += fmt.Sprintf("\n  %s %s", n.name, said[n])
	}
	if r.kubeErr != nil {
		left += "\n  the Kubernetes API: " + r.kubeErr.Error()
	}
	return "\n" + left + "\n\n"
}

// comeBack waits until the nodes of a step are healthy.
func (r *run) comeBack(ctx context.Context, nodes []*node, problem func(*node) string) error {
	if left := r.watch(ctx, nodes, nodes, r.nodeTimeout(), problem); left != "" {
		return r.notBack(nodes, left)
	}
	return nil
}

func (r *run) notBack(nodes []*node, why string) error {
	undo := "or undo the edit; "
	if slices.Contains(nodes[0].fields, kubeletField) { // Kubernetes does not go back
		undo = ""
	}
	return fmt.Errorf("stopped before the next node, since after %s (node_timeout):%s%s Once it is back, run apply again; %sor build it anew with --replace %s --allow-destroy %[5]s",
		r.cluster.Rollout.NodeTimeout.Val, why, lookAtIt, undo, strings.Join(names(nodes), ","))
}
