//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// recordedStep is a plan of the whole module, or some actions with the plan that they apply. Its
// situations have only the nodes that differ from the situation before.
type recordedStep struct {
	Before  situation
	Plan    *recordedPlan    `json:",omitzero"`
	Kind    string           `json:",omitzero"`
	Actions []recordedAction `json:",omitzero"`
	After   *situation       `json:",omitzero"`
}

// recordedPlan spells an address as "part/key".
type recordedPlan struct {
	Destroy                          bool     `json:",omitzero"`
	Targets, Replace, Imports, Verbs []string `json:",omitzero"`
}

type recordedAction struct {
	Node, Peer, Taint string   `json:",omitzero"`
	Release, Way      int      `json:",omitzero"`
	Force             bool     `json:",omitzero"`
	Addresses, Slots  []string `json:",omitzero"`
}

// The parts of the lines of --debug that are recorded.
type (
	loggedAddress struct{ Part, Key string }
	loggedImport  struct{ Address loggedAddress }
	loggedPlan    struct {
		Request struct {
			Destroy          bool
			Targets, Replace []loggedAddress
			Imports          []loggedImport
		}
		Changes []struct {
			loggedAddress
			Verb string
		}
	}
	loggedAction struct {
		Node, Name, Image string
		Force             bool
		Way               int
		Peer, Source      struct{ Name string }
		New               []struct{ Value string }
		Plan              loggedPlan
		Imports           []loggedImport
		Addresses         []loggedAddress
		VMs               []struct {
			Node  string
			Slots []string
		}
	}
	loggedLine struct {
		Msg, Action string
		With        json.RawMessage
		Failed      []string
		Answers     struct {
			Plan struct {
				Value     loggedPlan
				At, Error string
			}
		}
	}
)

var (
	modelParts   = []string{"secrets", "endpoint", "bootstrap", "kubeconfig", "identity", "vm", "instance", "first config", "config"}
	worldActions = strings.Fields(`ApplyPlan Import CompleteRecords ForgetRecords StartVM DeleteVM Cordon Drain Uncordon SwapTaints DeleteNode
		SyncManifests RunCheck Install Upgrade Reboot ShutDown WipeEtcd LeaveEtcd RemoveMember RestartKubelet RecoverEtcd`)
)

// spell leaves out the parts that the model lacks.
func spell(addresses ...loggedAddress) (spelled []string) {
	for _, a := range addresses {
		if slices.Contains(modelParts, a.Part) {
			spelled = append(spelled, a.Part+"/"+a.Key)
		}
	}
	return spelled
}

func spellImports(imports []loggedImport) (spelled []string) {
	for _, i := range imports {
		spelled = append(spelled, spell(i.Address)...)
	}
	return spelled
}

// reduce gives nil for a plan that is only about such parts.
func (p *loggedPlan) reduce() *recordedPlan {
	r := p.Request
	plan := &recordedPlan{Destroy: r.Destroy, Targets: spell(r.Targets...), Replace: spell(r.Replace...), Imports: spellImports(r.Imports)}
	if len(r.Targets) > 0 && len(plan.Targets) == 0 {
		return nil
	}
	for _, c := range p.Changes {
		for _, address := range spell(c.loggedAddress) {
			plan.Verbs = append(plan.Verbs, c.Verb+" "+address)
		}
	}
	return plan
}

// recorder writes down the steps of runs on one site.
type recorder struct {
	surveyor
	lines   bytes.Buffer
	written map[string]nodeRow
	// open is the step whose actions are under way, and hasBegun is set once they have made a call.
	open     *recordedStep
	hasBegun bool
}

// newRecorder writes its file when the test has passed.
func newRecorder(s *site, path string) *recorder {
	r := &recorder{surveyor: surveyor{site: s, numbers: map[string][]string{}}}
	s.t.Cleanup(func() {
		if !s.t.Failed() {
			s.check(os.MkdirAll(filepath.Dir(path), 0o755))
			s.check(os.WriteFile(path, r.lines.Bytes(), 0o644))
		}
	})
	return r
}

