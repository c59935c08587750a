package decide

import (
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestOrderOfTurns(t *testing.T) {
	turns := func(t *testing.T, w *world) string {
		showing("BeginStep")(w)
		var all []string
		for step := range strings.SplitSeq(runOf(Apply)(t, w), ", ") {
			if nodes, ok := strings.CutPrefix(step, "BeginStep "); ok {
				all = append(all, nodes)
			} else if strings.HasPrefix(step, "STOP") || strings.HasPrefix(step, "refused") {
				all = append(all, step)
			}
		}
		return steps(all...)
	}
	recovers := func(name NodeName) edit {
		return with(notReady(name), after("ApplyPlan ~config/"+string(name), objectOf(name, func(o *snapshot.KubeNode) { o.Ready = true })))
	}
	verifyAll(t, turns, []scenario{
		{"control planes singly, then workers", resized(w2, w1, cp3, cp2, cp1), "cp1, cp2, cp3, w1, w2"},
		{"a control plane that has left etcd goes before one that seems down", with(recovers(cp1), relabelled(cp1), etcdIs(snapshot.EtcdLeft, cp3), func(w *world) { w.dropMember(cp3) }), "cp3, cp1"},
		{"as many workers as may be down", with(built(w3), resized(cp1, cp2, w1, w2, w3), workerBudget(2)), "cp1, cp2, w1 w2, w3"},
		{"a harmless change reaches all workers at once", relabelled(cp1, cp2, w1, w2), "cp1, cp2, w1 w2"},
		{"one that could break them does not", with(patchedLive(w1), patchedLive(w2)), "w1, w2"},
		{"harmless changes come first", with(resized(w1), relabelled(w2)), "w2, w1"},
		{"new workers come together", with(never(w2), added(w2, w3)), "w2 w3"},
		{"new control planes do not", added(cp4, cp5), "cp4, cp5"},
		{"changes, additions, replacements, removals", with(built(cp4), added(cp5), dropped(cp1), replacing(cp2), resized(cp3), destroying(cp1, cp2)), "cp3, cp5, cp2, cp1"},
		{"a held node comes before its like", with(resized(w1, w2), heldByEarlierRun(w2)), "w2, w1"},
		{"a held control plane comes before a sick one that still votes", with(resized(cp1, cp2), notReady(cp1), heldByEarlierRun(cp2)), "cp2, cp1"},
		{"a held worker still comes after the control planes", with(resized(cp1, w2), heldByEarlierRun(w2)), "cp1, w2"},
		{"a dead control plane goes before a new one joins", with(added(cp4), off(cp3), removed(cp3)), "cp3, cp4"},
		{"a sick one that still votes goes last", with(built(cp4), resized(cp1), notReady(cp4), removed(cp4)), "cp1, cp4"},
		{"a dead member goes before a sick control plane restarts", with(resized(cp1), notReady(cp1), off(cp3), removed(cp3), downtimeAllowed), "cp3, cp1"},
		{"a worker that a change may mend comes first", with(resized(cp1), patchedLive(w2), recovers(w2)), "w2, cp1"},
		{"but after a control plane that needs mending too", with(resized(cp1), notReady(cp1), relabelled(w2), recovers(w2)), "cp1, w2"},
		{"a dead worker is replaced before a held one goes on", with(resized(cp1, w1), heldByEarlierRun(w1), hung(w2), replacing(w2)), "cp1, w2, w1"},
		{"and before a sick one that has only a change", with(patchedLive(w1), recovers(w1), newKubelet(w1), hung(w2), replacing(w2)), "w2, w1"},
		{"a dead worker is replaced after the control planes", with(resized(cp1), hung(w2), replacing(w2)), "cp1, w2"},
		{"a sick worker's kubelet does not overtake them", with(newKubelet(cp1), newKubelet(w2), recovers(w2)), "cp1, w2"},
	})
}
