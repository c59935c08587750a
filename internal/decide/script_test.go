package decide

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// scenario is a row of a table: a case in plain words, how it differs from the healthy cluster, and what comes of it.
type scenario struct {
	name  string
	given edit
	want  string
}

// outcome runs a command in a world, and puts one side of the result into words.
type outcome func(*testing.T, *world) string

func verifyAll(t *testing.T, outcomeIn outcome, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			w := healthyWorld()
			s.given(w)
			if got := outcomeIn(t, w); got != s.want {
				t.Errorf("\n got: %s\nwant: %s", got, s.want)
			}
		})
	}
}

func proposed(c Command, words func(*Proposal) string) outcome {
	return func(t *testing.T, w *world) string { return words(c.Review(w.survey(t, c), w.opts)) }
}

func refusalsOf(c Command) outcome {
	return proposed(c, func(p *Proposal) string { return listed(p.Violations, violationWords) })
}

func warningsOf(c Command) outcome {
	return proposed(c, func(p *Proposal) string { return listed(p.Warnings, noticeWords) })
}

func jobsOf(c Command) outcome {
	return proposed(c, func(p *Proposal) string { return listed(p.Jobs, jobWords) })
}

// runOf lists what a command does to the cluster, why it stops, and what it then undoes.
func runOf(c Command) outcome {
	return func(t *testing.T, w *world) string {
		s := w.survey(t, c)
		p := c.Review(s, w.opts)
		if len(p.Violations) > 0 {
			return "refused: " + listed(p.Violations, violationWords)
		}
		w.fire(theQuestion)
		past, cause := w.follow(t, s, nil, func(past Past) Decision { return c.Next(p, s, past, w.opts) })
		if cause != nil || w.interrupted {
			w.interrupted = false
			w.follow(t, s, past, func(past Past) Decision { return Undo(p, s, past, w.opts, cause) })
		}
		return strings.Join(w.log, ", ")
	}
}

// script is what a test has arranged to happen during a run.
type script struct {
	triggers []trigger
	mishaps  map[string]mishap
	// shows are kinds of action to list beside those that change the cluster, and hides those to leave out.
	shows, hides []string
	// startsWithState is for a command that does not read the state by itself.
	startsWithState, interrupted bool
	log                          []string
}

// trigger makes its edit once: after the action whose words begin in some way, or else at a time.
type trigger struct {
	action string
	at     time.Time
	edit   edit
}

type mishap struct{ noEffect, fails bool }

// theQuestion stands for the time between the review and the first action.
const theQuestion = "the question"

func after(action string, edits ...edit) edit {
	return func(w *world) { w.triggers = append(w.triggers, trigger{action: action, edit: with(edits...)}) }
}

func in(delay time.Duration, edits ...edit) edit {
	return func(w *world) { w.triggers = append(w.triggers, trigger{at: w.now.Add(delay), edit: with(edits...)}) }
}

func failing(action string) edit    { return mishapAt(action, mishap{noEffect: true, fails: true}) }
func unanswered(action string) edit { return mishapAt(action, mishap{fails: true}) }
func ignored(action string) edit    { return mishapAt(action, mishap{noEffect: true}) }

func mishapAt(action string, m mishap) edit {
	return func(w *world) {
		if w.mishaps == nil {
			w.mishaps = map[string]mishap{}
		}
		w.mishaps[action] = m
	}
}

func showing(kinds ...string) edit { return func(w *world) { w.shows = append(w.shows, kinds...) } }
func hiding(kinds ...string) edit  { return func(w *world) { w.hides = append(w.hides, kinds...) } }
func ctrlC(w *world)               { w.interrupted = true }

func (w *world) fire(action string) {
	for i := 0; i < len(w.triggers); i++ {
		if due := w.triggers[i]; due.action != "" && strings.HasPrefix(action, due.action) || due.action == "" && !due.at.After(w.now) {
			w.triggers = slices.Delete(w.triggers, i, i+1)
			due.edit(w)
			w.settle()
			i--
		}
	}
}

func (w *world) survey(t *testing.T, c Command) *snapshot.Snapshot {
	s := snapshot.New(w.spec)
	if w.startsWithState {
		s.LookedAt = w.now
		w.look(s, snapshot.Query{State: true})
	}
	w.follow(t, s, nil, func(past Past) Decision { return c.Survey(s, past, w.opts) })
	return s
}

func (w *world) pass(d time.Duration) time.Time {
	w.now = w.now.Add(d)
	w.fire("")
	return w.now
}

func (w *world) follow(t *testing.T, s *snapshot.Snapshot, past Past, next func(Past) Decision) (Past, *Stop) {
	for range 2000 {
		if w.interrupted {
			return past, nil
		}
		s.Now = w.pass(time.Millisecond)
		switch d := next(past).(type) {
		case Look:
			s.LookedAt = w.pass(time.Millisecond)
			w.look(s, d.Query)
		case Wait:
			s.LookedAt = w.pass(5 * time.Second)
			w.look(s, d.Query)
		case Do:
			past = append(past, w.attempt(d)...)
		case Stop:
			w.log = append(w.log, stopWords(d))
			return past, &d
		case Done:
			return past, nil
		}
	}
	t.Fatalf("the run does not end: %v", w.log[:min(len(w.log), 30)])
	return nil, nil
}

func (w *world) attempt(actions Do) (attempts Past) {
	began, kind, words := w.pass(time.Millisecond), kindOfAction(actions[0]), actionWords(actions)
	shown := actions[0].Reach() == World || kind == "Notify" || slices.Contains(w.shows, kind)
	if shown && !slices.Contains(w.hides, kind) {
		w.log = append(w.log, words)
	}
	var luck mishap
	for action, m := range w.mishaps {
		if strings.HasPrefix(words, action) {
			luck = m
		}
	}
	ended := w.pass(time.Millisecond)
	for _, action := range actions {
		attempt := Attempt{Action: action, Began: began, Ended: ended}
		if !luck.noEffect && !w.do(action) || luck.fails {
			attempt.Err = errors.New("scripted failure")
		}
		attempts = append(attempts, attempt)
	}
	w.fire(words)
	return attempts
}
