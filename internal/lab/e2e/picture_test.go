//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "draw the README's picture again")

// TestLongPictureIsReal makes the change that the README shows, and compares the screen.
func TestLongPictureIsReal(t *testing.T) {
	s := siteOn(t, 250)
	s.apply("--parallelism=8")
	s.write(".gitignore", "/*\n!/cluster*\n")
	s.commitAll()
	s.seen = len(s.lab.Events())
	s.edit(`"8GiB"`, `"16GiB"`, "count    = 4", "count    = 5")
	var lines []string
	for _, command := range []string{"diff", "apply"} {
		lines = append(append(lines, "\x1b[1m$ talosgen "+command+"\x1b[0m"), screen(s.with("NO_COLOR=").onTerminal(command))...)
		lines = append(lines, "")
	}
	s.equal("the restarts", times(1, sevenNodes[3:]...), s.judge(1)["down"])

	// Only the backups' paths differ from run to run.
	text := regexp.MustCompile(regexp.QuoteMeta(s.dir)+`\S*[^\s.]`).ReplaceAllString(strings.Join(lines[:len(lines)-1], "\n"), "…")
	path, picture := inRepository("docs/demo.svg"), draw(strings.Split(text, "\n"))
	if *update {
		s.check(os.WriteFile(path, []byte(picture), 0o644))
	}
	if diff := cmp.Diff(string(must(os.ReadFile(path))), picture); diff != "" {
		t.Errorf("run \"go test -C internal/lab ./e2e -run %s -update\" (-kept +now):\n%s", t.Name(), diff)
	}
}

func draw(lines []string) string {
	paint := strings.NewReplacer("\x1b[0m", "</tspan>", "\x1b[1m", `<tspan fill="#fff" font-weight="bold">`,
		"\x1b[31m", `<tspan fill="#ff7b72">`, "\x1b[32m", `<tspan fill="#7ee787">`, "\x1b[33m", `<tspan fill="#e3b341">`, "\x1b[36m", `<tspan fill="#79c0ff">`)
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13" fill="#c9d1d9">
<rect width="100%%" height="100%%" rx="6" fill="#0d1117"/>
`, 8*columns+32, 18*len(lines)+28)
	for i, line := range lines {
		if line != "" {
			fmt.Fprintf(&svg, "<text x=\"16\" y=\"%d\" xml:space=\"preserve\">%s</text>\n", 28+18*i, paint.Replace(html.EscapeString(line)))
		}
	}
	return svg.String() + "</svg>\n"
}
