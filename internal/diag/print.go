package diag

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcled"
)

// Style says how text is shown. The zero value suits a pipe: no wrapping and no colour.
type Style struct {
	Width uint
	Color bool
}

// Print writes the diagnostics for a person, each with the line that it is about.
func (l *List) Print(w io.Writer, style Style) error {
	var text bytes.Buffer
	for d, q := range l.quotes {
		if code := codeOf(d); code != "" {
			d.Summary += " [" + string(code) + "]"
		}
		files, unquoted := map[string]*hcl.File{}, ""
		if q != nil {
			// HCL quotes from a file, so it gets one that is empty up to the line.
			at, above := *d.Subject, bytes.Repeat([]byte("\n"), d.Subject.Start.Line-1)
			at.Start.Byte, at.End.Byte = len(above)+q.from, len(above)+q.to
			d.Subject, files[at.Filename] = &at, &hcl.File{Bytes: append(above, q.line+"\n"...), Nav: q}
		} else if d.Subject != nil {
			unquoted, d.Subject = l.where(*d.Subject), nil // HCL would say that the source is not available
		}
		var one strings.Builder
		if err := hcl.NewDiagnosticTextWriter(&one, files, style.Width, style.Color).WriteDiagnostic(d); err != nil {
			return err
		}
		text.WriteString(strings.Replace(one.String(), "\n\n", "\n\n"+unquoted, 1))
	}
	_, err := text.WriteTo(w)
	return err
}

// where names a place whose line is not quoted.
func (l *List) where(at hcl.Range) string {
	text := fmt.Sprintf("  on %s line %d", at.Filename, at.Start.Line)
	if at.Start.Column > 1 {
		text += fmt.Sprintf(", column %d", at.Start.Column)
	}
	if file := l.files[at.Filename]; file != nil {
		if block := hcled.ContextString(file, at.Start.Byte); block != "" {
			text += ", in " + block
		}
	}
	return text + "\n\n"
}

// Record is a diagnostic as JSON output gives it.
type Record struct {
	Severity string `json:"severity"`
	Code     Code   `json:"code,omitempty"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Source   string `json:"source"`
}

// Records returns the diagnostics for a tool. It is never nil.
func (l *List) Records() []Record {
	records := []Record{}
	for d, q := range l.quotes {
		at := place(d)
		r := Record{"error", codeOf(d), d.Summary, d.Detail, at.Filename, at.Start.Line, at.Start.Column, ""}
		if d.Severity == hcl.DiagWarning {
			r.Severity = "warning"
		}
		if q != nil {
			r.Source = q.line
		}
		records = append(records, r)
	}
	return records
}
