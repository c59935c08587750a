//go:build unix

package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

var (
	firstSeed = flag.Int("soak.from", 0, "the first seed of TestLongSoak, a multiple of ten")
	seeds     = flag.Int("soak.seeds", 3, "how many seeds TestLongSoak runs")
)

// seedsPerCluster follow each other on one cluster, so that edits land on what faults have left.
const seedsPerCluster = 10

// TestLongSoak draws edits and faults. However often a rollout is cut short, one more apply ends it,
// and what judge demands holds throughout.
func TestLongSoak(t *testing.T) {
	for from, end := *firstSeed, *firstSeed+*seeds; from < end; from += seedsPerCluster {
		t.Run(fmt.Sprint("from seed ", from), func(t *testing.T) {
			newSoak(t, from).rounds(from, min(from+seedsPerCluster, end))
		})
	}
}

func newSoak(t *testing.T, from int) *soak {
	line := []string{"1.13", "1.12"}[from/seedsPerCluster%2]
	k := &soak{site: runningSite(t, releases[line], 2), release: releases[line], values: map[string]int{}}
	k.base, k.undisturbed = k.read("cluster.hcl"), k.talosgen
	return k
}

func (k *soak) rounds(from, end int) {
	for seed := from; seed < end && !k.t.Failed(); seed++ {
		k.Rand = rand.New(rand.NewPCG(uint64(seed), 0))
		k.round(seed)
	}
}

type soak struct {
	*site
	*rand.Rand
	release
	base string
	// values counts how often each edit has been drawn.
	values map[string]int
	// undisturbed runs the command that ends a round.
	undisturbed func(code int, args ...string) result
}

var soakEdits = []string{"talos", "extension", "kubernetes", "memory", "cores", "disk", "env", "label", "move", "workers", "control planes", "at once", "replace cp-02", "replace worker-01"}

func (k *soak) odd(edit string) int { return k.values[edit] % 2 }

// writeSpec goes from the first spec to the one that the edits so far make.
func (k *soak) writeSpec() {
	k.write("cluster.hcl", k.base)
	kubernetes := k.kubernetes
	if n := k.values["kubernetes"]; n > 0 {
		kubernetes = fmt.Sprint(strings.TrimRight(k.nextKubernetes, "0123456789"), n)
	}
	k.edit(k.talos, []string{k.talos, k.nextTalos}[k.odd("talos")], k.kubernetes, kubernetes,
		`"8GiB"`, fmt.Sprintf(`"%dGiB"`, 8+k.odd("memory")), `"100GiB"`, fmt.Sprintf(`"%dGiB"`, 100+k.values["disk"]),
		"3 # control planes", fmt.Sprint(3+k.odd("control planes")), "2 # workers", fmt.Sprint(2+k.odd("workers")))
	k.set("cp", fmt.Sprint("cores = ", 2+k.odd("cores")))
	k.set("worker", []string{"", `extensions = ["btrfs"]`}[k.odd("extension")], fmt.Sprintf(`node "worker-02" { host = "pve-%d" }`, 2+k.odd("move")))
	k.set("rollout", fmt.Sprint("max_unavailable_workers = ", 1+k.odd("at once")))
	k.add(fmt.Sprintf("defaults {\nlabels = { a = \"%d\" }\npatches = [{ machine = { env = { A = \"%d\" } } }]\n}", k.values["label"], k.values["env"]))
}

func (k *soak) round(seed int) {
	var edits, deletable []string
	args := []string{"apply", "--auto-approve", "--timeout=2m"}
	for _, i := range k.Perm(len(soakEdits))[:1+k.IntN(3)] {
		edit := soakEdits[i]
		edits, k.values[edit] = append(edits, edit), k.values[edit]+1
		if node, ok := strings.CutPrefix(edit, "replace "); ok {
			args, deletable = append(args, "--replace="+node), append(deletable, node)
		} else if last := map[string]string{"workers": "worker-03", "control planes": "cp-04"}[edit]; last != "" && k.odd(edit) == 0 {
			deletable = append(deletable, last)
		}
	}
	args = append(args, "--allow-destroy="+strings.Join(deletable, ","))
	k.writeSpec()

	var story strings.Builder
	var faults []string
	for range 1 + k.IntN(2) {
		fault, struck := k.disturbed(args, &story)
		if !struck {
			break // the run got to its end
		}
		faults = append(faults, fault)
	}
	k.t.Logf("seed %d: edits %q, %d faults %q", seed, edits, len(faults), faults)
	defer func() {
		if k.t.Failed() {
			k.t.Logf("the runs that were disturbed:\n%s\n%v", &story, k.lab.Events())
		}
	}()
	story.WriteString(k.undisturbed(0, args...).String())
	for node, restarts := range k.judge(1+k.odd("at once"), deletable...)["down"] {
		if restarts > 2 && !slices.Contains(deletable, node) {
			k.t.Errorf("%s restarted %d times", node, restarts)
		}
	}
	k.settled()
}

// soakCalls are what faults strike, each with about as many as a short rollout makes.
var soakCalls = []struct {
	call  string
	among int
}{
	{`^(PUT|POST|DELETE) |^talos (ApplyConfiguration|Upgrade|Install|Shutdown|Reboot|EtcdLeaveCluster|EtcdRemoveMemberByID|EtcdSnapshot)`, 14},
	{`^(PUT|POST|DELETE) |^talos (Upgrade|Install|Shutdown|Reboot|EtcdLeaveCluster)`, 4},
	{`.`, 250},
}

// disturbed runs talosgen with one fault, and reports whether that struck.
func (k *soak) disturbed(args []string, story *strings.Builder) (name string, struck bool) {
	calls := soakCalls[k.IntN(len(soakCalls))]
	fault := lab.Fault{Call: calls.call, Skip: k.IntN(calls.among), After: k.IntN(2) == 0, Stall: true}
	killAtLine, delay := -1, time.Duration(k.IntN(1500))*time.Millisecond
	switch name = []string{"SIGKILL in a call", "SIGKILL in a step", "500", "stall"}[k.IntN(4)]; name {
	case "SIGKILL in a step":
		killAtLine, fault.Call = k.IntN(10), "^$"
	case "500":
		fault.Stall = false
	}
	injection := k.lab.Inject(fault)
	defer injection.Release()
	fmt.Fprintf(story, "== %s %+v\n", name, fault)

	cmd := k.command(talosgen(k.t), args...)
	progress := must(cmd.StderrPipe())
	k.check(cmd.Start())
	ended, atLine := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for lines, i := bufio.NewScanner(progress), 0; lines.Scan(); i++ {
			if fmt.Fprintln(story, lines.Text()); i == killAtLine {
				close(atLine)
			}
		}
		_ = cmd.Wait()
	}()
	lasts := func(d time.Duration) {
		select {
		case <-ended:
		case <-time.After(d):
		}
	}
	select {
	case <-ended:
		select {
		case <-injection.Reached():
			return name, true
		default:
		}
		if !cmd.ProcessState.Success() {
			k.t.Fatalf("it failed before any fault:\n%s", story)
		}
		return name, false
	case <-atLine:
		lasts(delay)
	case <-injection.Reached():
	}
	switch name {
	case "500":
		lasts(2 * delay)
	case "stall":
		lasts(6 * time.Second) // longer than talosgen waits for a node's answer
	default:
		_ = cmd.Process.Signal(syscall.SIGKILL)
		<-ended
	}
	injection.Release()
	<-ended
	return name, true
}
