package report

import (
	"context"
	"log/slog"
	"reflect"

	"github.com/talosgen/talosgen/internal/decide"
)

// logDecision is for --debug. A decision is made from a snapshot, and so has no secret either.
func logDecision(decision decide.Decision) {
	if !slog.Default().Enabled(context.Background(), slog.LevelDebug) {
		return
	}
	switch d := decision.(type) {
	case decide.Look:
		slog.Debug("look", "query", d.Query)
	case decide.Wait:
		slog.Debug("wait", "for", d.For, "until", d.Until, "problems", d.Problems, "query", d.Query)
	case decide.Do:
		for _, action := range d {
			slog.Debug("do", "action", nameOf(action), "with", action)
		}
	case decide.Stop:
		var failed []string
		for _, attempt := range d.Failed {
			failed = append(failed, nameOf(attempt.Action))
		}
		slog.Debug("stop", "violations", d.Violations, "failed", failed)
	case decide.Done:
		slog.Debug("done")
	}
}

func nameOf(action decide.Action) string { return reflect.TypeOf(action).Name() }
