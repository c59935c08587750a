package change

import (
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// Document is a change as JSON output gives it. No list in it is null.
type Document struct {
	Cluster     string        `json:"cluster"`
	Effect      spec.Effect   `json:"effect"`
	Changes     []Row         `json:"changes"`
	Unchanged   int           `json:"unchanged"`
	Other       []Cause       `json:"other"`
	ConfigDiffs []ConfigDiff  `json:"config_diffs"`
	Diagnostics []diag.Record `json:"diagnostics"`
}

// Document lays the change out for a tool, with its errors and warnings.
func (r *Report) Document(cluster string, problems []diag.Record) Document {
	return Document{cluster, r.Worst(), r.Rows(), r.Unchanged, append([]Cause{}, r.Other...), r.ConfigDiffs(), problems}
}
