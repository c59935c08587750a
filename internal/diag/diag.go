// Package diag collects problems with their place in a file, and prints them for people and tools.
package diag

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// List gathers diagnostics, so that one run reports every problem. The zero value is ready.
type List struct {
	// Lenient makes warnings of the rules' errors. It is for a spec whose configs go to no node, as when a
	// broken cluster is backed up or destroyed, or when a spec is compared with the one that mends it.
	Lenient bool

	items    hcl.Diagnostics
	files    map[string]*hcl.File
	withheld []hcl.Range
	ignored  []Code
	errors   int
}

// Errorf records an error. The detail gives the cause, then the remedy.
func (l *List) Errorf(at hcl.Range, summary, detail string, args ...any) {
	l.Code("").Errorf(at, summary, detail, args...)
}

// Warnf records a warning, in the form of Errorf.
func (l *List) Warnf(at hcl.Range, summary, detail string, args ...any) {
	l.Code("").Warnf(at, summary, detail, args...)
}

// Add records diagnostics that HCL made.
func (l *List) Add(diags ...*hcl.Diagnostic) {
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			l.errors++
		}
	}
	l.items = append(l.items, diags...)
}

// AddFile makes a file's lines available for quoting. Of any other file, only places are shown.
func (l *List) AddFile(name string, file *hcl.File) {
	if l.files == nil {
		l.files = map[string]*hcl.File{}
	}
	l.files[name] = file
}

// Errors counts the errors so far. A step compares it before and after to learn whether it failed.
func (l *List) Errors() int { return l.errors }

// Flooded reports that there are more errors than will be shown, so that further ones are not worth a suggestion.
func (l *List) Flooded() bool { return l.errors > mostInAll }

// HasErrors reports whether anything worse than a warning was recorded.
func (l *List) HasErrors() bool { return l.errors > 0 }

// Items returns the diagnostics in the order of their files and lines. One line of a spec can be
// wrong for a hundred nodes, so like problems at one place are summed up.
func (l *List) Items() hcl.Diagnostics {
	type kind struct {
		summary  string
		severity hcl.DiagnosticSeverity
		at       hcl.Range
	}
	var items hcl.Diagnostics
	details := map[kind]map[string]bool{}
	for _, d := range l.items {
		if d.Severity == hcl.DiagWarning && slices.Contains(l.ignored, codeOf(d)) {
			continue
		}
		k := kind{d.Summary, d.Severity, place(d)}
		if details[k] == nil {
			details[k] = map[string]bool{}
			items = append(items, new(*d))
		}
		details[k][d.Detail] = true
	}
	for _, d := range items {
		if more := len(details[kind{d.Summary, d.Severity, place(d)}]) - 1; more > 0 {
			d.Detail += fmt.Sprintf(" This line causes %d more like it.", more)
		}
	}
	slices.SortStableFunc(items, func(a, b *hcl.Diagnostic) int {
		at, bt := place(a), place(b)
		return cmp.Or(cmp.Compare(at.Filename, bt.Filename), cmp.Compare(at.Start.Byte, bt.Start.Byte))
	})
	return sumUp(items)
}

// So many problems of one kind, and of all, are given in full.
const (
	mostAlike = 20
	mostInAll = 200
)

// sumUp drops those beyond that, and counts them in the last that stays.
func sumUp(items hcl.Diagnostics) hcl.Diagnostics {
	counts, last := map[string]int{}, map[string]*hcl.Diagnostic{}
	items = slices.DeleteFunc(items, func(d *hcl.Diagnostic) bool {
		if counts[d.Summary]++; counts[d.Summary] == mostAlike {
			last[d.Summary] = d
		}
		return counts[d.Summary] > mostAlike
	})
	for summary, d := range last {
		if more := counts[summary] - mostAlike; more > 0 {
			d.Detail += fmt.Sprintf(" Further down there are %d more like it.", more)
		}
	}
	if more := len(items) - mostInAll; more > 0 {
		items = items[:mostInAll]
		items[mostInAll-1].Detail += fmt.Sprintf(" After this there are %d more problems.", more)
	}
	return items
}

func place(d *hcl.Diagnostic) hcl.Range {
	if d.Subject == nil {
		return hcl.Range{}
	}
	return *d.Subject
}

// Start is the place for a problem of a whole file.
func Start(filename string) hcl.Range {
	return hcl.Range{Filename: filename, Start: hcl.InitialPos, End: hcl.InitialPos}
}

// LineOf is the place of a line, counted from 1, in a file that HCL did not parse.
func LineOf(filename string, text []byte, line int) hcl.Range {
	at := Start(filename)
	for l := range bytes.Lines(text) {
		at.End = hcl.Pos{Line: at.Start.Line, Column: len(l), Byte: at.Start.Byte + len(l)}
		if at.Start.Line >= line || at.End.Byte == len(text) {
			break
		}
		at.Start = hcl.Pos{Line: at.Start.Line + 1, Column: 1, Byte: at.End.Byte}
	}
	return at
}

// Line names the place of other for a reader who is looking at here.
func Line(other, here hcl.Range) string {
	if other.Filename != here.Filename {
		return fmt.Sprintf("%s line %d", other.Filename, other.Start.Line)
	}
	return fmt.Sprintf("line %d", other.Start.Line)
}
