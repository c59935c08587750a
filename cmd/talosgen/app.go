package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
)

// app is what the commands share: where output goes, and which spec they work on.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	file, out      string
	// sendsConfigs is set by the commands that make configs for nodes, or say whether they are fit for that.
	sendsConfigs bool
	// hidesWarnings is for a command that cron runs, which mails whatever is printed.
	hidesWarnings bool
	// diagnostics are those that have been printed, for JSON output.
	diagnostics []diag.Record
}

func (a *app) paths() project.Paths { return project.Locate(a.file, a.out) }

// usesModule adds the flag of the commands that read or write the module.
func (a *app) usesModule(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.out, "out", "o", "", "the module's `DIR` (default: tofu beside cluster.hcl, tofu-NAME beside NAME.hcl)")
	_ = cmd.MarkFlagDirname("out")
}

// load reads the project and prints its diagnostics.
func (a *app) load() (*project.Project, error) {
	diags := diag.List{Lenient: !a.sendsConfigs}
	paths := a.paths()
	p, err := project.Load(paths, paths.Disk, &diags)
	return p, errors.Join(err, a.print(&diags))
}

// render is load, with the module's files.
func (a *app) render() (*project.Project, render.Files, error) {
	diags := diag.List{Lenient: !a.sendsConfigs}
	paths := a.paths()
	p, files, err := project.Render(paths, paths.Disk, &diags)
	if a.diagnostics = diags.Records(); err == nil && a.hidesWarnings {
		return p, files, nil
	}
	return p, files, errors.Join(err, a.print(&diags))
}

func (a *app) print(diags *diag.List) error { return diags.Print(a.stderr, styleOf(a.stderr)) }

func writeJSON[T any](w io.Writer, v T) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func findNode(c *cluster.Cluster, name string) (*cluster.Node, error) {
	if n := c.Node(name); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("%s has no node %q. %s", c.Name, name, diag.Suggest(name, cluster.Names(c.Nodes), `"talosgen nodes" lists them.`))
}

// completeNodes offers the spec's node names to the shell.
func (a *app) completeNodes(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return a.complete(func(c *cluster.Cluster) []string { return cluster.Names(c.Nodes) })
}

func (a *app) complete(names func(*cluster.Cluster) []string) ([]string, cobra.ShellCompDirective) {
	paths := a.paths()
	p, err := project.Load(paths, paths.Disk, &diag.List{Lenient: true})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return names(p.Cluster), cobra.ShellCompDirectiveNoFileComp
}

// oneArg checks the number of arguments, and gives the command's form as the remedy.
func oneArg(required bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 || required && len(args) == 0 {
			return fmt.Errorf("%s got %s: write %q", cmd.Name(), diag.Count(len(args), "argument"), cmd.UseLine())
		}
		return nil
	}
}

// noArgs catches the spec's name given without its flag.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%q takes no arguments; to name a spec, write -f %s", cmd.CommandPath(), args[0])
	}
	return nil
}
