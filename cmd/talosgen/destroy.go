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
		Long:  `Asks for the cluster's name first, and keeps a backup of the state. The spec, lock and module stay.`,
		Example: `  talosgen destroy
  talosgen destroy -f staging.hcl --auto-approve`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return l.run(cmd, rollout.Destroy) },
	}
	l.readsState(cmd)
	l.writes(cmd)
	return cmd
}
