package execute

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tfmodule"
	"github.com/talosgen/talosgen/internal/tofu"
)

// CommandError is a command of the user's that has failed.
type CommandError struct {
	Command  []string
	Output   string
	TimedOut bool
	Err      error
}

func (e *CommandError) Error() string { return e.Err.Error() }

// runHook runs one of the spec's commands, in the folder of the file that has it.
func (e *Executor) runHook(ctx context.Context, hook spec.Hook, nodes []snapshot.NodeName) error {
	ctx, cancel := e.withinNodeTimeout(ctx)
	defer cancel()
	var output strings.Builder
	command := e.Workspace.Project.Cluster.Rollout.Command(hook)
	err := e.runCommand(ctx, command.Strings(), filepath.Dir(filepath.FromSlash(command.At.Filename)), &output, "TALOSGEN_NODES="+strings.Join(snapshot.Strings(nodes), " "))
	if failure, ok := errors.AsType[*CommandError](err); ok {
		failure.Output = e.Workspace.Module.Scrub(output.String())
	}
	return err
}

// runForHost has no time limit, since an upgrade of packages that is cut off does more harm than a long one.
// It runs where the user has typed it, and passes its lines on as they come.
func (e *Executor) runForHost(ctx context.Context, host spec.HostName) error {
	lines, output := io.Pipe()
	var reading sync.WaitGroup
	defer reading.Wait()
	defer output.Close()
	reading.Go(func() {
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			e.Listener.HostCommandSaid(e.Workspace.Module.Scrub(scanner.Text()))
		}
		_, _ = io.Copy(io.Discard, lines) // the rest of a line that is too long to show
	})
	return e.runCommand(ctx, e.HostCommand, "", output, "TALOSGEN_HOST="+string(host))
}

// runCommand gives a command the cluster's client configs, and none of the secrets that tofu has got.
func (e *Executor) runCommand(ctx context.Context, command []string, dir string, output io.Writer, variable string) error {
	w := e.Workspace
	records, err := w.Records(ctx)
	if err != nil {
		return err
	}
	return w.WithPrivateFile("kubeconfig", []byte(records.Output(tfmodule.KubeconfigOutput)), func(kubeconfig string) error {
		return w.WithPrivateFile("talosconfig", []byte(records.Output(tfmodule.TalosconfigOutput)), func(talosconfig string) error {
			cmd := exec.CommandContext(ctx, command[0], command[1:]...)
			cmd.Dir, cmd.WaitDelay, cmd.Stdout, cmd.Stderr = dir, time.Second, output, output
			cmd.Env = append(tofu.StartupEnvironment(), variable, "KUBECONFIG="+kubeconfig, "TALOSCONFIG="+talosconfig)
			if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) { // which is one that has passed, and left a child behind
				return &CommandError{Command: command, TimedOut: ctx.Err() != nil, Err: err}
			}
			return nil
		})
	})
}
