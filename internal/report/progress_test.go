package report

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
)

// transcript is a UI for a run that shows no plan and asks nothing.
type transcript struct {
	UI
	lines []string
}

func (t *transcript) Notef(format string, args ...any) {
	t.lines = append(t.lines, fmt.Sprintf(format, args...))
}
func (t *transcript) Warnf(format string, args ...any) { t.Notef("Warning: "+format, args...) }
func (t *transcript) Step(node, text string)           { t.Notef("%s: %s", node, text) }

func TestAWaitIsToldOnce(t *testing.T) {
	ui, start := new(transcript), time.Now()
	p := replayPrinter(ui)
	waitFor := func(kind decide.ProblemKind) decide.Wait {
		return decide.Wait{Since: start, Problems: []decide.Problem{{Node: "cp-01", Kind: kind}}}
	}
	etcd := decide.Wait{Since: start, For: decide.AwaitsEtcd}
	for second, decision := range []decide.Decision{
		etcd, waitFor(decide.GoingDown), waitFor(decide.GoingDown), waitFor(decide.NotReady), etcd, etcd,
		decide.Do{decide.FinishStep{Healthy: []decide.NodeName{"cp-01"}}},
	} {
		p.Snapshot.Now = start.Add(time.Duration(second) * time.Second)
		p.Decided(p.Snapshot, decision)
	}
	want := []string{"cp-01: waiting: it is going down", "cp-01: waiting: it is not Ready", "Waiting for etcd to agree on its members.", "cp-01: healthy"}
	if !slices.Equal(ui.lines, want) {
		t.Errorf("got %q", ui.lines)
	}
}

func TestEveryNoticeHasWords(t *testing.T) {
	for _, kind := range kindsIn[decide.NoticeKind](t, "notice.go", "NoticeKind") {
		ui := new(transcript)
		replayPrinter(ui).notify(decide.Notice{Kind: kind, Nodes: []decide.NodeName{"cp-01"}, Left: new(decide.Proposal)})
		if len(ui.lines) != 1 {
			t.Errorf("%s: %q", kind, ui.lines)
		}
	}
}
