//go:build linux

package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

type jsonViolation struct {
	Kind, Message string
	Nodes         []string
	AllowedBy     string `json:"allowed_by"`
}

type jsonPlan struct {
	Cluster, Effect string
	Unchanged       int
	Changes         []struct {
		Effect, Role string
		Nodes        []string
		Causes       []struct{ Setting, Old, New, Effect string }
	}
	Violations []jsonViolation
}

type jsonEvent struct {
	Time                time.Time
	Type, Node, Message string
	Plan                *jsonPlan
	Violations          []jsonViolation
}

// applyAsJSON gives the events of a run by type, and the type of the last.
func (s *site) applyAsJSON(code int, args ...string) (events map[string][]jsonEvent, last string) {
	s.t.Helper()
	events = map[string][]jsonEvent{}
	for line := range strings.Lines(s.talosgen(code, append([]string{"apply", "--json", "--auto-approve"}, args...)...).stdout) {
		e := decode[jsonEvent](s.t, line)
		if e.Time.IsZero() || !slices.Contains([]string{"plan", "step", "note", "warning", "result", "done", "error"}, e.Type) {
			s.t.Errorf("an event lacks its time or a known type: %s", line)
		}
		events[e.Type], last = append(events[e.Type], e), e.Type
	}
	return events, last
}

// expectUnnamedDisk holds violations to the one of worker-01 losing its VM without consent.
func (s *site) expectUnnamedDisk(violations []jsonViolation) {
	s.t.Helper()
	if len(violations) != 1 || violations[0].Message == "" || !strings.HasPrefix(violations[0].AllowedBy, "--allow-destroy") {
		s.t.Fatalf("the violations are %+v", violations)
	}
	s.equal("the violation", "disk_not_named", violations[0].Kind)
	s.equal("its nodes", []string{"worker-01"}, violations[0].Nodes)
}

func TestLongOutputForPrograms(t *testing.T) {
	s := stageSite(t, 1, 1).build()

	s.play("a plan has the shape of a diff", func(s *scene) {
		s.run(tool(s.t, "git"), "init", "-q")
		s.write(".git/info/exclude", "/*\n!/cluster*.hcl\n")
		s.commitAll()
		s.raiseMemory()
		diff, plan := s.talosgen(0, "diff", "--format=json").stdout, s.talosgen(0, "plan", "--json").stdout
		keys := func(text string) []string {
			return slices.Sorted(maps.Keys(decode[map[string]json.RawMessage](s.t, text)))
		}
		s.equal("the keys", slices.Sorted(slices.Values(append(keys(diff), "violations"))), keys(plan))
		want := decode[jsonPlan](s.t, diff)
		want.Violations = []jsonViolation{}
		s.equal("the effect", "reboot", want.Effect)
		s.equal("the plan", want, decode[jsonPlan](s.t, plan))
		s.undo()
	})
	s.play("a plan lists its violations", func(s *scene) {
		s.expectUnnamedDisk(decode[jsonPlan](s.t, s.talosgen(0, "plan", "--json", "--replace=worker-01").stdout).Violations)

		s.edit(`"100GiB"`, `"50GiB"`)
		violations := decode[jsonPlan](s.t, s.talosgen(1, "plan", "--json").stdout).Violations
		if !slices.ContainsFunc(violations, func(v jsonViolation) bool {
			return v.Kind != "" && v.Message != "" && v.AllowedBy == "" && slices.Contains(v.Nodes, "worker-01")
		}) {
			s.t.Errorf("a disk shrinks, and the violations are %+v", violations)
		}
		s.undo()
	})
	s.play("an apply tells its steps", func(s *scene) {
		s.raiseMemory()
		events, last := s.applyAsJSON(0)
		s.expect("worker-01 down", "worker-01 up")
		s.equal("the last event", "done", last)
		if plans := events["plan"]; len(plans) != 1 || plans[0].Plan == nil || plans[0].Plan.Effect != "reboot" {
			s.t.Errorf("the plans are %+v", plans)
		}
		if !slices.ContainsFunc(events["step"], func(e jsonEvent) bool { return e.Node == "worker-01" && e.Message != "" }) {
			s.t.Errorf("the steps are %+v", events["step"])
		}
	})
	s.play("an apply tells why it is refused", func(s *scene) {
		events, last := s.applyAsJSON(1, "--replace=worker-01")
		s.expect()
		if last != "error" || len(events["done"]) > 0 || events["error"][0].Message == "" {
			s.t.Fatalf("the events are %+v", events)
		}
		s.expectUnnamedDisk(events["error"][0].Violations)
	})
	s.play("the log goes to stderr", func(s *scene) {
		s.secrets = slices.Concat(s.secrets, s.keysInState())
		logs := func(text string) bool { return strings.Contains("\n"+text, "\ndebug") }
		s.raiseMemory()
		quiet, loud := s.talosgen(0, "plan"), s.talosgen(0, "plan", "--debug")
		s.equal("the plan", quiet.stdout, loud.stdout)
		s.equal("there is a log without the flag", false, logs(quiet.stderr))
		for _, r := range []result{loud, s.apply("--debug"), s.talosgen(0, "status", "--debug")} {
			if !logs(r.stderr) || logs(r.stdout) {
				s.t.Errorf("stdout:\n%s\nstderr:\n%s", r.stdout, r.stderr)
			}
		}
	})
}
