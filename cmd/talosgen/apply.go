package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/rollout"
)

func newApply(a *app) *cobra.Command {
	l := &live{app: a}
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Build or change the cluster, and wait until it is healthy",
		Long: `Renders, plans, shows what happens to each node, and asks once. A running cluster then changes node
by node, each drained first and healthy before the next. A guard refuses whatever would lose a disk
unasked, stop the API, or touch what is not this cluster's.
After an error, Ctrl-C or a kill, run it again: it goes on from what it finds.`,
		Example: `  talosgen apply
  talosgen apply --only worker-01    # try the change on one node first
  talosgen apply --replace cp-02 --allow-destroy cp-02`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return l.run(cmd, func(ctx context.Context, p *project.Project, files render.Files, opts rollout.Options, ui rollout.UI) error {
				if err := rollout.Apply(ctx, p, files, opts, ui); err != nil {
					return err
				}
				if len(opts.Only) > 0 {
					ui.Show(fmt.Sprintf("\nDone with %s.\n", strings.Join(opts.Only, ", ")))
					return nil
				}
				where := ""
				if cmd.Flags().Changed("file") || cmd.Flags().Changed("out") {
					where = fmt.Sprintf(" -o %q", p.Module)
				}
				ui.Show(fmt.Sprintf("\n%s is healthy: %s, at %s.\n\n  talosgen kubeconfig --merge%[4]s && kubectl get nodes\n  talosgen talosconfig --merge%[4]s && talosctl dashboard\n",
					p.Cluster.Name, describe(p.Cluster), p.Cluster.Endpoint.Val, where))
				return nil
			})
		},
	}
	l.readsState(cmd)
	l.guarded(cmd)
	l.writes(cmd)
	cmd.Flags().DurationVar(&l.Timeout, "timeout", 15*time.Minute, "how long to wait at the end for a healthy cluster")
	return cmd
}
