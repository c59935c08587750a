package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
)

func newRender(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Write the lock and the module",
		Long: `Writes the lock beside the spec, and the OpenTofu module to its folder. Commit all three.
Nothing is written when the spec has an error, and files that talosgen did not write, such as
the state and your overrides, are left alone.`,
		Example: `  talosgen render
  talosgen render -f prod.hcl -o infra/prod
  talosgen render --check    # in CI: exit 2 if what is committed is stale`,
		Args: noArgs,
		RunE: func(*cobra.Command, []string) error {
			p, files, err := a.render()
			if err != nil {
				return err
			}
			if check {
				return a.check(p, files)
			}
			edits, err := p.Write(files)
			if err != nil {
				return err
			}
			changed := diag.Count(len(edits), "file") + " changed"
			if len(edits) == 0 {
				changed = "nothing changed"
			}
			_, err = fmt.Fprintf(a.stdout, "Rendered %s to %s: %s; %s.\n", p.Cluster.Name, p.Module, describe(p.Cluster), changed)
			return err
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing: print a diff against what is on disk, and exit 2 if there is one")
	a.usesModule(cmd)
	return cmd
}

func (a *app) check(p *project.Project, files render.Files) error {
	edits, err := p.Edits(files)
	if err != nil {
		return err
	}
	if len(edits) == 0 {
		_, err = fmt.Fprintf(a.stderr, "%s and %s are up to date.\n", p.Lock, p.Module)
		return err
	}
	for _, e := range edits {
		if err := a.show(e.Diff()); err != nil {
			return err
		}
	}
	fmt.Fprintf(a.stderr, "\n%s out of date. Run \"talosgen render\" on %s and commit the result.\n", diag.Count(len(edits), "file"), p.Spec)
	return errDifferences
}
