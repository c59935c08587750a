package rollout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/render"
)

// check runs the spec's own test of whether the cluster can take a step.
func (r *run) check(ctx context.Context, step []*node) error {
	command := r.cluster.Rollout.Check.Strings()
	if len(command) == 0 {
		return nil
	}
	r.ui.Step(step[0].name, "running the check")
	limited, cancel := context.WithTimeout(ctx, r.nodeTimeout())
	defer cancel()
	cmd := exec.CommandContext(limited, command[0], command[1:]...)
	cmd.Dir, cmd.WaitDelay = filepath.Dir(r.project.Spec), time.Second
	cmd.Env = append(cmd.Environ(), "TALOSGEN_NODES="+strings.Join(names(step), " "))
	for _, name := range []string{"kubeconfig", "talosconfig"} {
		path := filepath.Join(r.module.Work, name)
		if err := render.WritePrivate(path, []byte(r.state.Output(name))); err != nil {
			return err
		}
		defer os.Remove(path)
		cmd.Env = append(cmd.Env, strings.ToUpper(name)+"="+path)
	}
	output, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	} else if limited.Err() != nil {
		err = fmt.Errorf("it did not end within node_timeout, %s", r.cluster.Rollout.NodeTimeout.Val)
	}
	var said string
	if lines := strings.Split(string(bytes.TrimSpace(output)), "\n"); lines[0] != "" {
		said = "\n\n  " + r.module.Scrub(strings.Join(lines[max(0, len(lines)-20):], "\n  "))
	}
	return fmt.Errorf("the check %q failed: %w.%s\n\nWhen it passes, run the command again", strings.Join(command, " "), err, said)
}
