package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/tfstate"
)

// Diagnostic is an error or a warning of tofu or a provider.
type Diagnostic struct {
	Severity, Summary, Detail string
	Address                   tfstate.Address // of the resource, if it is about one
}

// Error is a plan or apply that failed with diagnostics.
type Error struct {
	Command string
	Errors  []Diagnostic
}

func (e *Error) Error() string {
	lines := []string{e.Command + " failed:"}
	for _, d := range e.Errors {
		lines = append(lines, strings.TrimSpace(string(d.Address)+" "+d.Summary+"\n"+d.Detail))
	}
	return strings.Join(lines, "\n")
}

// Event is a step of an apply.
type Event struct {
	Address tfstate.Address
	Action  tfjson.Action
	Phase   Phase
}

// Phase is how far an event's step has got.
type Phase string

// The phases, as tofu names them.
const (
	Started Phase = "apply_start"
	Done    Phase = "apply_complete"
	Failed  Phase = "apply_errored"
)

// stream reads tofu's JSON output as it comes.
type stream struct {
	module      *Module
	onEvent     func(Event)
	pending     []byte
	diagnostics []Diagnostic
	// deletions are a plan's, and plansMore is set if it has any other change or an import.
	deletions []*tfjson.ResourceChange
	plansMore bool
}

func (s *stream) Write(p []byte) (int, error) {
	s.pending = append(s.pending, p...)
	for {
		line, rest, ok := bytes.Cut(s.pending, []byte("\n"))
		if !ok {
			return len(p), nil
		}
		s.pending = rest
		s.read(line)
	}
}

func (s *stream) read(line []byte) {
	type step struct {
		Action   tfjson.Action
		Resource struct{ Addr tfstate.Address }
	}
	var message struct {
		Type         Phase
		Diagnostic   *Diagnostic
		Change, Hook step
	}
	if json.Unmarshal(line, &message) != nil {
		return
	}
	switch change := message.Change; {
	case message.Diagnostic != nil:
		d := *message.Diagnostic
		d.Summary, d.Detail = s.module.Scrub(d.Summary), s.module.Scrub(d.Detail)
		s.diagnostics = append(s.diagnostics, d)
	case message.Type == "planned_change" && change.Action == tfjson.ActionDelete:
		if address := string(change.Resource.Addr); !strings.HasPrefix(address, "data.") {
			s.deletions = append(s.deletions, &tfjson.ResourceChange{Address: address, Change: &tfjson.Change{Actions: tfjson.Actions{change.Action}}})
		}
	case message.Type == "planned_change":
		s.plansMore = true
	case s.onEvent != nil && slices.Contains([]Phase{Started, Done, Failed}, message.Type):
		s.onEvent(Event{message.Hook.Resource.Addr, message.Hook.Action, message.Type})
	}
}

func (s *stream) with(severity string) []Diagnostic {
	var found []Diagnostic
	for _, d := range s.diagnostics {
		if d.Severity == severity {
			found = append(found, d)
		}
	}
	return found
}

func (s *stream) failure(command string, err error) error {
	found := s.with("error")
	if errors.Is(err, context.Canceled) || len(found) == 0 {
		return s.module.failure(command, err)
	}
	failure := &Error{fmt.Sprint(s.module.Binary.Kind, " ", command), found}
	if explained := s.module.explainEncryption(failure); explained != nil {
		return explained
	}
	return failure
}
