package main

import (
	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/lsp"
)

func newLSP(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor: diagnostics, completion, hover, definitions and formatting",
		Long: `Speaks the Language Server Protocol on stdin and stdout, and is meant to be started by an
editor. It checks the specs that are open there, writes no file, and uses no network.`,
		Example: `  talosgen lsp    # the command to give your editor`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return lsp.Serve(cmd.Context(), a.stdin, a.stdout, a.stderr, buildVersion())
		},
	}
}
