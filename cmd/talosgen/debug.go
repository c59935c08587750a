package main

import (
	"log/slog"

	"github.com/talosgen/talosgen/internal/diag"
)

// logTo turns on --debug: a line for each call, decision and wait, which is "debug" and then JSON.
func logTo(c *console) {
	withoutLevel := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.LevelKey {
			return slog.Attr{}
		} else if a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(diag.Scrub(a.Value.String()))
		}
		return a
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(debugLines{c}, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: withoutLevel})))
}

type debugLines struct{ *console }

// Write gets one whole line at a time.
func (d debugLines) Write(line []byte) (int, error) {
	defer d.settle()()
	_, err := d.stderr.Write(append([]byte("debug "), line...))
	return len(line), err
}
