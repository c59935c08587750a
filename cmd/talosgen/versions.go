package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/report"
	"github.com/talosgen/talosgen/internal/rollout"
	"github.com/talosgen/talosgen/internal/versions"
)

func newVersions(a *app) *cobra.Command {
	l := &live{app: a}
	var next, asJSON bool
	cmd := &cobra.Command{
		Use:   "versions",
		Short: "Show what runs, what the Image Factory offers, and the path to the newest versions",
		Long: `Each hop of the path changes Talos or Kubernetes by at most one minor version, and takes one apply.
Without a network it goes by the releases that talosgen knows.`,
		Example: `  talosgen versions
  talosgen versions --next && talosgen apply`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return l.run(cmd, func(ctx context.Context, r *rollout.Request) (err error) {
				found := surveyVersions(ctx, r)
				if next {
					err = writeNextHop(r, found)
				}
				if err == nil && asJSON {
					return writeJSON(a.stdout, found)
				} else if !next {
					printVersions(a.stdout, found)
				}
				return err
			})
		},
	}
	l.readsState(cmd)
	cmd.Flags().BoolVar(&next, "next", false, "write the next hop into the spec")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// surveyVersions does without whatever does not answer.
func surveyVersions(ctx context.Context, r *rollout.Request) *versions.Report {
	offered, err := versions.Offered(ctx, r.Project.Cluster.Image.FactoryURL.Val)
	if err != nil {
		r.UI.Warnf("The Image Factory does not answer, so this goes by the releases that talosgen knows: %v.", err)
	}
	found := versions.Survey(r.Project, offered)
	if _, err := os.Stat(r.Project.Module); err != nil {
		return found
	}
	status, err := rollout.Status(ctx, r)
	refusal, _ := errors.AsType[*report.Error](err)
	if isUnbuilt := refusal != nil && slices.ContainsFunc(refusal.Violations, func(v report.Violation) bool { return v.Kind == decide.NoCluster }); err != nil && !isUnbuilt {
		r.UI.Warnf("What the nodes run is not known: %v", err)
	}
	if err == nil {
		for _, n := range status.Nodes {
			found.Add(n.Name, n.Talos.Running, n.Kubernetes.Running)
		}
	}
	return found
}

func writeNextHop(r *rollout.Request, found *versions.Report) error {
	if lagging := found.Lagging(); len(lagging) > 0 {
		return fmt.Errorf(`the spec's versions are not applied yet on %s, so it was left as it is: first run "talosgen apply"`, change.Abridge(lagging))
	} else if len(found.Path) == 0 {
		r.UI.Notef("%s", strings.Join(append([]string{"The spec has the newest versions that it can reach."}, found.Notes...), " "))
		return nil
	}
	hop := found.Path[0]
	text, err := os.ReadFile(r.Project.Spec)
	if err == nil {
		text, err = versions.WithHop(text, found.Spec, hop)
	}
	if err == nil {
		err = render.Rewrite(r.Project.Spec, text)
	}
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w", r.Project.Spec, err)
	}
	for _, note := range hop.Notes {
		r.UI.Warnf("%s", note)
	}
	r.UI.Notef(`%s now has %s. Run "talosgen apply".`, r.Project.Spec, hop.Change)
	return nil
}

func printVersions(w io.Writer, r *versions.Report) {
	fmt.Fprintf(w, "Spec:     Talos %s, Kubernetes %s\n", r.Spec.Talos, r.Spec.Kubernetes)
	for _, running := range r.Running {
		fmt.Fprintf(w, "Running:  Talos %s, Kubernetes %s on %s\n", running.Talos, running.Kubernetes, change.Abridge(running.Nodes))
	}
	label, offered := "Offered: ", make([]string, len(r.Offered))
	if r.Offline {
		label = "Known:   "
	}
	for i, v := range r.Offered {
		offered[i] = v.String()
	}
	if len(offered) > 0 {
		fmt.Fprintf(w, "%s Talos %s\n", label, strings.Join(offered, ", "))
	}
	if len(r.Path) == 0 {
		fmt.Fprintln(w, "\nThe spec has the newest versions that it can reach.")
	} else {
		fmt.Fprintln(w, "\nThe path to the newest, with an apply after each hop:")
	}
	for i, hop := range r.Path {
		fmt.Fprintf(w, "  %d. %s\n", i+1, strings.Join(append([]string{hop.Change}, hop.Notes...), "\n     "))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(w, "\n%s\n", note)
	}
}
