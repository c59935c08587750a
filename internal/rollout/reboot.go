package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
)

// Reboot restarts the nodes and pools in opts.Only, or all, as Apply would, and changes nothing else.
func Reboot(ctx context.Context, p *project.Project, opts Options, ui UI) (err error) {
	r := newRun(p, nil, opts, ui)
	defer func() { err = errors.Join(err, r.close()) }()
	return r.do(ctx, (*run).openToRead, (*run).hold, (*run).observe, (*run).checkNames, (*run).checkState, (*run).approveReboot, (*run).walk)
}

func (r *run) approveReboot(ctx context.Context) error {
	r.nodes = filter(r.nodes, func(n *node) bool { return n.configured }) // the spec may have more
	report := new(change.Report)
	for _, n := range r.nodes {
		if n.reboot = r.isSelected(n); !n.reboot {
			report.Unchanged++
			continue
		}
		if !n.isOurs() {
			r.refusal.hazard(`%s %s, so it cannot be told to reboot. "talosgen apply" starts a VM that is off.`, n.name, r.problem(n))
		}
		report.Nodes = append(report.Nodes, change.Node{Name: n.name, Role: n.role, Causes: note("node", "rebooted as you ask", spec.Reboot)})
	}
	if len(report.Nodes) == 0 {
		return fmt.Errorf(`%s is not built yet: run "talosgen apply"`, change.Abridge(r.Only))
	}
	r.ui.Show(report.Table())
	r.guardQuorum()
	if err := r.refusal.orNil(); err != nil {
		return err
	}
	return r.ui.Confirm(ctx, "Reboot these, in turn?", "yes")
}
