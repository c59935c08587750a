package decide

import (
	"fmt"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

func leftoverNode(w *world)  { w.objects["gone"] = &snapshot.KubeNode{Held: true} }
func strangersNode(w *world) { w.objects["metal"] = &snapshot.KubeNode{} }
func staleManifest(w *world) { w.manifests.Stale = []string{"cilium"} }
func plainState(w *world)    { w.state.ToEncrypt = true }

func TestFates(t *testing.T) {
	replaced := func(attributes ...snapshot.Attribute) edit {
		return planned(snapshot.Replace, snapshot.PartVM, w1, attributes...)
	}
	newIdentity := planned(snapshot.Replace, snapshot.PartIdentity, w1, attr(snapshot.AttributeTrigger, "a", "b"))
	verifyAll(t, jobsOf(Apply), []scenario{
		{"nothing changes", asItIs, ""},
		{"a new node", added(w3), "w3 Add (new node: create)"},
		{"a VM was deleted", deletedByHand(w1), "w1 Add (VM deleted: create)"},
		{"nodes are removed", dropped(w2, w1), "w1 Remove (removed: destroy); w2 Remove (removed: destroy)"},
		{"a node without a VM is removed", with(notInSpec(w1), vanished(w1)), "w1 Remove (removed without VM: live)"},
		{"a blank VM is made anew", with(blankVM(w3), planned(snapshot.Replace, snapshot.PartVM, w3)), "w3 Replace (half made: create)"},
		{"the user asks for a new VM", replacing(w1), "w1 Replace (replace asked: replace)"},
		{"the role changes", with(replaced(), wantOf(w1, func(n *snapshot.SpecNode) { n.Role = talos.ControlPlane })), "w1 Replace (role: replace)"},
		{"a setting needs a new VM", replaced(attr("vm_id", "121", "300"), moreMemory, attr("unknown", "a", "b")), "w1 Replace (vm_id: replace; memory: reboot)"},
		{"the provider forces one", with(replaced(), andThatChange(func(c *snapshot.Change) { c.Forcing = []string{"clone"} })), "w1 Replace (attribute clone: replace)"},
		{"its identity changes", with(replaced(), newIdentity), "w1 Replace (identity: replace)"},
		{"tofu has marked it", replaced(), "w1 Replace (tainted: replace)"},
		{"a killed run has left it held", heldByEarlierRun(w1), "w1 (still held: live)"},
		{"only the named nodes get jobs", with(retagged(w1, w2), only("w2")), "w2 ChangeVM (tags: live)"},
	})
}

func TestWhatAProposalSumsUp(t *testing.T) {
	summary := proposed(Apply, func(p *Proposal) string {
		beside := listed(p.Beside, func(c snapshot.Change) string { return addressWords(c.Address) })
		return phrase(wordIf(p.HasWork, "work,"), fmt.Sprint(p.Unchanged, " unchanged"), wordIf(p.Deferred != nil, "later:"), nodeWords(p.Deferred),
			wordIf(p.Deferred != nil, beside))
	})
	images := with(planned(snapshot.Create, snapshot.PartImage, "new"), planned(snapshot.Delete, snapshot.PartImage, "old"))
	verifyAll(t, summary, []scenario{
		{"nothing", asItIs, "5 unchanged"},
		{"a node", resized(w1), "work, 4 unchanged"},
		{"a resource of the user's", planned(snapshot.Create, snapshot.PartUsers, "dns"), "work, 5 unchanged"},
		{"a stale manifest", staleManifest, "work, 5 unchanged"},
		{"a Node whose removal was cut short", leftoverNode, "work, 5 unchanged"},
		{"a Node that somebody else has joined", strangersNode, "5 unchanged"},
		{"a state to encrypt", plainState, "work, 5 unchanged"},
		{"all is left for later", with(resized(w1), only("cp")), "4 unchanged later: w1"},
		{"an old image stays for the nodes that are left out", with(resized(w1, w2), images, only("w1")), "work, 3 unchanged later: w2 image/new"},
	})
}

func TestWhatAReviewNeeds(t *testing.T) {
	finding := func(fatal bool) edit {
		return func(w *world) { w.findings = []snapshot.Finding{{Subject: "datastore", Fatal: fatal}} }
	}
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"the plan fails", noAnswerFrom(tofuPlan), "plan_failed"},
		{"a config cannot be read", configUnreadable(w1), "config_unreadable w1"},
		{"a check of the hosts fails", with(added(w3), finding(true)), "preflight_failed datastore"},
		{"it would fail, but no VM changes", finding(true), ""},
		{"it only warns", with(added(w3), finding(false)), ""},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"nothing to warn of", asItIs, ""},
		{"a check of the hosts warns", with(resized(w1), finding(false)), "preflight warns datastore"},
		{"the manifests cannot be read", noAnswerFrom(manifestList), "manifests not compared"},
		{"some manifests cannot be compared", func(w *world) { w.manifests.Incomplete = true }, "manifests not compared"},
		{"the flag names no node", destroying(w1, w3), "allows nothing w3"},
	})
}
