package cluster

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// claim says who has an ID, address or MAC, and which line gave it.
type claim struct {
	owner string
	at    hcl.Range
	pool  *spec.Pool // set when the value follows from the pool's first_id or first_ip
	// subnet is set for an address whose pool could start anywhere in it.
	subnet spec.Subnet
}

// claims hands out values that no two owners may share.
type claims[T comparable] struct {
	held    map[T]claim
	clashes []clash[T]
}

type clash[T comparable] struct {
	value T
	claim
}

func newClaims[T comparable]() *claims[T] { return &claims[T]{held: map[T]claim{}} }

func (c *claims[T]) taken(value T) bool {
	_, ok := c.held[value]
	return ok
}

func (c *claims[T]) add(value T, by claim) {
	if c.taken(value) {
		c.clashes = append(c.clashes, clash[T]{value, by})
		return
	}
	c.held[value] = by
}

// report gives an error for each clash. It runs last, so that a remedy can know all that is taken.
// Clashes from one line share their remedy.
func (c *claims[T]) report(diags *diag.List, summary string, remedy func(claim) string) {
	remedies := map[hcl.Range]string{}
	for _, k := range c.clashes {
		if remedies[k.at] == "" {
			remedies[k.at] = remedy(k.claim)
		}
		holder := c.held[k.value]
		diags.Errorf(k.at, summary, "%s would get %v, which %s has (%s). %s", k.owner, k.value, holder.owner, diag.Line(holder.at, k.at), remedies[k.at])
	}
}

// freeRun finds by how many slots a pool must shift for all of them to be free. value gives what a
// slot stands for, and is not ok past the end.
func (c *claims[T]) freeRun(pool *spec.Pool, slots int, value func(slot int) (T, bool)) (shift int, ok bool) {
	for slot := 0; slot < shift+slots; slot++ {
		v, ok := value(slot)
		if !ok {
			return 0, false
		}
		if holder, taken := c.held[v]; taken && holder.pool != pool {
			shift = slot + 1
		}
	}
	return shift, true
}

// span is how many slots a pool reaches over.
func (x *expansion) span(pool *spec.Pool) int {
	slots := 0
	for _, m := range x.members {
		if m.PoolBlock == pool {
			slots = max(slots, m.Slot+1)
		}
	}
	return slots
}

func nextFree(slots int, one, many, start string) string {
	if slots == 1 {
		return fmt.Sprintf("The next free %s is %s.", one, start)
	}
	return fmt.Sprintf("The next free run of %d %s starts at %s.", slots, many, start)
}
