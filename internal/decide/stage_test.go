package decide

import "testing"

func TestAfterAnAction(t *testing.T) {
	verifyAll(t, runOf(Apply), []scenario{
		{"a failed backup stops the run", with(resized(w1), failing("BackUpState")), "STOP failed"},
		{"a failed apply is not tried again", with(patchedLive(w1), patchedLive(w2), unanswered("ApplyPlan")), "ApplyPlan ~config/w1, STOP failed"},
		{"the state must be readable after an apply", with(added(w3), after("ApplyPlan", noAnswerFrom(stateFile))), "ApplyPlan +vm/w3 +config/w3, STOP state_unreadable"},
	})
}

func TestAStopSaysHowFarTheRunGot(t *testing.T) {
	extent := func(t *testing.T, w *world) string {
		s := w.survey(t, Apply)
		p := Apply.Review(s, w.opts)
		_, cause := w.follow(t, s, nil, func(past Past) Decision { return Apply.Next(p, s, past, w.opts) })
		if cause == nil {
			t.Fatal("the run did not stop")
		}
		return phrase(nodeWords(cause.Step), wordIf(cause.Untouched, "untouched"))
	}
	verifyAll(t, extent, []scenario{
		{"before any step", with(resized(w1), failing("BackUpState")), "untouched"},
		{"at the first gate", with(resized(w1), hung(cp1)), "w1 untouched"},
		{"in the second step", with(resized(w1, w2), failing("Drain w2")), "w2"},
	})
}
