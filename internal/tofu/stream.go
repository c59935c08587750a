package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Diagnostic is an error or a warning of tofu or a provider.
type Diagnostic struct {
	Severity, Summary, Detail string
	Address                   Address // of the resource, if it is about one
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
	Resource Resource
	Key      string
	Action   Action
	Phase    Phase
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
	actions     map[Address]Action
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
	var message struct {
		Type       Phase
		Diagnostic *Diagnostic
		Change     struct {
			Action   Action
			Resource struct{ Addr Address }
		}
		Hook struct {
			Action   Action
			Resource struct {
				Type string          `json:"resource_type"`
				Name string          `json:"resource_name"`
				Key  json.RawMessage `json:"resource_key"`
			}
		}
	}
	if json.Unmarshal(line, &message) != nil {
		return
	}
	if d := message.Diagnostic; d != nil {
		d.Summary, d.Detail = s.module.Scrub(d.Summary), s.module.Scrub(d.Detail)
		s.diagnostics = append(s.diagnostics, *d)
	}
	if c := message.Change; message.Type == "planned_change" && s.actions != nil && slices.Contains([]Action{Create, Update, Replace, Delete}, c.Action) {
		s.actions[c.Resource.Addr] = c.Action
	}
	if phase, r := message.Type, message.Hook.Resource; s.onEvent != nil && (phase == Started || phase == Done || phase == Failed) {
		event := Event{Resource: resourceOf(r.Type, r.Name), Action: message.Hook.Action, Phase: phase}
		_ = json.Unmarshal(r.Key, &event.Key) // absent without for_each
		s.onEvent(event)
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
