package spec

import (
	"testing"
	"testing/fstest"

	"github.com/talosgen/talosgen/internal/diag"
)

// The functions that are ours rather than a library's must answer as Terraform's do.
func TestFunctions(t *testing.T) {
	files := fstest.MapFS{"note.txt": {Data: []byte("\ufeffa\r\nb")}, "t.tpl": {Data: []byte("${upper(who)}!")}}
	for expr, want := range map[string]string{
		`length("añb")`:                          "3",
		`length({ a = 1, b = "x" })`:             "2",
		`index(["a", "b"], "b")`:                 "1",
		`replace("a.b", ".", "-")`:               "a-b",
		`replace("a12", "/[0-9]+/", "#")`:        "a#",
		`lookup({ a = 1 }, "a")`:                 "1",
		`lookup({ a = 1 }, "b", "x")`:            "x",
		`one(["x"])`:                             "x",
		`fileexists("absent")`:                   "false",
		`sum([1, 2, 3])`:                         "6",
		`alltrue([true, false])`:                 "false",
		`anytrue([true, false])`:                 "true",
		`startswith("talos", "ta")`:              "true",
		`substr(sha256("a"), 0, 8)`:              "ca978112",
		`file("./note.txt")`:                     "a\nb",
		`templatefile("t.tpl", { who = "you" })`: "YOU!",
	} {
		var diags diag.List
		s := Load("cluster.hcl", []byte("defaults {\n description = "+expr+"\n}"), files.ReadFile, &diags)
		if got := s.Defaults.Description.String(); got != want {
			t.Errorf("%s = %q, want %q\n%v", expr, got, want, diags.Items())
		}
	}
}
