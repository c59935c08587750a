package golden

import (
	"fmt"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/rules"
	"github.com/talosgen/talosgen/internal/spec"
)

// TestReferencePage keeps docs/reference.md equal to the settings' declarations.
func TestReferencePage(t *testing.T) {
	var page strings.Builder
	page.WriteString("<!-- Made from the tags and impacts.go in internal/spec by \"make golden\". -->\n\n# Reference\n\n" +
		"Every block and setting. `talosgen explain` prints the same, and [The spec](spec.md) has the rules\n" +
		"that connect them. The effect is what changing a setting does to a node of a running cluster:\n\n" +
		"| Effect | Meaning |\n|---|---|\n")
	for e := spec.None; e <= spec.Destroy; e++ {
		fmt.Fprintf(&page, "| %s | %s |\n", e, e.Meaning())
	}
	page.WriteString("\nThe pace is how `apply` spreads a setting's first effect over the workers. A node that restarts or\nis deleted is always drained first.\n\n" +
		"| Pace | Meaning |\n|---|---|\n")
	for p := spec.Together; p <= spec.Drained; p++ {
		fmt.Fprintf(&page, "| %s | %s |\n", p, p.Meaning())
	}
	fmt.Fprintf(&page, "\n## locals\n\nNamed values, used elsewhere as `local.NAME`. Any expression may call these functions. Two refer to\n[secrets](secrets.md), and the others work as in Terraform: %s.\n",
		strings.Join(spec.FunctionNames(), ", "))

	cell := strings.NewReplacer("|", `\|`, "*", `\*`).Replace
	for _, section := range spec.Reference() {
		fmt.Fprintf(&page, "\n## %s\n\n%s", strings.Join(section.Headers, ", "), cell(strings.Join(section.Docs, " ")))
		if len(section.Within) > 0 {
			page.WriteString(" " + section.Place())
		}
		if section.Machine {
			page.WriteString(" It takes [machine settings](#machine-settings).")
		}
		page.WriteString("\n")
		if len(section.Settings) > 0 {
			page.WriteString("\n| Setting | Type | Default | Effect | Pace | Meaning |\n|---|---|---|---|---|---|\n")
		}
		for _, s := range section.Settings {
			pace := ""
			if s.HasPace() {
				pace = s.Pace.String()
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s | %s | %s |\n", s.Name, s.Type, cell(s.Default), s.EffectNames(), pace, cell(s.Doc))
		}
	}
	compare(t, "../docs", map[string]string{"reference.md": page.String()}, "reference.md")
}

// TestCodesPage keeps docs/codes.md equal to the rules.
func TestCodesPage(t *testing.T) {
	var page strings.Builder
	page.WriteString("<!-- Made from internal/rules by \"make golden\". -->\n\n# Codes\n\n" +
		"A warning has a code in brackets, and so has an error that Talos's own validator would miss. `talosgen explain CODE`\n" +
		"prints what stands here, and [The spec](spec.md#warnings) says how to silence a warning. What certainly fails is an\n" +
		"error, and what probably does is a warning. The rules come from the sources of Talos and Kubernetes, not from real nodes.\n")
	escape := strings.NewReplacer("*", `\*`, "_", `\_`, "$", `\$`, "<", `\<`).Replace
	for _, r := range rules.All() {
		fmt.Fprintf(&page, "\n## %s\n\n**%s** (%s). %s\n", r.Code, r.Summary, r.Level, escape(r.About))
	}
	compare(t, "../docs", map[string]string{"codes.md": page.String()}, "codes.md")
}
