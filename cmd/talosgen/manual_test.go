package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// manual has the text of each page by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob("../../docs/*.md")
	below, _ := filepath.Glob("../../docs/*/*.md")
	pages := map[string]string{}
	for _, path := range slices.Concat(top, below, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	for page, text := range pages {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			anchors := []string{""}
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, m[2]) {
				t.Errorf("%s has the dead link %s", page, m[0])
			}
		}
		if name := strings.TrimPrefix(page, "../../"); name != "README.md" && !strings.Contains(pages["../../README.md"], "("+name) {
			t.Errorf("the README does not lead to %s", name)
		}
	}
}

func TestCommandsAreAsTheManualSays(t *testing.T) {
	root, pages := newRoot(new(app)), manual(t)
	for _, cmd := range root.Commands() {
		pages["the help of "+cmd.Name()] = cmd.Example
		page := pages["../../docs/commands.md"]
		if cmd.Name() != "help" && !strings.Contains(page, "`"+cmd.Name()) {
			t.Errorf("commands.md lacks %s", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(page, "--"+flag.Name) {
				t.Errorf("commands.md lacks --%s of %s", flag.Name, cmd.Name())
			}
		})
	}
	mention, flag := regexp.MustCompile("(?m)(?:`|^ *)talosgen ([a-z]+)((?: +[^`#|&\n]*)?)(?:`|$| #)"), regexp.MustCompile(` --([a-z-]+)`)
	for page, text := range pages {
		for _, m := range mention.FindAllStringSubmatch(text, -1) {
			cmd, _, err := root.Find(m[1:2])
			if err != nil {
				if m[0][0] == '`' { // else it is a sentence
					t.Errorf("%s: %v", page, err)
				}
				continue
			}
			for _, name := range flag.FindAllStringSubmatch(m[2], -1) {
				if name[1] != "help" && cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no%s", page, m[1], name[0])
				}
			}
		}
	}
}
