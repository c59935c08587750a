//go:build unix

package e2e

import (
	"bufio"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
)

const columns = 100

// onTerminal runs talosgen for a person who says yes, and returns all that it has sent them.
func (s *shell) onTerminal(args ...string) string {
	s.t.Helper()
	return s.answering(" to go on: ", []string{"yes"}, args...)
}

// answering types an answer at each prompt with this end, and the last one for the rest.
func (s *shell) answering(prompt string, answers []string, args ...string) string {
	s.t.Helper()
	cmd := s.with("TERM=xterm").command(talosgen(s.t), args...)
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: columns}))
	defer terminal.Close()
	var sent strings.Builder
	for reader := bufio.NewReader(terminal); ; {
		c, err := reader.ReadByte()
		if err != nil {
			_ = cmd.Wait() // callers judge by the words
			return strings.ReplaceAll(sent.String(), "\r\n", "\n")
		}
		if sent.WriteByte(c); strings.HasSuffix(sent.String(), prompt) {
			must(terminal.WriteString(answers[0] + "\n"))
			answers = answers[min(1, len(answers)-1):]
		}
	}
}

var redraw = regexp.MustCompile(`^(?:\x1b\[(\d+)A)?\r\x1b\[K`)

// screen gives the lines that stay on a terminal.
func screen(sent string) (lines []string) {
	for line := range strings.Lines(sent) {
		if m := redraw.FindStringSubmatch(line); m != nil {
			up, _ := strconv.Atoi(m[1]) // none, if it does not move
			lines, line = lines[:len(lines)-up], line[len(m[0]):]
		}
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func TestColourIsForTerminals(t *testing.T) {
	t.Parallel()
	sh := goldenCase(t, "minimal").with("NO_COLOR=")
	sh.commitAll()
	sh.edit(`"8GiB"`, `"16GiB"`)
	sh.write("bad.hcl", "cluster {")
	for _, args := range [][]string{{"diff"}, {"render", "--check"}, {"validate", "-f", "bad.hcl"}} {
		contains(t, sh.onTerminal(args...), "\x1b[3")
		if plain := sh.with("NO_COLOR=1").onTerminal(args...) + sh.try(talosgen(t), args...).String(); strings.Contains(plain, "\x1b") {
			t.Errorf("%v has escapes with NO_COLOR or in a pipe: %q", args, plain)
		}
	}
	if out := sh.onTerminal("diff", "--format=markdown") + sh.onTerminal("diff", "--format=json"); strings.Contains(out, "\x1b") {
		t.Errorf("a format for tools has escapes: %q", out)
	}
	// A reader that leaves early ends it without a word.
	sh.edit("count    = 4", "count = 250", "/24", "/16", "first_ip = 111", "first_ip = 400")
	if r := sh.run("sh", "-c", `"$0" nodes --json | head -n 1`, talosgen(t)); r.String() != "[\n" {
		t.Errorf("into a pipe that closes: %s", r)
	}
}
