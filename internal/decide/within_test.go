package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestAStepLiesWithinTheApprovedPlan(t *testing.T) {
	const tag = "ApplyPlan ~vm/w1"
	// The folder is switched to another branch while the question waits.
	switched := func(edits ...edit) edit { return after(theQuestion, edits...) }
	sameTag := attr("tags", "a", "b")
	own := func(verb snapshot.Verb, attributes ...snapshot.Attribute) edit {
		return planned(verb, snapshot.PartUsers, "dns", attributes...)
	}
	// An action before the switch makes the run plan the whole module again.
	switchedLater := func(edits ...edit) edit { return with(leftoverNode, after("DeleteNode", edits...)) }
	const deleted = "DeleteNode gone"
	created := steps(deleted, "ApplyPlan +user's own/dns", lastly)
	verifyAll(t, runOf(Apply), []scenario{
		{"the same change", with(retagged(w1), switched(retagged(w1))), steps(tag, lastly)},
		{"a part of it", with(vmUpdated(w1, sameTag, attr("description", "a", "b")), switched(retagged(w1))), steps(tag, lastly)},
		{"none of it", with(retagged(w1), switchedLater(func(w *world) { w.changes = nil })), steps(deleted, lastly)},
		{"another value", with(retagged(w1), switched(vmUpdated(w1, attr("tags", "a", "c")))), "STOP outside_approval tags"},
		{"another attribute too", with(retagged(w1), switched(vmUpdated(w1, sameTag, moreMemory))), "STOP outside_approval memory.dedicated"},
		{"another verb", with(retagged(w1), switched(planned(snapshot.Replace, snapshot.PartVM, w1))), "STOP outside_approval"},
		{"a deletion that was not shown", with(retagged(w1), switched(planned(snapshot.Delete, snapshot.PartVM, w2))), steps(tag, "STOP outside_approval")},
		{"the start of a VM that had no job", with(retagged(w1), after(tag, off(w2))), steps(tag, "STOP outside_approval")},
		{"an update of what was to be made", with(own(snapshot.Create), switchedLater(own(snapshot.Update))), steps(deleted, "STOP outside_approval")},
		{"what was to be replaced is only made", with(own(snapshot.Replace), switchedLater(own(snapshot.Create))), created},
		{"a replacement sets the old value again", with(own(snapshot.Replace, attr("zone", "a", "b")), switchedLater(own(snapshot.Replace, attr("zone", "a", "a")))),
			steps(deleted, "STOP outside_approval zone")},
		{"a value that was unknown", with(own(snapshot.Create), andThatChange(func(c *snapshot.Change) { c.Unknown = []string{"zone"} }),
			switchedLater(own(snapshot.Create, attr("zone.id", "", "7")))), created},
		{"a value that a new instance was not to get", with(own(snapshot.Create), switchedLater(own(snapshot.Create, attr("zone.id", "", "7")))), steps(deleted, "STOP outside_approval zone.id")},
		{"a VM would be made a second time", with(added(w3), after("ApplyPlan", planned(snapshot.Create, snapshot.PartVM, w3))),
			"ApplyPlan +vm/w3 +config/w3, STOP outside_approval"},
		{"a disk would go, and the node stays up", with(resized(w1), switched(vmUpdated(w1, moreMemory, diskAttr("scsi1", "size", "10", "")))),
			stoppedAfterDrain("w1", "outside_approval disk.scsi1.size")},
		{"the plan fails, and the node stays up", with(resized(w1), switched(noAnswerFrom(tofuPlan))), stoppedAfterDrain("w1", "plan_failed")},
		{"the plan fails, and the member stays in etcd", with(removed(cp3), switched(noAnswerFrom(tofuPlan))), stoppedAfterDrain("cp3", "plan_failed")},
		{"a target pulls in another node", with(retagged(w1), resized(w2), func(w *world) { w.pulledIn = w.changes[1:] }), "STOP pulled_in"},
		{"the provider would let a node reboot", with(relabelled(w1), switched(func(w *world) { w.mayReboot = true })), "STOP may_reboot"},
	})
}
