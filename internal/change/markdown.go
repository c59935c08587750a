package change

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// markdownLimit leaves room under the 65,536 characters that GitHub allows in a comment.
const markdownLimit = 60_000

// Markdown lays the change out for a pull request, with its errors and warnings.
func (r *Report) Markdown(cluster string, problems []diag.Record) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### What this does to %s\n\n", code(cluster))
	for _, p := range problems {
		fmt.Fprintf(&out, "> [!%s]\n> **%s** (%s)\n> %s\n\n", map[string]string{"error": "CAUTION", "warning": "WARNING"}[p.Severity],
			escape(p.Summary), code(fmt.Sprintf("%s:%d", p.File, p.Line)), escape(p.Detail))
	}
	fmt.Fprintf(&out, "%s\n", r.Summary())

	omitted := 0
	add := func(text string) {
		if out.Len()+len(text) > markdownLimit {
			omitted++
			return
		}
		out.WriteString(text)
	}
	for i, row := range r.Rows() {
		if i == 0 {
			out.WriteString("\n| Effect | Nodes | Because |\n|---|---|---|\n")
		}
		effect, causes := row.Effect.String(), make([]string, len(row.Causes))
		if row.Effect >= spec.Replace {
			effect = "**" + effect + "**"
		}
		for i, cause := range row.Causes {
			causes[i] = cause.words(code)
		}
		add(fmt.Sprintf("| %s | %s: %s | %s |\n", effect, diag.Count(len(row.Nodes), row.Role.Noun()), Abridge(row.Nodes), strings.Join(causes, "<br>")))
	}
	for _, cause := range r.Other {
		add(fmt.Sprintf("\nBeside the nodes: %s\n", cause.words(code)))
	}
	for _, d := range r.ConfigDiffs() {
		fence := "```"
		for strings.Contains(d.Diff, fence) {
			fence += "`"
		}
		add(fmt.Sprintf("\n<details><summary>Machine config of %s</summary>\n\n%sdiff\n%s%[2]s\n\n</details>\n", Abridge(d.Nodes), fence, d.Diff))
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "\nLeft out for length: %s. `talosgen diff` prints everything.\n", diag.Count(omitted, "part"))
	}
	return out.String()
}

var (
	plainCode = regexp.MustCompile(`^[\w .,:/=+%@*#-]+$`)
	markup    = regexp.MustCompile("[\\\\`*_~\\[\\]<>&|$!#@\\r\\n]")
)

// code shows text as code, where GitHub makes no links or mentions. Backticks cannot hold
// everything within a table, so other text goes into an HTML element.
func code(text string) string {
	if plainCode.MatchString(text) {
		return "`" + text + "`"
	}
	return "<code>" + escape(text) + "</code>"
}

func escape(text string) string {
	return markup.ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf("&#%d;", char[0]) })
}
