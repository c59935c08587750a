package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestKeepsEtcd(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"every control plane is off", off(cp1, cp2, cp3), ""},
		{"every control plane is off, and the state has sent none a config", with(off(cp1, cp2, cp3), adopted(cp1, cp2, cp3)), ""},
		{"every control plane is deleted", with(deletedByHand(cp1), deletedByHand(cp2), deletedByHand(cp3)), "etcd_data_lost"},
		{"every control plane is empty", etcdIs(snapshot.EtcdEmpty, cp1, cp2, cp3), "etcd_data_lost"},
		{"the only control plane was reset", with(never(cp2, cp3), answersAs(cp1, snapshot.Maintenance)), "etcd_data_lost"},
		{"the only control plane is replaced", with(never(cp2, cp3), replacing(cp1)), "no_control_plane_left cp1"},
		{"the only control plane makes way for a new one", with(never(cp2, cp3), added(cp2), removed(cp1)), ""},
		{"all three are replaced in turn", replacing(cp1, cp2, cp3), ""},
		{"all three are replaced, and the endpoint with them", with(replacing(cp1, cp2, cp3), func(w *world) { w.spec.Endpoint = "https://new" }),
			"no_control_plane_left cp1 cp2 cp3"},
		{"one of three is deleted", deletedByHand(cp3), ""},
		{"two of three are deleted", with(deletedByHand(cp2), deletedByHand(cp3)), "no_quorum"},
		{"one is deleted, and another only stopped", with(off(cp2), deletedByHand(cp3)), ""},
		{"two deleted ones are removed", with(vanished(cp2), vanished(cp3), notInSpec(cp2, cp3)), "no_quorum"},
		{"two stopped ones are to be replaced", with(off(cp2, cp3), replacing(cp2, cp3)), "no_quorum"},
	})
}

func TestKeepsAPI(t *testing.T) {
	const refused = "api_would_stop cp1 unless --allow-downtime"
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"one of three restarts", resized(cp1), ""},
		{"one of two restarts", with(never(cp3), resized(cp1)), refused},
		{"the only one restarts", with(never(cp2, cp3), resized(cp1)), refused},
		{"the only one restarts, with downtime allowed", with(never(cp2, cp3), resized(cp1), downtimeAllowed), ""},
		{"the only one changes live", with(never(cp2, cp3), patchedLive(cp1)), ""},
		{"the only one is off, and would restart once it is on", with(never(cp2, cp3), off(cp1), patchedForReboot(cp1)), refused},
		{"new ones join only afterwards", with(never(cp2, cp3), added(cp2, cp3), resized(cp1)), refused},
		{"a healthy one goes only afterwards", with(removed(cp3), resized(cp1)), ""},
		{"a dead one goes first", with(off(cp3), removed(cp3), resized(cp1)), refused},
		{"a worker restarts beside the only one", with(never(cp2, cp3), resized(w1)), ""},
	})
}

func TestEndpointWarnings(t *testing.T) {
	onCP1 := func(w *world) {
		w.state.Endpoint, w.spec.Endpoint = "https://192.0.2.11:6443", "https://192.0.2.11:6443"
	}
	verifyAll(t, warningsOf(Apply), []scenario{
		{"the endpoint is a VIP", resized(cp1), ""},
		{"its node restarts", with(onCP1, resized(cp1)), "endpoint is on node cp1"},
		{"its node is replaced", with(onCP1, replacing(cp1)), "endpoint is on node cp1"},
		{"another node restarts", with(onCP1, resized(cp2)), ""},
		{"its node is the only one, which is asked about anyway", with(onCP1, never(cp2, cp3), resized(cp1)), ""},
		{"the endpoint changes", newEndpoint(w1), "endpoint changes"},
	})
}
