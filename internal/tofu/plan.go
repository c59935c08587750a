package tofu

import (
	"context"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// Request says what to plan.
type Request struct {
	Destroy          bool
	Targets, Replace []Address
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
	// Actions, like Changes, leave out data sources and what stays as it is.
	Actions map[Address]Action
	// Changes have the imports too.
	Changes  []*tfjson.ResourceChange
	Warnings []Diagnostic
}

// Plan makes and reads a plan. It takes the place of the one before.
func (m *Module) Plan(ctx context.Context, request Request) (*Plan, error) {
	plan := &Plan{path: m.planPath(), Actions: map[Address]Action{}}
	options := []tfexec.PlanOption{tfexec.Out(plan.path), tfexec.Destroy(request.Destroy)}
	for _, address := range request.Targets {
		options = append(options, tfexec.Target(string(address)))
	}
	for _, address := range request.Replace {
		options = append(options, tfexec.Replace(string(address)))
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

// Close removes the saved plan, which holds the cluster's keys.
func (m *Module) Close() { _ = os.Remove(m.planPath()) }

func (m *Module) planPath() string { return filepath.Join(m.Work, "saved.tfplan") }
