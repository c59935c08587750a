package diag

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	const uuid = "0b7e5c1a-77aa-4c0e-9d55-3f1f0c2d8e41"
	stars := strings.Repeat("*", len(uuid))
	for _, c := range []struct{ name, variable, value, message, want string }{
		{"a token's secret", "PROXMOX_VE_API_TOKEN", "root@pam!ci=" + uuid + "\n", "root@pam!ci sent " + uuid, "root@pam!ci sent " + stars},
		{"only the secret half", "PROXMOX_VE_API_TOKEN", uuid, "got " + uuid, "got " + stars},
		{"only the ID", "PROXMOX_VE_API_TOKEN", "root@pam!ci", "root@pam!ci is no token", "root@pam!ci is no token"},
		{"a password", "PROXMOX_VE_PASSWORD", "hunter22", "bad login hunter22.", "bad login ********."},
		{"a passphrase", "TALOSGEN_STATE_PASSPHRASE", "four plain words here", "(four plain words here)", "(*********************)"},
		{"a password that is a word of ours", "PROXMOX_VE_PASSWORD", "proxmox", "set it in the proxmox block", "set it in the proxmox block"},
		{"another token", "", "", "as ci@pve!x=hunter22 failed", "as ci@pve!x=******** failed"},
		{"a URL", "", "", "cannot reach postgres://u:hunter22@db/x: check it", "cannot reach postgres://u:********@db/x: check it"},
		{"a line that tofu quotes", "", "", `3:   password = "hunter22"`, `3:   password = "********"`},
		{"a variable", "", "", "DB_PASSWORD=hunter22 is wrong: unset it", "DB_PASSWORD=******** is wrong: unset it"},
		{"a config that a node quotes", "", "", "no token: unknown keys found during decoding:\nauth:\n  password: hunter22\n\nUpgrade it.", "no token: unknown keys found during decoding:\nauth:\n  password: ********\n\nUpgrade it."},
		{"a secret that YAML took for an alias", "", "", "unknown anchor 'hunter22' referenced", "unknown anchor '********' referenced"},
		{"an image", "", "", "installer:v1.13.9@sha256:ab is gone", "installer:v1.13.9@sha256:ab is gone"},
		{"advice", "", "", "there are no credentials: set a token", "there are no credentials: set a token"},
		{"advice after a user's name", "", "", `there is no file db-secret: "ls" lists them`, `there is no file db-secret: "ls" lists them`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			if got := Scrub(c.message); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// A message is any text in the program with three words in a row. Each is also tried with a name
// such as "token" wherever it takes a value.
func TestScrubLeavesEveryMessageOfOursWhole(t *testing.T) {
	sentence, verb := regexp.MustCompile(`[a-z]+ [a-z]+ [a-z]+`), regexp.MustCompile(`%[svw]:`)
	commands, _ := filepath.Glob("../../cmd/*/*.go")
	packages, _ := filepath.Glob("../*/*.go")
	messages := 0
	for _, name := range append(commands, packages...) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok || !sentence.MatchString(literal.Value) {
				continue
			}
			text, _ := strconv.Unquote(literal.Value)
			messages++
			if text = verb.ReplaceAllString(text, "token:"); Scrub(text) != text {
				t.Errorf("%s would print\n%s", name, Scrub(text))
			}
		}
	}
	if messages < 100 {
		t.Errorf("found only %d messages", messages)
	}
}
