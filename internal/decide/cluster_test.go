package decide

import (
	"net/netip"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestOnlyABlankVMGoesWithoutItsName(t *testing.T) {
	const refused = "disk_not_named w3 unless --allow-destroy"
	anew := with(blankVM(w3), planned(snapshot.Replace, snapshot.PartVM, w3))
	halfMade := with(anew, off(w3), vmRecordOf(w3, func(r *snapshot.VMRecord) { r.Tainted = true }))
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"in maintenance mode", anew, ""},
		{"stopped, so that it cannot be asked", with(anew, off(w3)), refused},
		{"silent", with(anew, mute(w3)), refused},
		{"in maintenance mode, and somebody else made it", with(anew, vmOf(w3, func(vm *snapshot.VM) { vm.Tagged = false })), refused},
		{"in maintenance mode, and known to Kubernetes", with(anew, func(w *world) { w.objects[w3] = &snapshot.KubeNode{} }), refused},
		{"in maintenance mode after it had a config", with(built(w3), unregistered(w3), answersAs(w3, snapshot.Maintenance),
			planned(snapshot.Replace, snapshot.PartVM, w3)), refused},
		{"its creation failed", halfMade, ""},
		{"its creation failed, and Kubernetes cannot be asked", with(halfMade, noAnswerFrom(kubernetesAPI)), refused},
		{"its creation failed, and yet it runs", with(halfMade, back(w3), mute(w3)), refused},
	})
}

// onDHCP gives a node no address but the one that its guest agent reports.
func onDHCP(name NodeName) edit {
	return with(wantOf(name, func(n *snapshot.SpecNode) { n.Address, n.LeaseOf = netip.Addr{}, n.MAC }),
		vmOf(name, func(vm *snapshot.VM) { vm.Lease, vm.Addresses = vm.Addresses[0], nil }))
}

func TestWhereANodeIs(t *testing.T) {
	elsewhere := netip.MustParseAddr("192.0.2.77")
	addressOfW2 := func(t *testing.T, w *world) string { return See(w.survey(t, Status)).Node(w2).Address.String() }
	moved := wantOf(w2, func(n *snapshot.SpecNode) { n.Address = elsewhere })
	verifyAll(t, addressOfW2, []scenario{
		{"where the spec says", asItIs, "192.0.2.22"},
		{"at its old address until it is rebuilt", moved, "192.0.2.22"},
		{"at the new one once its VM has that", with(moved, vmOf(w2, func(vm *snapshot.VM) { vm.Addresses[0] = elsewhere })), "192.0.2.77"},
		{"at its latest lease", with(onDHCP(w2), vmOf(w2, func(vm *snapshot.VM) { vm.Lease = elsewhere })), "192.0.2.77"},
		{"where it was configured, if the agent is silent", with(onDHCP(w2), vmOf(w2, func(vm *snapshot.VM) { vm.Lease = netip.Addr{} })), "192.0.2.22"},
		{"where its cloud-init drive says, if nothing else knows it", with(notInState(w2), notInSpec(w2)), "192.0.2.22"},
	})
	verifyAll(t, runOf(RebootNodes), []scenario{
		{"nodes on DHCP are found through a restart", with(onDHCP(cp1), onDHCP(w1), only("cp1", "w1")), steps(rebootOf("cp1"), rebootOf("w1"))},
	})
}

func TestTheLaterOfTwoAnswersCounts(t *testing.T) {
	stateOfW1 := func(then edit, q snapshot.Query) outcome {
		return func(t *testing.T, w *world) string {
			s := w.survey(t, Status)
			then(w)
			s.LookedAt = w.pass(time.Second)
			w.look(s, q)
			n := See(s).Node(w1)
			return phrase(wordIf(n.VM.Running, "runs"), wordIf(n.IsOurs(), "answers"))
		}
	}
	n := specNodeOf(w1)
	verifyAll(t, stateOfW1(off(w1), snapshot.Query{VMs: []snapshot.VMQuery{{ID: n.VMID}}}), []scenario{{"its host says that it has stopped", asItIs, ""}})
	verifyAll(t, stateOfW1(back(w1), snapshot.Query{Talos: []snapshot.NodeAt{{Name: w1, Address: n.Address}}}), []scenario{
		{"it answers after it was seen off", off(w1), "runs answers"},
	})
}

func TestWhetherAClusterExists(t *testing.T) {
	exists := func(t *testing.T, w *world) string { return wordIf(See(w.survey(t, Apply)).Exists(), "exists") }
	verifyAll(t, exists, []scenario{
		{"before the first apply", newCluster, ""},
		{"by the state, with all VMs off", off(cp1, cp2, cp3), "exists"},
		{"by etcd, though the state lacks the bootstrap", bootstrapUnrecorded, "exists"},
		{"configured and not bootstrapped", with(bootstrapUnrecorded, etcdIs(snapshot.EtcdEmpty, cp1, cp2, cp3)), ""},
	})
}

func TestEndpointSoFar(t *testing.T) {
	endpoint := func(t *testing.T, w *world) string { return See(w.survey(t, Status)).Endpoint() }
	edited := func(w *world) { w.spec.Endpoint = "https://new" }
	unrecorded := func(w *world) { w.state.Endpoint = "" }
	verifyAll(t, endpoint, []scenario{
		{"the state's", edited, testEndpoint},
		{"or else a control plane's", with(edited, unrecorded), testEndpoint},
		{"or else the spec's", with(edited, unrecorded, off(cp1, cp2, cp3)), "https://new"},
	})
}
