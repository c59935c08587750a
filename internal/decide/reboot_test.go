package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestReboot(t *testing.T) {
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"every node in turn", asItIs, steps(rebootOf("cp1"), rebootOf("cp2"), rebootOf("cp3"), rebootOf("w1"), rebootOf("w2"))},
		{"the spec's other changes wait", with(resized(w1), added(w3), only("worker")), steps(rebootOf("w1"), rebootOf("w2"))},
		{"the state lacks the bootstrap of the only control plane", with(never(cp2, cp3, w2), bootstrapUnrecorded, downtimeAllowed), steps(rebootOf("cp1"), rebootOf("w1"))},
		{"no cluster", newCluster, "refused: no_cluster"},
		{"a cluster without etcd", notBootstrapped, "refused: not_built"},
		{"a node that is not built", with(added(w3), only("w3")), "refused: not_built"},
		{"an unknown node", only("w9"), "refused: no_such_node_or_pool w9"},
		{"a node that does not answer", with(off(w1), only("w1")), "refused: cannot_reboot w1 (w1 unreachable)"},
		{"a node with other keys", answersAs(w1, snapshot.OtherCA), "refused: state_has_other_keys w1"},
		{"the only control plane", never(cp2, cp3), "refused: api_would_stop cp1 unless --allow-downtime"},
	})
	verifyAll(t, jobsOf(RebootNodes), []scenario{
		{"a staged config is shown", with(stagedAndUndone(w1), only("w1")), "w1 Reboot (reboot asked: reboot; staged config takes hold: reboot)"},
	})
}
