package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/spec"
)

func newFmt(a *app) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "fmt [FILE...]",
		Short: "Indent and align specs",
		Long: `Formats each FILE, or else the spec, and prints the names of those that change. Comments,
heredocs, line ends and the encoding stay. A file with a syntax error is left as it is.`,
		Example: `  talosgen fmt
  talosgen fmt base.hcl staging.hcl prod.hcl
  talosgen fmt --check    # in CI: exit 2 if the spec is not formatted`,
		ValidArgsFunction: cobra.FixedCompletions([]string{"hcl"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 || cmd.Flags().Changed("file") {
				files = append([]string{a.file}, files...)
			}
			return a.format(files, check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing: name the files that would change, and exit 2 if there are any")
	return cmd
}

// format prints names and no diff, since any line of a patch may hold a secret.
func (a *app) format(files []string, check bool) error {
	var diags diag.List
	changed := 0
	for _, file := range files {
		if file = project.Locate(file, "").Spec; formatFile(file, check, &diags) {
			fmt.Fprintln(a.stdout, file)
			changed++
		}
	}
	if diags.HasErrors() {
		return errors.Join(project.ErrInvalid, a.print(&diags))
	}
	if check && changed > 0 {
		fmt.Fprintf(a.stderr, "%s not formatted. Run the command again without --check.\n", diag.Count(changed, "file"))
		return errDifferences
	}
	return nil
}

func formatFile(file string, check bool, diags *diag.List) (changes bool) {
	name := filepath.ToSlash(file)
	data, err := spec.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no file %s: check the path", file)
	}
	if err != nil {
		diags.Errorf(diag.Start(name), "Cannot read file", "%s", diag.Sentence(err))
		return false
	}
	formatted, ok := spec.Format(name, data, diags)
	if !ok || bytes.Equal(formatted, data) {
		return false
	}
	if check {
		return true
	}
	if err := render.Rewrite(file, formatted); err != nil {
		diags.Errorf(diag.Start(name), "Cannot write file", "%s The file is as it was. Check that its folder is writable and has room.", diag.Sentence(err))
		return false
	}
	return true
}
