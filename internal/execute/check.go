package execute

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/tfmodule"
	"github.com/talosgen/talosgen/internal/tofu"
)

// CheckError is the user's check, when it has not passed.
type CheckError struct {
	Command  []string
	Output   string
	TimedOut bool
	Err      error
}

func (e *CheckError) Error() string { return e.Err.Error() }

// runCheck runs the spec's own test of whether the cluster can take a step.
func (e *Executor) runCheck(ctx context.Context, nodes []snapshot.NodeName) error {
	w := e.Workspace
	records, err := w.Records(ctx)
	if err != nil {
		return err
	}
	return w.WithPrivateFile("kubeconfig", []byte(records.Output(tfmodule.KubeconfigOutput)), func(kubeconfig string) error {
		return w.WithPrivateFile("talosconfig", []byte(records.Output(tfmodule.TalosconfigOutput)), func(talosconfig string) error {
			return e.runCommand(ctx, w.Project.Cluster.Rollout.Check.Strings(),
				"TALOSGEN_NODES="+strings.Join(snapshot.Strings(nodes), " "), "KUBECONFIG="+kubeconfig, "TALOSCONFIG="+talosconfig)
		})
	})
}

func (e *Executor) runCommand(ctx context.Context, command []string, variables ...string) error {
	ctx, cancel := e.withinNodeTimeout(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(e.Workspace.Project.Spec), time.Second
	cmd.Env = append(tofu.StartupEnvironment(), variables...)
	output, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // it has passed, and left a child behind
		return nil
	}
	return &CheckError{command, e.Workspace.Module.Scrub(string(output)), ctx.Err() != nil, err}
}
