package change

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/talosgen/talosgen/internal/diag"
)

// Rowwise lays the change out for a terminal: a row per group of nodes.
func (r *Report) Rowwise() string {
	var out strings.Builder
	if rows := r.Rows(); len(rows) > 0 {
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "EFFECT\tNODES\tBECAUSE")
		for _, row := range rows {
			head := fmt.Sprintf("%s\t%s: %s", row.Effect, diag.Count(len(row.Nodes), row.Role.Noun()), Abridge(row.Nodes))
			for _, cause := range row.Causes {
				fmt.Fprintf(table, "%s\t%s\n", head, cause)
				head = "\t"
			}
		}
		_ = table.Flush() // to memory
	}
	return out.String()
}

// Table is Rowwise, with what changes beside the nodes, and the summary.
func (r *Report) Table() string {
	var out strings.Builder
	if len(r.Nodes) > 0 {
		out.WriteString(r.Rowwise() + "\n")
	}
	if len(r.Other) > 0 {
		out.WriteString("Beside the nodes:\n")
		for _, cause := range r.Other {
			fmt.Fprintf(&out, "  %s\n", cause)
		}
		out.WriteString("\n")
	}
	return out.String() + r.Summary() + "\n"
}

// Text is the Table, with the changes of the machine configs under it.
func (r *Report) Text() string {
	var out strings.Builder
	out.WriteString(r.Table())
	for _, d := range r.ConfigDiffs() {
		fmt.Fprintf(&out, "\nMachine config of %s:\n%s", Abridge(d.Nodes), d.Diff)
	}
	return out.String()
}

var numbered = regexp.MustCompile(`^(.*?)(\d{1,9})(\D*)$`)

// Abridge lists names, with each run of four or more in a row as "first … last".
func Abridge(names []string) string {
	follows := func(a, b string) bool {
		x, y := numbered.FindStringSubmatch(a), numbered.FindStringSubmatch(b)
		if x == nil || y == nil || x[1] != y[1] || x[3] != y[3] {
			return false
		}
		m, _ := strconv.Atoi(x[2])
		n, _ := strconv.Atoi(y[2])
		return n == m+1
	}
	var parts []string
	for start, end := 0, 1; start < len(names); start, end = end, end+1 {
		for end < len(names) && follows(names[end-1], names[end]) {
			end++
		}
		if end-start >= 4 {
			parts = append(parts, names[start]+" … "+names[end-1])
		} else {
			parts = append(parts, names[start:end]...)
		}
	}
	const most = 12
	if len(parts) > most {
		parts = append(parts[:most-1], "…")
	}
	return strings.Join(parts, ", ")
}
