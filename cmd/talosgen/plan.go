package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/rollout"
)

func newPlan(a *app) *cobra.Command {
	l := &live{app: a}
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would do to each node of the running cluster",
		Long: `Looks at Proxmox, the nodes and the state, has tofu plan, and runs the guard. Unlike diff it sees
drift and your override files. It leaves the lock, and a module that exists, as they were.`,
		Example: `  talosgen plan
  talosgen plan --detailed-exitcode    # exit 2 if there is anything to do`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return l.run(cmd, func(ctx context.Context, p *project.Project, files render.Files, opts rollout.Options, ui rollout.UI) error {
				differs, err := rollout.Plan(ctx, p, files, opts, ui)
				if err == nil && differs && detailed {
					return errDifferences
				}
				return err
			})
		},
	}
	l.readsState(cmd)
	l.guarded(cmd)
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there is anything to do")
	return cmd
}
