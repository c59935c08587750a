package diag

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// Withhold keeps the lines of a range from being quoted. It is for text in which a secret can stand
// anywhere and in any form, so that no pattern would find it.
func (l *List) Withhold(r hcl.Range) { l.withheld = append(l.withheld, r) }

// Withholds reports whether a place begins on a line that is not quoted.
func (l *List) Withholds(at hcl.Range) bool {
	return slices.ContainsFunc(l.withheld, func(r hcl.Range) bool {
		return r.Filename == at.Filename && r.Start.Line <= at.Start.Line && at.Start.Line <= r.End.Line
	})
}
