package spec

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/talosgen/talosgen/internal/diag"
)

// ReadFunc reads a file by its path from the spec's folder, with forward slashes.
type ReadFunc func(path string) ([]byte, error)

// PlainText gives a file's text as UTF-8 with LF line ends, however an editor saved it.
func PlainText(data []byte) []byte {
	// Neither transformer fails: what cannot be decoded is left for the parser to point at.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return []byte(lineEnds.Replace(string(text)))
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// HCL refuses the invisible space that an editor leaves after <<EOT.
	heredocOpener = regexp.MustCompile(`(<<-?\w+)[ \t]+\n`)
)

// Parse reads HCL syntax. It returns nil when there is an error.
func Parse(filename string, data []byte, diags *diag.List) *hclsyntax.Body {
	text := ParsedText(data)
	if refusal := CheckSyntax(filename, text); refusal != nil {
		diags.AddFile(filename, &hcl.File{Bytes: text})
		withholdUnparsed(filename, text, diags)
		diags.Add(refusal)
		return nil
	}
	file, problems := hclsyntax.ParseConfig(text, filename, hcl.InitialPos)
	diags.AddFile(filename, file)
	if problems.HasErrors() {
		withholdUnparsed(filename, text, diags)
		dropQuotedWords(problems, diags)
	}
	for _, p := range problems {
		switch {
		case strings.HasPrefix(p.Summary, "Invalid character"):
			p.Detail += " Retype it, and save the file as UTF-8."
		case p.Summary == "Invalid multi-line string":
			p.Summary, p.Detail = "Unclosed quote", "The text that begins on this line has no closing quote. Add one, or use a <<-EOT heredoc for several lines."
		default:
			continue
		}
		// After either, the parser is lost and its other messages are noise.
		diags.Add(p)
		return nil
	}
	if diags.Add(problems...); problems.HasErrors() {
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// relativePath cleans a path that the spec names.
func relativePath(name string) (string, error) {
	name = strings.ReplaceAll(name, `\`, "/")
	if name == "" || path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, ":/") {
		return "", fmt.Errorf("%q is not a path from the spec's folder: write one, so that every machine renders the same module", name)
	}
	return path.Clean(name), nil
}

// readText reads a file that the spec names.
func (l *loader) readText(name string) (text []byte, wasUTF8 bool, err error) {
	data, err := l.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, fmt.Errorf("there is no file %s: check the path, which starts at the folder of the file that has it", path.Join(l.dir, name))
	} else if err != nil {
		return nil, false, err
	}
	if text = PlainText(data); !utf8.Valid(text) || bytes.ContainsRune(text, 0) {
		return nil, false, fmt.Errorf("the file %s is not UTF-8 text: save it as UTF-8", path.Join(l.dir, name))
	}
	return text, utf8.Valid(data), nil
}
