package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/importer"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
)

func newImport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE.tfvars...",
		Short: "Print a spec from another module's variables",
		Long: `Reads .tfvars or .tfvars.json files, of which the later wins, and prints a spec with the nodes that
their module builds. It knows the variables of these:

  Moortu/terraform-proxmox-talos-k8s
  0x1d/terraform-proxmox-talos
  roeldev/iac-talos-cluster
  sergelogvinov/terraform-talos

What it cannot carry over is a warning. What the files do not say is marked "fill in". Secrets are
never copied. After a mistake in the files it prints no spec, and the exit code is 1.`,
		Example: `  talosgen import terraform.tfvars > cluster.hcl
  talosgen import common.tfvars prod.tfvars.json > prod.hcl`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name the file of variables, as in "talosgen import terraform.tfvars > cluster.hcl"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"tfvars", "json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              func(_ *cobra.Command, args []string) error { return a.importVariables(args) },
	}
}

func (a *app) importVariables(names []string) error {
	var files []importer.File
	var unread error
	for _, name := range names {
		data, err := spec.ReadFile(name)
		files, unread = append(files, importer.File{Name: filepath.ToSlash(name), Data: data}), errors.Join(unread, err)
	}
	if unread != nil {
		return fmt.Errorf("cannot read the variables: %w", unread)
	}
	var diags diag.List
	result := importer.Import(files, &diags)
	if err := a.print(&diags); err != nil {
		return err
	}
	if result == nil {
		return project.ErrInvalid
	}
	if _, err := a.stdout.Write(result.Spec); err != nil {
		return fmt.Errorf("cannot write the spec: %w", err)
	}
	fmt.Fprintf(a.stderr, "Imported the variables of %s.\n", result.Module)
	if marked := diag.Join(result.FillIn, "and"); !result.Valid {
		fmt.Fprintf(a.stderr, "The spec is not valid until you fill in what is marked: %s.\n", marked)
	} else if marked != "" {
		fmt.Fprintf(a.stderr, "The spec is valid, but fill in what is marked before you use it: %s.\n", marked)
	}
	return nil
}
