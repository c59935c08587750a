package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func forgetting(nodes ...NodeName) edit { return func(w *world) { w.opts.Lost = nodes } }

func lostWithHost(nodes ...NodeName) edit {
	return with(forgetting(nodes...), off(nodes...), forEach(nodes, func(w *world, name NodeName) { silentHost(specNodeOf(name).Host)(w) }))
}

func TestForget(t *testing.T) {
	images := func(w *world) {
		w.state.HostFiles = []snapshot.HostFile{{Address: snapshot.PartImage.Of("pve1"), Host: "pve1"}, {Address: snapshot.PartImage.Of("pve3"), Host: "pve3"}}
	}
	verifyAll(t, runOf(Forget), []scenario{
		{"etcd, Kubernetes, and the state last", lostWithHost(cp2, w2), "RemoveMember cp2, DeleteNode cp2 w2, ForgetRecords config/cp2 config/w2 vm/cp2 vm/w2"},
		{"its host's images go too", with(lostWithHost(cp3), images), "RemoveMember cp3, DeleteNode cp3, ForgetRecords image/pve3 config/cp3 vm/cp3"},
		{"a second run finishes the first", with(lostWithHost(cp3), unregistered(cp3), func(w *world) { w.dropMember(cp3) }), "DeleteNode cp3, ForgetRecords config/cp3 vm/cp3"},
		{"without a majority, only the state", lostWithHost(cp2, cp3), "ForgetRecords config/cp2 config/cp3 vm/cp2 vm/cp3"},
		{"an unknown node", forgetting(w3), "refused: no_such_node_in_state w3"},
		{"the node answers", with(lostWithHost(cp3), back(cp3), unregistered(cp3)), "refused: node_alive cp3"},
		{"its kubelet reports", with(lostWithHost(cp3), back(cp3), mute(cp3)), "refused: node_alive cp3"},
		{"its host answers", with(forgetting(cp3), off(cp3)), "refused: host_answers cp3"},
		{"Proxmox does not answer at all", with(lostWithHost(cp3), noAnswerFrom(proxmoxAPI)), "refused: proxmox_unreachable"},
		{"the majority comes back while the question waits", with(lostWithHost(cp3), off(cp2), after(theQuestion, back(cp2))), "STOP quorum_returned"},
		{"it comes back while the question waits", with(lostWithHost(cp3), after(theQuestion, back(cp3))), "STOP node_alive cp3"},
	})
	verifyAll(t, warningsOf(Forget), []scenario{
		{"etcd serves", lostWithHost(cp3), ""},
		{"etcd does not", lostWithHost(cp2, cp3), "only state forgets"},
	})
}
