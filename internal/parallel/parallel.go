// Package parallel asks or tells many nodes at once.
package parallel

import "golang.org/x/sync/errgroup"

// atOnce is the most calls that run at the same time.
const atOnce = 32

// Map calls f for each item, lets every call finish, and gives the results in the items' order.
func Map[T, R any](items []T, f func(T) R) []R {
	var group errgroup.Group
	group.SetLimit(atOnce)
	results := make([]R, len(items))
	for i, item := range items {
		group.Go(func() error { results[i] = f(item); return nil })
	}
	_ = group.Wait() // none fails
	return results
}
