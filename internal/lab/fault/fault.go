// Package fault makes chosen calls to the lab's servers fail or hang.
package fault

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"sync"
	"time"
)

// Fault says which calls go wrong, and how.
type Fault struct {
	// Call is a regular expression over "POST /nodes/pve-1/qemu", "factory POST /schematics" or
	// "talos Bootstrap". It is not anchored.
	Call string
	// Skip is the number of matching calls to let pass first.
	Skip int
	// After carries the call out, then fails or stalls its answer.
	After bool
	// Stall hangs the call until it is released. Otherwise it fails with HTTP 500 or gRPC Internal.
	Stall bool
	// Message is the text of the failure.
	Message string
}

// Injection is a fault in force.
type Injection struct {
	fault             Fault
	call              *regexp.Regexp
	reached, released chan struct{}
	reach, release    sync.Once
}

// Reached is closed when the first call meets the fault.
func (i *Injection) Reached() <-chan struct{} { return i.reached }

// Release ends the fault and lets stalled calls go on. One whose client has gone, and that was not
// carried out, is dropped.
func (i *Injection) Release() { i.release.Do(func() { close(i.released) }) }

// Set holds the faults of one lab. The zero value has none.
type Set struct {
	mu         sync.Mutex
	injections []*Injection
}

// Inject affects every matching call until it is released. It panics on a malformed expression.
func (s *Set) Inject(f Fault) *Injection {
	i := &Injection{fault: f, call: regexp.MustCompile(f.Call), reached: make(chan struct{}), released: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.injections = append(s.injections, i)
	return i
}

// hangUpDelay lets a server notice a client that was killed just before the release.
const hangUpDelay = 100 * time.Millisecond

// Run carries out a call as far as the faults allow. An error takes the place of its answer.
func (s *Set) Run(ctx context.Context, call string, do func()) error {
	i := s.match(call)
	if i == nil {
		do()
		return nil
	}
	if i.fault.After {
		do()
	}
	i.reach.Do(func() { close(i.reached) })
	if !i.fault.Stall {
		return errors.New(cmp.Or(i.fault.Message, "injected fault"))
	}
	select {
	case <-ctx.Done():
	case <-i.released:
		time.Sleep(hangUpDelay)
	}
	if ctx.Err() == nil && !i.fault.After {
		do()
	}
	return ctx.Err()
}

func (s *Set) match(call string) *Injection {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.injections {
		select {
		case <-i.released:
			continue
		default:
		}
		if !i.call.MatchString(call) {
			continue
		}
		if i.fault.Skip <= 0 {
			return i
		}
		i.fault.Skip--
	}
	return nil
}
