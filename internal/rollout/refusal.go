package rollout

import (
	"fmt"
	"slices"
	"strings"
)

// Refusal is why a plan must not be applied. --auto-approve overrides none of it.
type Refusal struct {
	// Hazards make the plan wrong.
	Hazards []string
	// Withheld are sound changes that talosgen does not make, or not without being told.
	Withheld []string
}

func (r *Refusal) Error() string {
	return "refused, and no node was changed:\n\n  - " + strings.Join(slices.Concat(r.Hazards, r.Withheld), "\n  - ")
}

func (r *Refusal) hazard(format string, args ...any) {
	r.Hazards = append(r.Hazards, fmt.Sprintf(format, args...))
}

func (r *Refusal) withhold(format string, args ...any) {
	r.Withheld = append(r.Withheld, fmt.Sprintf(format, args...))
}

func (r *Refusal) orNil() error {
	if len(r.Hazards)+len(r.Withheld) == 0 {
		return nil
	}
	return r
}
