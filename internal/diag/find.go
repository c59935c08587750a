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

// LineIn finds the words in their order, each within the section of the one before, and gives the line of the
// last, counted from 1. It is 0 when they are not there.
func (c Clue) LineIn(text []byte) int {
	text = commentLine.ReplaceAll(text, nil)
	if end := c.end(text, 0); end >= 0 {
		return 1 + bytes.Count(text[:end], []byte("\n"))
	}
	return 0
}

func (c Clue) end(text []byte, from int) int {
	const mostTries = 100 // of one word, so that a huge patch takes no longer than a few readings
	if len(c) == 0 {
		return from
	}
	for range mostTries {
		if from = endOfWord(text, c[0], from); from < 0 {
			break
		}
		if end := c[1:].end(text[:endOfSection(text, from)], from); end >= 0 {
			return end
		}
	}
	return -1
}

// endOfSection goes by indentation. A line that opens a section has what is indented below it, and any other
// has its neighbours too.
func endOfSection(text []byte, at int) int {
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	first, _, _ := bytes.Cut(text[start:], []byte("\n"))
	opens := bytes.HasSuffix(bytes.TrimSpace(first), []byte(":"))
	end := min(start+len(first)+1, len(text))
	for line := range bytes.Lines(text[end:]) {
		word := bytes.TrimSpace(line)
		isNeighbour := indent(line) == indent(first) && !bytes.HasPrefix(word, []byte("- "))
		if len(word) > 0 && indent(line) < indent(first) || opens && isNeighbour && len(word) > 0 || string(word) == "---" {
			break
		}
		end += len(line)
	}
	return end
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

// Narrow gives the line that has a clue within a patch of a known file, or within the locals that patches are made
// from. Without one it gives the whole place.
func (l *List) Narrow(at hcl.Range, clue Clue) hcl.Range {
	file := l.files[at.Filename]
	if file == nil {
		return at
	}
	for _, r := range append([]hcl.Range{at}, l.withheld...) {
		if r.Filename != at.Filename || r != at && r.Overlaps(at) {
			continue
		}
		if line := clue.LineIn(r.SliceBytes(file.Bytes)); line == 1 && r == at {
			return at
		} else if line > 0 {
			return LineOf(at.Filename, file.Bytes, r.Start.Line+line-1)
		}
	}
	return at
}