// record is site.talosgen, and records the steps.
//
// A situation must be taken while talosgen stands still. So its stderr is a pipe with room for one
// write, which is looked at before it is taken out. talosgen logs each call before it makes it, and
// so cannot act until the line that announces the action has been dealt with.
func (r *recorder) record(code int, args ...string) result {
	r.t.Helper()
	pipe := func() (from, to *os.File) {
		var ends [2]int
		r.check(unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC))
		must(unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, os.Getpagesize()))
		return os.NewFile(uintptr(ends[0]), "from"), os.NewFile(uintptr(ends[1]), "to")
	}
	log, stderr := pipe()
	copied, copyTo := pipe()
	defer func() { _, _, _ = log.Close(), copied.Close(), copyTo.Close() }()
	var stdout, progress strings.Builder
	cmd := r.command(talosgen(r.t), append(slices.Clone(args), "--debug")...)
	cmd.Stdout, cmd.Stderr = &stdout, stderr
	r.check(cmd.Start())
	r.check(stderr.Close())

	var text []byte
	for piece := make([]byte, os.Getpagesize()); ; {
		size, err := unix.Tee(int(log.Fd()), int(copyTo.Fd()), len(piece), 0)
		if err == unix.EINTR { //nolint:errorlint // an Errno
			continue
		} else if r.check(err); size == 0 {
			break
		}
		text = append(text, piece[:must(copied.Read(piece))]...)
		for line, rest, found := bytes.Cut(text, []byte("\n")); found; line, rest, found = bytes.Cut(text, []byte("\n")) {
			if entry, isDebug := bytes.CutPrefix(line, []byte("debug ")); isDebug {
				r.follow(decode[loggedLine](r.t, string(entry)))
			} else {
				progress.WriteString(string(line) + "\n")
			}
			text = rest
		}
		must(log.Read(piece))
	}
	_ = cmd.Wait()
	end := result{stdout.String(), progress.String(), cmd.ProcessState.ExitCode()}
	if end.code != code {
		r.t.Fatalf("talosgen %s: exit code %d, want %d\n%s", strings.Join(args, " "), end.code, code, end)
	}
	return end
}

func (r *recorder) follow(line loggedLine) {
	isAnother := r.open != nil && line.Action == r.open.Kind && !r.hasBegun
	switch {
	case line.Msg == "call":
		r.hasBegun = true
	case r.open == nil || isAnother:
	case len(line.Failed) > 0: // by a fault that the model has not been told of
		r.open = nil
	case slices.Contains([]string{"look", "wait", "do", "stop", "done"}, line.Msg):
		r.open.After = new(r.settled())
		r.keep(r.open)
		r.open = nil
	}
	if plan := &line.Answers.Plan; plan.At != "" && plan.Error == "" {
		r.keep(&recordedStep{Before: r.settled(), Plan: plan.Value.reduce()})
	}
	if line.Msg == "do" && slices.Contains(worldActions, line.Action) {
		if r.open == nil {
			r.open, r.hasBegun = &recordedStep{Before: r.settled(), Kind: line.Action}, false
		}
		r.note(decode[loggedAction](r.t, string(line.With)))
	}
}

func (r *recorder) note(a loggedAction) {
	action := recordedAction{
		Node: a.Node + a.Name + a.Source.Name, Peer: a.Peer.Name, Release: r.release(a.Image), Way: a.Way, Force: a.Force,
		Addresses: append(spell(a.Addresses...), spellImports(a.Imports)...),
	}
	if len(a.New) > 0 {
		action.Taint = a.New[0].Value
	}
	switch r.open.Kind {
	case "ApplyPlan":
		if r.open.Plan = a.Plan.reduce(); r.open.Plan == nil {
			r.open = nil
		}
	case "CompleteRecords":
		for _, vm := range a.VMs {
			r.open.Actions = append(r.open.Actions, recordedAction{Node: vm.Node, Slots: vm.Slots})
		}
	default:
		r.open.Actions = append(r.open.Actions, action)
	}
}

func (r *recorder) keep(step *recordedStep) {
	for _, s := range []*situation{&step.Before, step.After} {
		if s == nil {
			continue
		}
		rows := maps.Clone(s.Nodes)
		for name := range r.written {
			rows[name] = s.Nodes[name] // an empty row is that of a node which has gone
		}
		differing := maps.Clone(rows)
		maps.DeleteFunc(differing, func(name string, row nodeRow) bool { return row == r.written[name] })
		s.Nodes, r.written = differing, rows
	}
	r.check(json.NewEncoder(&r.lines).Encode(step))
}
