package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/report"
)

// eventType says what a line of "apply --json" is.
type eventType string

const (
	planEvent    eventType = "plan"
	stepEvent    eventType = "step"
	noteEvent    eventType = "note"
	warningEvent eventType = "warning"
	resultEvent  eventType = "result"
	doneEvent    eventType = "done"
	errorEvent   eventType = "error"
)

type event struct {
	Time       time.Time          `json:"time"`
	Type       eventType          `json:"type"`
	Node       string             `json:"node,omitzero"`
	Message    string             `json:"message,omitzero"`
	Plan       *report.Plan       `json:"plan,omitzero"`
	Violations []report.Violation `json:"violations,omitzero"`
}

// eventStream is the UI of "apply --json": a line of JSON for each event. A question still goes to the console.
type eventStream struct {
	*console
	out     io.Writer
	writing sync.Mutex
}

func (s *eventStream) emit(e event) {
	s.writing.Lock()
	defer s.writing.Unlock()
	e.Time, e.Message = time.Now().UTC(), diag.Scrub(e.Message)
	encoder := json.NewEncoder(s.out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e) // a reader that has gone must not stop a rollout
}

func (s *eventStream) ShowPlan(plan report.Plan) {
	if !s.autoApprove { // whoever is asked has to see it
		fmt.Fprint(s.stderr, plan.Text)
	}
	s.emit(event{Type: planEvent, Plan: s.forProgram(plan)})
}

func (s *eventStream) Show(text string) { s.emit(event{Type: resultEvent, Message: text}) }

func (s *eventStream) Notef(format string, args ...any) {
	s.emit(event{Type: noteEvent, Message: fmt.Sprintf(format, args...)})
}

func (s *eventStream) Warnf(format string, args ...any) {
	s.emit(event{Type: warningEvent, Message: fmt.Sprintf(format, args...)})
}

func (s *eventStream) Step(node, text string) {
	s.emit(event{Type: stepEvent, Node: node, Message: text})
}

// end gives the last event.
func (s *eventStream) end(err error) {
	if err == nil {
		s.emit(event{Type: doneEvent})
		return
	}
	last := event{Type: errorEvent, Message: err.Error(), Violations: []report.Violation{}}
	if refusal, ok := errors.AsType[*report.Error](err); ok {
		last.Violations = scrubbed(refusal.Violations)
	} else if errors.Is(err, context.Canceled) {
		last.Message = interrupted
	}
	s.emit(last)
}

// planDocument is the UI of "plan --json". All but the plan goes to the console.
type planDocument struct{ *console }

func (d planDocument) ShowPlan(plan report.Plan) {
	_ = writeJSON(d.stdout, d.forProgram(plan)) // as for any result
}

// forProgram adds the spec's own warnings.
func (a *app) forProgram(plan report.Plan) *report.Plan {
	plan.Diagnostics, plan.Violations = append(plan.Diagnostics, a.diagnostics...), scrubbed(plan.Violations)
	return &plan
}

func scrubbed(violations []report.Violation) []report.Violation {
	clean := make([]report.Violation, len(violations))
	for i, v := range violations {
		v.Message = diag.Scrub(v.Message)
		clean[i] = v
	}
	return clean
}
