package main

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// terminalSize is zero for a pipe, a file, and a terminal that knows no escapes.
func terminalSize(w io.Writer) (width, height int) {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return max(width, 0), max(height, 0)
}

// styleOf wraps and colours for a terminal only.
func styleOf(w io.Writer) diag.Style {
	width, _ := terminalSize(w)
	return diag.Style{Width: uint(min(width, 100)), Color: width > 0 && os.Getenv("NO_COLOR") == ""}
}

type colour string

const (
	red    colour = "\x1b[31m"
	green  colour = "\x1b[32m"
	yellow colour = "\x1b[33m"
	cyan   colour = "\x1b[36m"
)

func (c colour) paint(text string) string { return string(c) + text + "\x1b[0m" }

var effectColours = map[string]colour{
	spec.Create.String(): green, spec.Live.String(): cyan,
	spec.Reboot.String(): yellow, spec.Upgrade.String(): yellow,
	spec.Replace.String(): red, spec.Destroy.String(): red,
}

// show prints a result. On a terminal it colours the effects in a table and the lines of a diff.
func (a *app) show(text string) error {
	if styleOf(a.stdout).Color {
		text = paintChanges(text)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

func paintChanges(text string) string {
	lines, inHunk := strings.Split(text, "\n"), false
	for i, line := range lines {
		inHunk = strings.HasPrefix(line, "@@ ") || inHunk && line != ""
		switch effect, rest, isRow := strings.Cut(line, "  "); {
		case inHunk && line[0] == '+':
			lines[i] = green.paint(line)
		case inHunk && line[0] == '-':
			lines[i] = red.paint(line)
		case isRow && effectColours[effect] != "":
			lines[i] = effectColours[effect].paint(effect) + "  " + rest
		}
	}
	return strings.Join(lines, "\n")
}
