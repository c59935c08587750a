package diag

import (
	"bytes"
	"io"
	"regexp"

	"github.com/hashicorp/hcl/v2"
)

// Style says how text is shown. The zero value suits a pipe: no wrapping and no colour.
type Style struct {
	Width uint
	Color bool
}

// Print writes the diagnostics for a person, each with the line that it is about.
func (l *List) Print(w io.Writer, style Style) error {
	items, files := l.quotable()
	var text bytes.Buffer
	if err := hcl.NewDiagnosticTextWriter(&text, files, style.Width, style.Color).WriteDiagnostics(items); err != nil {
		return err
	}
	_, err := w.Write(longQuote.ReplaceAll(text.Bytes(), []byte("$1 …")))
	return err
}

// longQuote is a quoted line that would fill the screen.
var longQuote = regexp.MustCompile(`(?m)^( *\d+: [^\n\x1b]{400})[^\n\x1b]+$`)

// Record is a diagnostic as JSON output gives it.
type Record struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Source   string `json:"source"`
}

// Records returns the diagnostics for a tool. It is never nil.
func (l *List) Records() []Record {
	items, files := l.quotable()
	records := make([]Record, len(items))
	for i, d := range items {
		at := place(d)
		records[i] = Record{"error", d.Summary, d.Detail, at.Filename, at.Start.Line, at.Start.Column, ""}
		if d.Severity == hcl.DiagWarning {
			records[i].Severity = "warning"
		}
		if file := files[at.Filename]; file != nil {
			start, end := lineAround(file.Bytes, at.Start.Byte)
			records[i].Source = string(file.Bytes[start:end])
		}
	}
	return records
}

// quotable returns the diagnostics cut to one line each, and their files, without secrets.
func (l *List) quotable() (hcl.Diagnostics, map[string]*hcl.File) {
	items, files := l.Items(), map[string]*hcl.File{}
	for _, d := range items {
		d.Detail = string(Mask([]byte(d.Detail)))
		d.Context, d.Expression = nil, nil // HCL would print the values of the expression's locals
		at := place(d)
		file := l.files[at.Filename]
		if file == nil {
			continue
		}
		if files[at.Filename] == nil {
			files[at.Filename] = &hcl.File{Bytes: Mask(file.Bytes), Nav: file.Nav}
		}
		start, end := lineAround(file.Bytes, at.Start.Byte)
		at.Start.Byte, at.End.Byte = max(start, min(at.Start.Byte, end-1)), min(at.End.Byte, end)
		d.Subject = &at
	}
	return items, files
}

func lineAround(text []byte, offset int) (start, end int) {
	offset = min(offset, len(text))
	rest, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	return bytes.LastIndexByte(text[:offset], '\n') + 1, offset + len(rest)
}
