package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestApplyWithoutAHost(t *testing.T) {
	third := hostDown(pve3)
	verifyAll(t, runOf(Apply), []scenario{
		{"nothing to do", third, ""},
		{"a worker elsewhere is resized", with(third, resized(w1)), resizeOf("w1")},
		{"no control plane is", with(third, resized(cp1, cp3, w1)), resizeOf("w1")},
		{"nor is its config changed", with(third, patchedLive(cp1)), ""},
		{"the workers wait for the control planes' new Kubernetes", with(third, newKubelet(cp1), newKubelet(w1)), ""},
		{"the workers that are away use up the budget", with(hostDown(pve2), resized(w1)), ""},
		{"a larger budget", with(hostDown(pve2), workerBudget(2), resized(w1)), resizeOf("w1")},
		{"a live change does not need it", with(hostDown(pve2), patchedLive(w1)), "ApplyPlan ~config/w1"},
		{"no node is added there", with(third, added(w3)), ""},
		{"no VM changes without Proxmox's quorum", with(third, resized(w1), func(w *world) { w.datacenter.Quorate = false }), ""},
		{"one that has left the spec is let go of", with(never(cp3), third, func(w *world) {
			w.spec.Hosts, w.state.HostFiles = w.spec.Hosts[:2], []snapshot.HostFile{{Address: snapshot.Address{Part: snapshot.PartImage, Key: "pve3"}, Host: pve3}}
		}), steps(lastly, "ForgetRecords image/pve3")},
		{"a host that Proxmox takes to be up", with(silentHost(pve3), resized(w1)), "refused: host_unreachable cp3"},
		{"a drained host's nodes stay as they are", pve1Drained, ""},
		{"one that has migrated still changes", with(pve1Drained, patchedLive(cp1)), "ApplyPlan ~config/cp1"},
		{"one that is off does not", with(pve1Drained, resized(w1)), ""},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"down", third, "host is unseen cp3 pve3"},
		{"drained", pve1Drained, "host stays drained cp1 w1 pve1"},
	})
	verifyAll(t, refusalsOf(RebootNodes), []scenario{{"a reboot needs every node", pve1Drained, "host_is_drained w1 pve1"}})
}

func TestAVMThatWasMoved(t *testing.T) {
	failedOver := with(underHA(w1), movedTo(pve2, w1))
	named := wantOf(w1, func(n *snapshot.SpecNode) { n.NamesHost = true })
	verifyAll(t, jobsOf(Apply), []scenario{
		{"stays", failedOver, ""},
		{"unless the spec names its host", with(failedOver, named), "w1 ChangeVM Detaches Disturbs (host: live)"},
		{"and that is up", with(never(cp1), failedOver, named, hostDown(pve1)), ""},
		{"or the spec moves it", with(failedOver, wantOf(w1, func(n *snapshot.SpecNode) { n.Host = pve3 })), "w1 ChangeVM Detaches Disturbs (host: live)"},
	})
	verifyAll(t, warningsOf(Apply), []scenario{{"is reported", failedOver, "VM was moved w1 pve2"}})
	verifyAll(t, runOf(Apply), []scenario{
		{"is resized through HA", with(failedOver, resized(w1)), steps("Cordon w1, Drain w1, ShutDown w1 through Proxmox, ApplyPlan ~vm/w1, Uncordon w1", lastly)},
	})
}
