package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// Diagnostic is an error or a warning of tofu or a provider.
type Diagnostic struct {
	Severity, Summary, Detail string
	Address                   string // of the resource, if it is about one
}

// Error is a plan or apply that failed with diagnostics.
type Error struct {
	Command string
	Errors  []Diagnostic
}

func (e *Error) Error() string {
	lines := []string{e.Command + " failed:"}
	for _, d := range e.Errors {
		lines = append(lines, strings.TrimSpace(d.Address+" "+d.Summary+"\n"+d.Detail))
	}
	return strings.Join(lines, "\n")
}

// Event is a step of an apply.
type Event struct {
	Resource string // TYPE.NAME
	Key      string
	Action   string // create, update, delete, replace or read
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
	actions     map[string]Action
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
			Resource struct{ Addr string }
		}
		Hook struct {
			Action   string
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
		event := Event{Resource: r.Type + "." + r.Name, Action: message.Hook.Action, Phase: phase}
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

// Request says what to plan.
type Request struct {
	Destroy          bool
	Targets, Replace []string
	// Brief leaves Changes out. Reading them starts every provider again, and decodes the whole state.
	Brief bool
}

// Action is what a plan does to an instance.
type Action string

// The actions, as tofu names them.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Plan is a saved plan.
type Plan struct {
	path string
	// Empty is set when applying it would do nothing.
	Empty bool
	// Actions are by address. Like Changes, they leave out data sources and what stays as it is.
	Actions map[string]Action
	// Changes have the imports too.
	Changes  []*tfjson.ResourceChange
	Warnings []Diagnostic
}

// Plan makes and reads a plan. It takes the place of the one before.
func (m *Module) Plan(ctx context.Context, request Request) (*Plan, error) {
	plan := &Plan{path: filepath.Join(m.Work, "saved.tfplan"), Actions: map[string]Action{}}
	options := []tfexec.PlanOption{tfexec.Out(plan.path), tfexec.Destroy(request.Destroy)}
	for _, address := range request.Targets {
		options = append(options, tfexec.Target(address))
	}
	for _, address := range request.Replace {
		options = append(options, tfexec.Replace(address))
	}
	out := &stream{module: m, actions: plan.Actions}
	err := m.private(func() error {
		differs, err := m.tf.PlanJSON(ctx, out, options...)
		plan.Empty = !differs
		return err
	})
	if err != nil {
		return nil, out.failure("plan", err)
	}
	if plan.Warnings = out.with("warning"); plan.Empty || request.Brief {
		return plan, nil
	}
	shown, err := m.tf.ShowPlanFile(ctx, plan.path)
	if err != nil {
		return nil, m.failure("show", err)
	}
	for _, c := range shown.ResourceChanges {
		if c.Mode == tfjson.ManagedResourceMode && (!c.Change.Actions.NoOp() || c.Change.Importing != nil) {
			plan.Changes = append(plan.Changes, c)
		}
	}
	return plan, nil
}

// Apply carries out a saved plan, with at most parallelism steps at once. It returns the warnings.
func (m *Module) Apply(ctx context.Context, plan *Plan, parallelism int, onEvent func(Event)) ([]Diagnostic, error) {
	out := &stream{module: m, onEvent: onEvent}
	if err := m.private(func() error {
		return m.tf.ApplyJSON(ctx, out, tfexec.DirOrPlan(plan.path), tfexec.Parallelism(parallelism))
	}); err != nil {
		return nil, out.failure("apply", err)
	}
	if path := m.LocalState(); m.Converting && path != "" {
		_ = os.Remove(path + ".backup") // tofu's copy of the plain state
	}
	m.Converting = false
	return out.with("warning"), m.setKey()
}

// Import records something that exists as an instance of a resource.
func (m *Module) Import(ctx context.Context, address, id string) error {
	if err := m.private(func() error { return m.tf.Import(ctx, address, id) }); err != nil {
		return m.failure("import", err)
	}
	return nil
}

// Forget takes an instance out of the state, and leaves the thing itself alone.
func (m *Module) Forget(ctx context.Context, address string) error {
	if err := m.private(func() error { return m.tf.StateRm(ctx, address) }); err != nil {
		return m.failure("state rm", err)
	}
	return nil
}

// Close removes the saved plan, which holds the cluster's keys.
func (m *Module) Close() { _ = os.Remove(filepath.Join(m.Work, "saved.tfplan")) }
