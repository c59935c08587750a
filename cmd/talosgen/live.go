package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/rollout"
)

// live holds the flags of the commands that run tofu.
type live struct {
	*app
	rollout.Options
	autoApprove bool
}

func binaryFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "binary", "", "the `PATH` of tofu or terraform (default: the first of them that is found)")
}

// readsState adds the flags for finding the state.
func (l *live) readsState(cmd *cobra.Command) {
	l.usesModule(cmd)
	binaryFlag(cmd, &l.Binary)
	cmd.Flags().StringArrayVar(&l.BackendConfig, "backend-config", nil, "a `FILE` of backend settings, or NAME=VALUE; may be repeated")
}

// nodesFlag adds a flag that names nodes.
func (l *live) nodesFlag(cmd *cobra.Command, names *[]string, flag, usage string) {
	cmd.Flags().StringSliceVar(names, flag, nil, usage+"; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc(flag, l.completeNodes)
}

// rebuilds adds the flags for building nodes anew.
func (l *live) rebuilds(cmd *cobra.Command) {
	l.nodesFlag(cmd, &l.AllowDestroy, "allow-destroy", "a `NODE` whose VM and disks may be deleted")
	l.nodesFlag(cmd, &l.Replace, "replace", "a `NODE` to build anew, which --allow-destroy must name too")
}

func (l *live) restarts(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.AllowDowntime, "allow-downtime", false, "restart a control plane even if there are fewer than three, which stops the API")
}

// guarded adds the flags that plan and apply share.
func (l *live) guarded(cmd *cobra.Command) {
	l.rebuilds(cmd)
	l.restarts(cmd)
	l.nodesFlag(cmd, &l.Only, "only", "change only this `NODE` or pool, and leave the rest for later")
}

func (l *live) asks(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.autoApprove, "auto-approve", false, "do not ask; the guard still holds")
}

// writes adds the flags of the commands that have tofu apply.
func (l *live) writes(cmd *cobra.Command) {
	l.asks(cmd)
	cmd.Flags().IntVar(&l.Parallelism, "parallelism", 2, "how many things tofu does at once; more can time out on Proxmox's storage locks")
}

type operation func(context.Context, *project.Project, render.Files, rollout.Options, rollout.UI) error

// run renders in memory and carries out an operation, which signals interrupt gently.
func (l *live) run(cmd *cobra.Command, op operation) error {
	if cmd.Flags().Changed("parallelism") && l.Parallelism < 1 {
		return errors.New("--parallelism must be 1 or more")
	}
	for _, names := range [][]string{l.AllowDestroy, l.Replace, l.Only} {
		tidy(names)
	}
	if cmd.Flags().Changed("only") && len(l.Only) == 0 { // as from a variable that is not set
		return errors.New("--only is empty: name a node or a pool, or leave it out to change all")
	}
	p, files, err := l.render()
	if err != nil {
		return err
	}
	ui := newConsole(l.app, l.autoApprove)
	ctx, stop := interruptible(cmd.Context(), ui)
	defer stop()
	if err = op(ctx, p, files, l.Options, ui); err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// tidy spells names as the spec's are.
func tidy(names []string) []string {
	for i, name := range names {
		names[i] = strings.ToLower(strings.TrimSpace(name))
	}
	return names
}

// interruptible cancels on the first signal and stays alive: if talosgen ended, tofu would be
// killed before it had saved the state. A second Ctrl-C ends both.
func interruptible(ctx context.Context, ui rollout.UI) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also ends the tee that output may be piped to
	go func() {
		var first time.Time
		for received := range signals {
			if first.IsZero() {
				first = time.Now()
				ui.Notef("Stopping once tofu has finished its step and saved the state. Press Ctrl-C again to kill it.")
				cancel()
			} else if received == os.Interrupt && time.Since(first) > 200*time.Millisecond { // wrappers pass one Ctrl-C on twice
				os.Exit(1)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}
