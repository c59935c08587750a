package decide

import (
	"testing"
	"time"
)

func TestStartCluster(t *testing.T) {
	stopped := off(cp1, cp2, cp3, w1, w2)
	const started = "StartVM cp1 cp2 cp3, StartVM w1 w2"
	verifyAll(t, runOf(StartCluster), []scenario{
		{"the control planes together, and then the workers", stopped, started},
		{"it is up already", asItIs, ""},
		{"the hosts have started some", off(cp2, w1), "StartVM cp2, StartVM w1"},
		{"a node that the power cut has left cordoned", with(stopped, heldByEarlierRun(w1)), steps(started, "Uncordon w1")},
		{"a host boots late", with(stopped, hostDown(pve3), in(10*time.Second, hostUp(pve3))), "StartVM cp1 cp2, StartVM w1 w2"},
		{"one stays down", with(stopped, hostDown(pve2)), "StartVM cp1 cp3, StartVM w1"},
		{"two do", with(stopped, hostDown(pve2), hostDown(pve3)), "refused: host_unreachable cp2 w2"},
		{"a drained host's nodes stay off", with(pve1Drained, stopped), "StartVM cp1 cp2 cp3, StartVM w2"},
		{"Proxmox has no quorum", with(stopped, func(w *world) { w.datacenter.Quorate = false }), "refused: proxmox_has_no_quorum"},
		{"a start that its host has been quicker at", with(stopped, unanswered("StartVM")), started},
		{"a node stays down", with(stopped, mute(w1)), steps(started, "STOP not_up_again (w1 unreachable)")},
		{"a stranger has a node's ID", with(stopped, idReused(w1)), "refused: recorded_id_taken w1"},
	})
}
