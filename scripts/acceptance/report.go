package main

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/diag"
)

// outcome is what came of a step.
type outcome struct {
	step       string
	took       time.Duration
	err        error
	transcript string
}

func firstFailure(outcomes []outcome) *outcome {
	for i := range outcomes {
		if outcomes[i].err != nil {
			return &outcomes[i]
		}
	}
	return nil
}

// report is Markdown. What programs have said is indented, so that it stays text.
func report(day time.Time, outcomes []outcome) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Acceptance of talosgen\n\nRun on %s, from %s/%s.\n\n| Step | Result | Took |\n|---|---|--:|\n", day.Format(time.DateOnly), runtime.GOOS, runtime.GOARCH)
	for _, o := range outcomes {
		result := "passed"
		if o.err != nil {
			result = "**failed**"
		}
		fmt.Fprintf(&text, "| %s | %s | %s |\n", o.step, result, o.took.Round(time.Second))
	}
	for _, o := range outcomes {
		if fmt.Fprintf(&text, "\n## %s\n\n", o.step); o.err != nil {
			o.transcript += fmt.Sprintln("Failed:", o.err)
		}
		for line := range strings.Lines(diag.Scrub(o.transcript)) {
			text.WriteString("    " + line)
		}
	}
	return text.String()
}
