package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"talosgen": main}) }

// TestScripts runs the scripts in testdata. Each starts with the minimal example as cluster.hcl.
func TestScripts(t *testing.T) {
	example, err := os.ReadFile("../../golden/minimal/cluster.hcl")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { return os.WriteFile(env.WorkDir+"/cluster.hcl", example, 0o644) },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "edit": edit},
	})
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// edit FILE OLD NEW replaces text, in which \n and \r stand for line ends.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	ends := strings.NewReplacer(`\n`, "\n", `\r`, "\r")
	text, old := ts.ReadFile(args[0]), ends.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s has no %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, ends.Replace(args[2]))), 0o644))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for commands := []*cobra.Command{newRoot(new(app))}; len(commands) > 0; commands = append(commands[1:], commands[0].Commands()...) {
		var help strings.Builder
		path := commands[0].CommandPath()
		code := run(append(strings.Fields(path)[1:], "--help"), nil, &help, &help)
		if _, example, _ := strings.Cut(help.String(), "Examples:\n"); code != 0 || !strings.Contains(strings.Split(example, "\n\n")[0], path) {
			t.Errorf("%s has no example:\n%s", path, &help)
		}
	}
}
