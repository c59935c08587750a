//go:build linux

package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

// background is a talosgen that runs while the test does something to it or to the cluster.
type background struct {
	site           *site
	cmd            *exec.Cmd
	stdin          io.Writer
	stdout, stderr transcript
	ended          chan struct{}
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// patience is how long a run may take before a test calls it hung.
const patience = 4 * time.Minute

// begin starts talosgen. If the test ends first, the run is killed.
func (s *site) begin(args ...string) *background {
	s.t.Helper()
	b := &background{site: s, cmd: s.command(talosgen(s.t), args...), ended: make(chan struct{})}
	b.cmd.Stdout, b.cmd.Stderr, b.stdin = &b.stdout, &b.stderr, must(b.cmd.StdinPipe())
	b.cmd.Cancel = func() error {
		killFamily(b.cmd.Process.Pid)
		return nil
	}
	s.check(b.cmd.Start())
	go func() {
		_ = b.cmd.Wait() // the exit code tells
		close(b.ended)
	}()
	s.t.Cleanup(func() { <-b.ended })
	return b
}

func (b *background) output() string { return b.stdout.String() + b.stderr.String() }

// until waits for something that must happen before the run ends.
func (b *background) until(what string, happened func() bool) {
	b.site.t.Helper()
	for start := time.Now(); !happened(); time.Sleep(20 * time.Millisecond) {
		if isClosed(b.ended) && !happened() || time.Since(start) > patience {
			b.site.t.Fatalf("talosgen %s did not get as far as %s:\n%s", strings.Join(b.cmd.Args[1:], " "), what, b.output())
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// wait gives the result of a run that may end either way.
func (b *background) wait() result {
	b.site.t.Helper()
	b.until("its end", func() bool { return isClosed(b.ended) })
	b.site.checkSecrets("the output", b.output())
	return result{b.stdout.String(), b.stderr.String(), b.cmd.ProcessState.ExitCode()}
}

// ends waits for this exit code and these words. The test goes on without them, to tell what became of the cluster.
func (b *background) ends(code int, words ...string) {
	b.site.t.Helper()
	r := b.wait()
	if r.code != code {
		b.site.t.Errorf("talosgen %s: exit code %d, want %d\n%s", strings.Join(b.cmd.Args[1:], " "), r.code, code, r)
	} else {
		contains(b.site.t, r.String(), words...)
	}
}

// kill ends talosgen, tofu and the providers at once, as a power cut would.
func (b *background) kill() {
	killFamily(b.cmd.Process.Pid)
	<-b.ended
}

// killFamily goes by parentage, since tofu has a process group of its own.
func killFamily(pid int) {
	_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it starts no other child
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(pid)+"\n") {
			killFamily(must(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
		}
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

// killedAt runs talosgen until a call hangs, and kills it there.
func (s *site) killedAt(fault lab.Fault, args ...string) {
	s.t.Helper()
	fault.Stall = true
	injection := s.lab.Inject(fault)
	defer injection.Release()
	run := s.begin(args...)
	run.until(fault.Call, func() bool { return isClosed(injection.Reached()) })
	run.kill()
}

// killedOnceConfigured applies until a node has got a config, and kills the run.
func (s *site) killedOnceConfigured(node string) {
	s.t.Helper()
	from := len(s.lab.Events())
	noReboot := s.lab.Inject(lab.Fault{Call: "^talos Reboot", Stall: true})
	defer noReboot.Release()
	run := s.begin("apply", "--auto-approve")
	run.until("the config of "+node, func() bool {
		return slices.Contains(s.lab.Events()[from:], lab.Event{Node: node, Event: "configured"})
	})
	run.kill()
}

// pausingCheck is a rollout's check that waits while the spec's folder has the file "pause".
const pausingCheck = `check = ["sh", "-c", "while [ -e pause ]; do touch paused; sleep 0.05; done"]`

// paused starts talosgen, and returns when it is in its first check.
func (s *site) paused(args ...string) *background {
	s.t.Helper()
	s.check(os.RemoveAll(s.path("paused")))
	s.write("pause", "")
	s.t.Cleanup(func() { _ = os.Remove(s.path("pause")) })
	run := s.begin(args...)
	run.until("the check", func() bool {
		_, err := os.Stat(s.path("paused"))
		return err == nil
	})
	return run
}

// goOn lets the check pass.
func (b *background) goOn() *background {
	b.site.t.Helper()
	b.site.check(os.Remove(b.site.path("pause")))
	return b
}

// asking starts talosgen, and returns when it has asked its question.
func (s *site) asking(args ...string) *background {
	s.t.Helper()
	run := s.begin(args...)
	run.until("its question", func() bool { return strings.HasSuffix(run.stderr.String(), " to go on: ") })
	return run
}

func (b *background) answer(word string) *background {
	must(io.WriteString(b.stdin, word+"\n"))
	return b
}
