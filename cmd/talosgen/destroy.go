package main

import (
	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/rollout"
)

func newDestroy(a *app) *cobra.Command {
	l := &live{app: a}
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Delete the cluster's VMs, with their disks, and its images",
		Long: `Asks for the cluster's name first, and keeps a backup of the state. The spec, lock and module stay, and
so does each kept disk that --allow-destroy does not name.`,
		Example: `  talosgen destroy
  talosgen destroy -f staging.hcl --auto-approve`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return l.run(cmd, rollout.Destroy) },
	}
	l.readsState(cmd)
	l.writes(cmd)
	cmd.Flags().StringSliceVar(&l.allowDestroy, "allow-destroy", nil, "a kept disk to delete too, as `NODE/DISK`; may be repeated")
	return cmd
}
