package adopt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/observe"
	"github.com/talosgen/talosgen/internal/report"
	"github.com/talosgen/talosgen/internal/tfmodule"
)

// adviceFor gives the settings that would make each difference go away, for groups of like nodes.
func adviceFor(next *decide.Proposal, printer *report.Printer) (string, error) {
	var texts, ignored []string
	nodesOf := map[string][]string{}
	for _, job := range next.Jobs {
		if job.VM.ID == 0 {
			continue
		}
		settings, attributes := settingsThatKeep(job.Causes, printer.Snapshot)
		patches, err := patchesThatKeep(printer.Notes.Configs[job.Node])
		if err != nil {
			return "", fmt.Errorf("comparing the configs of %s: %w", job.Node, err)
		}
		ignored = append(ignored, attributes...)
		for _, text := range []string{settings, patches} {
			if text != "" && nodesOf[text] == nil {
				texts = append(texts, text)
			}
			nodesOf[text] = append(nodesOf[text], string(job.Node))
		}
	}
	if len(texts)+len(ignored) == 0 {
		return "", nil
	}
	var out strings.Builder
	out.WriteString("\nThese settings would keep things as they are. Take those that you want.\n")
	for _, text := range texts {
		fmt.Fprintf(&out, "\n# For %s:\n%s\n", change.Abridge(nodesOf[text]), text)
	}
	if slices.Sort(ignored); len(ignored) > 0 {
		fmt.Fprintf(&out, "\n# For what the spec has no setting, as the file %s:\n%s",
			filepath.Join(printer.Paths.Module, "vms_override.tf"), tfmodule.OverrideThatIgnores(slices.Compact(ignored)))
	}
	if strings.Contains(out.String(), machineconfig.Placeholder) {
		fmt.Fprintf(&out, "\n%s stands for a secret. Such a patch belongs in a file, with the real value.\n", machineconfig.Placeholder)
	}
	return out.String(), nil
}

var heredocText = strings.NewReplacer("${", "$${", "%{", "%%{", "\n", "\n    ")

// patchesThatKeep gives a patches setting for the fields that no other setting decides.
func patchesThatKeep(configs observe.Configs) (string, error) {
	if configs.Before == configs.After {
		return "", nil
	}
	patches, err := machineconfig.PatchBack(configs.After, configs.Before, decide.NamedFields)
	if len(patches) == 0 {
		return "", err
	}
	for i, text := range patches {
		patches[i] = "  <<-EOT\n    " + heredocText.Replace(strings.TrimSpace(text)) + "\n  EOT\n"
	}
	return "patches = [\n" + strings.Join(patches, "  ,\n") + "]", err
}
