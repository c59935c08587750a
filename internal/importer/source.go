package importer

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// source is a file, and the form in which diagnostics quote it. A fork can give a secret any name,
// so all is hidden until it has been read as something harmless.
type source struct {
	text, shown []byte
}

func newSource(text []byte, tokens hclsyntax.Tokens) *source {
	s := &source{text: text, shown: bytes.Repeat([]byte("*"), len(text))}
	for i, c := range text {
		if strings.IndexByte(" \t\n\"=:,[]{}", c) >= 0 {
			s.shown[i] = c
		}
	}
	for _, t := range tokens {
		switch t.Type {
		case hclsyntax.TokenComment:
			s.fill(t.Range, ' ')
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
			s.fill(t.Range, '*')
		}
	}
	return s
}

func (s *source) fill(r hcl.Range, with byte) {
	for i := r.Start.Byte; i < min(r.End.Byte, len(s.text)); i++ {
		if s.text[i] != '\n' {
			s.shown[i] = with
		}
	}
}

func (in *input) reveal(r hcl.Range) {
	if s := in.sources[r.Filename]; s != nil && r.CanSliceBytes(s.text) {
		copy(r.SliceBytes(s.shown), r.SliceBytes(s.text))
	}
}

var (
	leadingKey = regexp.MustCompile(`(?m)^[ \t{]*"?[a-z][a-z0-9_-]{0,40}"?[ \t]*[=:][ \t"\[{]`)
	quotedWord = regexp.MustCompile(`"[^"\s]{3,}"`)
)

// revealKeys shows the names that begin lines, in a file that could not be parsed.
func (s *source) revealKeys() {
	for _, m := range leadingKey.FindAllIndex(s.text, -1) {
		copy(s.shown[m[0]:m[1]], s.text[m[0]:m[1]])
	}
}

// scrub hides the words of the file that a parser's message repeats.
func (s *source) scrub(detail string) string {
	return quotedWord.ReplaceAllStringFunc(detail, func(quoted string) string {
		if word := []byte(strings.Trim(quoted, `"`)); bytes.Contains(s.text, word) && !bytes.Contains(s.shown, word) {
			return `"***"`
		}
		return quoted
	})
}

// publish gives the diagnostics the files to quote.
func (in *input) publish() {
	for name, s := range in.sources {
		in.diags.AddFile(name, &hcl.File{Bytes: s.shown})
	}
}
