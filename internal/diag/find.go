package diag

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Clue is the words by which a place is found in YAML or HCL: keys from the outside in, and perhaps a value.
type Clue []string

var commentLine = regexp.MustCompile(`(?m)^[ \t]*#.*`)

// LineIn finds the words in their order, and gives the line of the last, counted from 1. It is 0 when one is missing.
func (c Clue) LineIn(text []byte) int {
	text = commentLine.ReplaceAll(text, nil)
	end := 0
	for _, word := range c {
		if end = endOfWord(text, word, end); end < 0 {
			return 0
		}
	}
	return 1 + bytes.Count(text[:end], []byte("\n"))
}

// endOfWord skips the places where word is part of a longer name.
func endOfWord(text []byte, word string, from int) int {
	inName := func(i int) bool {
		return i >= 0 && i < len(text) && strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789-_", rune(bytes.ToLower(text[i : i+1])[0]))
	}
	for word != "" {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			return -1
		}
		if start, end := from+i, from+i+len(word); !inName(start-1) && !inName(end) {
			return end
		}
		from += i + 1
	}
	return from
}

// Narrow gives the line within a place of a known file that has a clue, or else the whole place.
func (l *List) Narrow(at hcl.Range, clue Clue) hcl.Range {
	file := l.files[at.Filename]
	if file == nil {
		return at
	}
	line := clue.LineIn(at.SliceBytes(file.Bytes))
	if line <= 1 {
		return at
	}
	return LineOf(at.Filename, file.Bytes, at.Start.Line+line-1)
}
