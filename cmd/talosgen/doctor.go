package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/doctor"
)

func newDoctor(a *app) *cobra.Command {
	var binary, helm string
	var printSetup bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check tofu, Proxmox and the privileges that the spec needs, and change nothing",
		Example: `  talosgen doctor
  talosgen doctor --print-setup    # the commands that make a user and token with just enough privileges`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.load()
			if err != nil {
				return err
			}
			if printSetup {
				_, err = io.WriteString(a.stdout, doctor.Setup(p.Cluster, p.Configs.Addons))
				return err
			}
			findings := doctor.All(cmd.Context(), p.Cluster, p.Configs.Addons, p.Configs.Secrets(), binary, helm)
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, f := range findings {
				fmt.Fprintf(table, "%s\t%s\t%s\n", f.Verdict, f.Subject, diag.Scrub(f.Text))
			}
			if err := table.Flush(); err != nil || !findings.Failed() {
				return err
			}
			return errors.New("some checks failed")
		},
	}
	binaryFlag(cmd, &binary)
	helmFlag(cmd, &helm)
	cmd.Flags().BoolVar(&printSetup, "print-setup", false, "print the pveum and pvesm commands for Proxmox 8 and 9, and contact nothing")
	return cmd
}
