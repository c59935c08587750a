package spec

import (
	"bytes"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/diag"
)

// Format indents and aligns a spec. Lines stay where they are, and the file keeps its encoding and
// the line ends that most of its lines have. It is not ok after an error.
func Format(filename string, data []byte, diags *diag.List) (formatted []byte, ok bool) {
	text := PlainText(data)
	if reportForeign(filename, text, diags) {
		return nil, false
	}
	// A wildcard may have named a patch or a file of variables, which must be neither quoted nor aligned.
	if !strings.EqualFold(path.Ext(filename), ".hcl") && !specBlock.Match(text) {
		diags.Code(diag.NotASpec).Errorf(diag.Start(filename), "File is not a spec", "Its name does not end in .hcl, and it has none of the blocks that mark a spec. Name only specs and their bases.")
		return nil, false
	}
	if Parse(filename, data, diags) == nil {
		return nil, false
	}
	if formatted = hclwrite.Format(ParsedText(data)); bytes.Equal(formatted, text) {
		return data, true
	}
	return savedLike(data, formatted), true
}

// ParsedText is the text to which the offsets in Parse's ranges refer.
func ParsedText(data []byte) []byte {
	return heredocOpener.ReplaceAll(PlainText(data), []byte("$1\n"))
}

// savedLike undoes PlainText: it gives text the encoding and the line ends of original.
func savedLike(original, text []byte) []byte {
	enc := encoding.Nop
	switch {
	case bytes.HasPrefix(original, []byte("\xff\xfe")):
		enc = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(original, []byte("\xfe\xff")):
		enc = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(original, []byte("\ufeff")):
		text = append([]byte("\ufeff"), text...)
	}
	// Neither fails: these encodings have every character.
	original, _ = enc.NewDecoder().Bytes(original)
	if 2*bytes.Count(original, []byte("\r\n")) > bytes.Count(original, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	text, _ = enc.NewEncoder().Bytes(text)
	return text
}
