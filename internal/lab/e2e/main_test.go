package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

// scratch lasts for the whole run.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "talosgen-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var (
	buildOnce  = sync.OnceValues(func() (string, error) { return tools.BuildTalosgen(scratch) })
	configOnce = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "tofurc")
		return path, tools.WriteCLIConfig(path)
	})
)

// need gives what find finds, and otherwise ends the test.
func need(t testing.TB, find func() (string, error)) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs other programs")
	}
	path, err := find()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

func tool(t testing.TB, name string) string {
	t.Helper()
	return need(t, func() (string, error) { return tools.Find(name) })
}

func toolIn(t testing.TB, environment, name string) string {
	t.Helper()
	return need(t, func() (string, error) { return tools.FindIn(environment, name) })
}

func talosgen(t testing.TB) string {
	t.Helper()
	return need(t, func() (string, error) { return must(buildOnce()), nil })
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// shell runs programs in a folder, with none of the caller's settings for them.
type shell struct {
	t   testing.TB
	dir string
	env []string
}

func newShell(t testing.TB) *shell {
	t.Helper()
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return slices.ContainsFunc([]string{"TF_", "PROXMOX_", "PM_", "TALOS", "KUBE", "GIT_"}, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	if _, measures := t.(*testing.B); !measures {
		env = append(env, thrift...)
	}
	return &shell{t, t.TempDir(), append(env, "CHECKPOINT_DISABLE=1")}
}

// thrift spares tofu and its providers, which start thousands of times, what no test looks at: eager
// garbage collection, new keys for the socket between them, and trace logs.
var thrift = []string{
	"GOGC=400", "TF_DISABLE_PLUGIN_TLS=1",
	"TF_LOG_SDK=error", "TF_LOG_SDK_PROTO=error", "TF_LOG_SDK_FRAMEWORK=error", "TF_LOG_SDK_MUX=error", "TF_LOG_SDK_HELPER_SCHEMA=error",
}

// in returns the shell in a folder below its own.
func (s *shell) in(dir string) *shell { return &shell{s.t, s.path(dir), s.env} }

func (s *shell) with(env ...string) *shell { return &shell{s.t, s.dir, slices.Concat(s.env, env)} }

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s *shell) read(name string) string { return string(must(os.ReadFile(s.path(name)))) }

func (s *shell) write(name, content string) {
	s.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(content), 0o644)); err != nil {
		s.t.Fatal(err)
	}
}

// edit replaces text in the spec: old, new, old, new.
func (s *shell) edit(pairs ...string) {
	s.t.Helper()
	text := s.read("cluster.hcl")
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			s.t.Fatalf("the spec has no %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	s.write("cluster.hcl", text)
}

type result struct {
	stdout, stderr string
	code           int
}

func (r result) String() string { return r.stdout + r.stderr }

func (s *shell) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// try runs a program that may fail.
func (s *shell) try(program string, args ...string) result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs a program that must succeed.
func (s *shell) run(program string, args ...string) result {
	s.t.Helper()
	r := s.try(program, args...)
	if r.code != 0 {
		s.t.Fatalf("%s %s: exit code %d\n%s", filepath.Base(program), strings.Join(args, " "), r.code, r)
	}
	return r
}

func decode[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return v
}

// shared gives a file of the design folder beside the repository, which a clone may lack.
func shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(tools.Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs other people's files, which are not part of the repository: %v", err)
	}
	return path
}
