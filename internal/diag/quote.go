package diag

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcled"
)

// quote is the line that a diagnostic is about, without secrets.
type quote struct {
	line     string
	from, to int    // the part of it that is meant
	block    string // the header of the block that it is in
}

// ContextString is how HCL asks for the block.
func (q *quote) ContextString(int) string { return q.block }

const (
	longestQuote  = 400
	longestDetail = 2000
	// A file is masked only near its quotes, since that is slow. The margin is longer than a private key.
	margin = 8 << 10
)

// A line with an error on it hides more than Mask does, since the error may be a misspelt name.
var misspeltSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:pas+w|secr|tok[en]{2}|(?-i:[a-z]Pass))\w*"?[ \t]*[=:][ \t]+"?([^\s"{\[|>][^"]*)`)
})

// shortDetail cuts the middle out of a detail that quotes a whole file. The remedy is at its end.
func shortDetail(detail string) string {
	if len(detail) > 4*margin {
		detail = detail[:2*margin] + "\n" + detail[len(detail)-2*margin:]
	}
	if detail = Scrub(detail); len(detail) > longestDetail {
		return strings.ToValidUTF8(detail[:longestQuote]+" … "+detail[len(detail)-longestQuote:], "")
	}
	return detail
}

// quotes yields the diagnostics without secrets. The quote is nil where the line is withheld or not at hand.
func (l *List) quotes(yield func(*hcl.Diagnostic, *quote) bool) {
	masked := maskedWindows{}
	for _, d := range l.Items() {
		d.Detail = shortDetail(d.Detail)
		d.Context, d.Expression = nil, nil // HCL would print the values of the expression's locals
		var q *quote
		if at := place(d); l.files[at.Filename] != nil && at.Start.Line > 0 && !l.Withholds(at) {
			q = masked.quote(l.files[at.Filename], at)
		}
		if !yield(d, q) {
			return
		}
	}
}

// window is three margins of a file.
type window struct {
	file  *hcl.File
	start int
}

// maskedWindows keeps those that have been masked, for the next quote from them.
type maskedWindows map[window][]byte

func (masked maskedWindows) quote(file *hcl.File, at hcl.Range) *quote {
	start, end := lineAround(file.Bytes, at.Start.Byte)
	w := window{file, max(0, start/margin-1) * margin}
	if masked[w] == nil {
		masked[w] = Mask(file.Bytes[w.start:min(w.start+3*margin, len(file.Bytes))])
	}
	line := mask(masked[w][start-w.start:min(end, start+longestQuote)-w.start], misspeltSecret())
	q := &quote{line: string(line), block: hcled.ContextString(file, at.Start.Byte)}
	if end-start > longestQuote {
		q.line = strings.ToValidUTF8(q.line, "") + " …"
	}
	q.from, q.to = max(0, min(at.Start.Byte-start, len(q.line)-1)), min(at.End.Byte-start, len(q.line))
	if at.Start.Byte-start >= longestQuote {
		q.from = len(q.line) - len("…")
	}
	return q
}

func lineAround(text []byte, offset int) (start, end int) {
	offset = min(offset, len(text))
	rest, _, _ := bytes.Cut(text[offset:], []byte("\n"))
	return bytes.LastIndexByte(text[:offset], '\n') + 1, offset + len(rest)
}
