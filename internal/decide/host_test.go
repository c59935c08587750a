package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func parkingOf(nodes string) string { return steps("Cordon "+nodes, "Drain "+nodes, "ShutDown "+nodes) }

func TestDrainHost(t *testing.T) {
	first, unmarked := forHost(pve1), hiding("MarkVM")
	cephIs := func(status string, checks ...string) edit {
		return hostOf(pve1, func(h *snapshot.HostStatus) { h.Ceph = snapshot.CephHealth{Status: status, Checks: checks} })
	}
	const migrated = "Migrate cp1 to pve2, Migrate w1 to pve3"
	verifyAll(t, runOf(DrainHost), []scenario{
		{"marks come before any move", first, steps("MarkVM cp1 drained.pve1 w1 drained.pve1", migrated)},
		{"the name in capitals", with(forHost("PVE1"), unmarked), migrated},
		{"a node that is shut down does not start with its host", with(first, withDevice(w1)),
			steps("MarkVM cp1 drained.pve1 w1 drained.pve1", "Migrate cp1 to pve2", parkingOf("w1"), "MarkVM w1 drained.pve1 off at boot")},
		{"all that stay go down together", with(first, unmarked, noMigration), parkingOf("cp1 w1")},
		{"HA is told of the shutdown", with(first, unmarked, withDevice(w1), underHA(w1)), "Migrate cp1 to pve2, Cordon w1, Drain w1, ShutDown w1 through Proxmox"},
		{"it is drained already", with(first, pve1Drained), ""},
		{"a killed drain goes on", with(first, unmarked, marked(snapshot.DrainedMark(pve1), cp1, w1), movedTo(pve3, cp1)), "Migrate w1 to pve2"},
		{"it has the quorum, and nothing can move", with(first, livingOn(pve1, cp2), withDevice(cp1, cp2)), "refused: host_holds_quorum cp1 cp2 pve1 unless --allow-downtime"},
		{"and downtime is allowed", with(first, unmarked, never(w1), livingOn(pve1, cp2), withDevice(cp1, cp2), downtimeAllowed), parkingOf("cp1 cp2")},
		{"another control plane is down", with(first, noMigration, off(cp2)), "refused: host_holds_quorum cp1 pve1 unless --allow-downtime"},
		{"one goes down during the drain", with(first, unmarked, never(w1), noMigration, after("Drain", hung(cp2))), "Cordon cp1, Drain cp1, STOP host_holds_quorum cp1 pve1 unless --allow-downtime, Uncordon cp1"},
		{"it has more workers than may go down", with(first, livingOn(pve1, w2), withDevice(w1, w2)), "refused: host_holds_workers w1 w2 pve1 unless --allow-downtime"},
		{"another host is drained", with(forHost(pve2), pve1Drained), "refused: host_is_drained pve1"},
		{"no such host", forHost("pve9"), "refused: no_such_host pve9"},
		{"it is down", with(first, hostDown(pve1)), "refused: host_is_down pve1"},
		{"it does not answer", with(first, silentHost(pve1)), "refused: proxmox_unreachable cp1 w1"},
		{"a host that could take the nodes does not answer", with(first, never(cp3), silentHost(pve3)), "refused: host_unread pve3"},
		{"Proxmox has no quorum", with(first, func(w *world) { w.datacenter.Quorate = false }), "refused: proxmox_has_no_quorum"},
		{"it would lose it, under HA", with(first, never(cp3), hostDown(pve3), underHA(w2)), "refused: proxmox_would_lose_quorum pve1 unless --allow-downtime"},
		{"a VM stays locked", with(first, vmOf(w1, func(vm *snapshot.VM) { vm.Lock = "backup" })), "refused: vm_locked w1 backup"},
		{"no cluster", with(first, newCluster), "refused: no_cluster"},
		{"the hosts' Ceph is degraded", with(first, cephIs("HEALTH_WARN", "PG_DEGRADED")), "STOP hosts_ceph_unhealthy pve1 Ceph unhealthy"},
		{"it heals in time", with(first, unmarked, cephIs("HEALTH_WARN", "PG_DEGRADED"), in(20*time.Second, cephIs("HEALTH_OK"))), migrated},
		{"it only has noout set", with(first, unmarked, cephIs("HEALTH_WARN", "OSDMAP_FLAGS")), migrated},
		{"a host fills up meanwhile", with(first, unmarked, after(theQuestion, hostOf(pve2, func(h *snapshot.HostStatus) { h.FreeMiB = 0 }))), "STOP no_longer_fits cp1 pve2 memory"},
		{"a migration fails", with(first, unmarked, failing("Migrate")), "Migrate cp1 to pve2, STOP failed"},
		{"one only loses its answer", with(first, unmarked, unanswered("Migrate")), migrated},
		{"HA drops one", with(first, unmarked, ignored("Migrate")), "Migrate cp1 to pve2, STOP vm_stayed cp1 pve2"},
		{"HA puts a node there meanwhile", with(first, unmarked, after("Migrate w1", movedTo(pve1, w2))), steps(migrated, "STOP host_not_empty w2 pve1")},
		{"somebody moves one away during its drain", with(first, unmarked, noMigration, after("Drain", movedTo(pve3, w1))), "Cordon cp1 w1, Drain cp1 w1, ShutDown cp1"},
		{"an ID changes hands while the question waits", with(first, after(theQuestion, idReused(w1))), "MarkVM cp1 drained.pve1, Migrate cp1 to pve2"},
		{"somebody drains another host meanwhile", with(first, after(theQuestion, parkedFor(pve2, w2))), "STOP state_changed"},
	})
	verifyAll(t, warningsOf(DrainHost), []scenario{
		{"two of three control planes come together", first, "quorum on one host cp1 cp2 pve2"},
		{"none does", with(first, noMigration), ""},
		{"other guests", with(first, noMigration, guest(300, "database", func(vm *snapshot.VM) { vm.Running = true })), "host has other guests pve1 database"},
		{"Proxmox pauses", with(first, never(cp1, cp3), hostDown(pve3)), "Proxmox pauses pve1"},
		{"not with a QDevice", with(first, never(cp1, cp3), func(w *world) { w.datacenter.Hosts, w.datacenter.HasQDevice = w.datacenter.Hosts[:2], true }), ""},
		{"it serves the add-ons", with(first, noMigration, func(w *world) { w.datacenter.Hosts[0].IsEndpoint, w.spec.Addons.CallsProxmox = true, true }), "host serves add-ons pve1"},
		{"it is empty", with(first, never(cp1, w1)), "host has no node pve1"},
	})
}

func TestADrainShowsWhatARestartBrings(t *testing.T) {
	verifyAll(t, proposed(DrainHost, func(p *Proposal) string { return jobWords(*p.Job(w1)) }), []scenario{
		{"a staged config", with(forHost(pve1), withDevice(w1), stagedAndUndone(w1)), "w1 PowerCycle (parked device: reboot; staged config takes hold: reboot)"},
	})
}

func TestReturnHost(t *testing.T) {
	drained := with(forHost(pve1), pve1Drained)
	const returned = "StartVM w1, Migrate cp1 to pve1, MarkVM cp1 w1, Uncordon w1"
	mounted := func(active bool) edit {
		return hostOf(pve1, func(h *snapshot.HostStatus) {
			h.Datastores = map[spec.ProxmoxID]snapshot.Datastore{"nfs": {Active: active}}
		})
	}
	onNFS := vmOf(w1, func(vm *snapshot.VM) { vm.Disks[0].Volume = "nfs:121/vm-121-disk-0.raw" })
	verifyAll(t, runOf(ReturnHost), []scenario{
		{"each node as it was", drained, returned},
		{"it is not drained", forHost(pve1), ""},
		{"it is still rebooting", with(drained, hostDown(pve1), in(30*time.Second, hostUp(pve1))), returned},
		{"Proxmox has not missed it yet", with(drained, silentHost(pve1), in(30*time.Second, hostUp(pve1))), returned},
		{"it stays down", with(drained, hostDown(pve1)), "refused: host_is_down pve1"},
		{"its storage comes late", with(drained, onNFS, mounted(false), in(30*time.Second, mounted(true))), returned},
		{"or never", with(drained, onNFS, mounted(false)), "STOP host_not_back pve1"},
		{"the migrated stay", with(drained, noMigration), "StartVM w1, MarkVM cp1 w1, Uncordon w1"},
		{"the spec has moved a node to where it is", with(drained, wantOf(cp1, func(n *snapshot.SpecNode) { n.Host = pve3 })), "StartVM w1, MarkVM cp1 w1, Uncordon w1"},
		{"a killed one has only the cordon left", with(forHost(pve1), heldByEarlierRun(w1)), "Uncordon w1"},
		{"another node is off", with(drained, off(w2)), steps(returned, "STOP others_are_off w2")},
		{"a VM does not start", with(drained, failing("StartVM")), "StartVM w1, STOP failed"},
		{"HA does not start it", with(drained, ignored("StartVM")), "StartVM w1, STOP not_started w1"},
		{"a node stays down, and apply can repair it", with(drained, after("StartVM", mute(w1))), "StartVM w1, Migrate cp1 to pve1, MarkVM cp1 w1, STOP not_up_again (w1 unreachable)"},
		{"it ends a roll that has stopped", with(forHost(pve1), marked(snapshot.RolledMark(pve2), cp1)), "MarkVM cp1"},
	})
}

func TestRollHosts(t *testing.T) {
	few := with(never(w1, w2), hiding("MarkVM"))
	turn := func(node, host, via string) string {
		return steps("Migrate "+node+" to "+via, "RebootHost "+host, "Migrate "+node+" to "+host)
	}
	one, two, three := turn("cp1", "pve1", "pve2"), turn("cp2", "pve2", "pve1"), turn("cp3", "pve3", "pve1")
	command := func(w *world) { w.opts.HasCommand = true }
	lastIsLeft := with(marked(snapshot.RolledMark(pve1), cp1), marked(snapshot.RolledMark(pve2), cp1))
	verifyAll(t, runOf(RollHosts), []scenario{
		{"each host in turn", few, steps(one, two, three)},
		{"an earlier run has done two", with(few, lastIsLeft), three},
		{"the marks of a roll", with(never(w1, w2), lastIsLeft, hiding("Migrate")),
			"MarkVM cp3 drained.pve3, RebootHost pve3, MarkVM cp1 rolled.pve1 rolled.pve2 rolled.pve3, MarkVM cp3, MarkVM cp1"},
		{"a host that is drained goes first", with(few, marked(snapshot.DrainedMark(pve2), cp2), movedTo(pve3, cp2)), steps("RebootHost pve2, Migrate cp2 to pve2", turn("cp1", "pve1", "pve3"), three)},
		{"one that is rebooted already only returns", with(few, lastIsLeft, marked(snapshot.DrainedMark(pve2), cp2), movedTo(pve3, cp2)), steps("Migrate cp2 to pve2", three)},
		{"a node that has migrated to the spec's host goes back too", with(few, lastIsLeft, wantOf(cp3, func(n *snapshot.SpecNode) { n.Host = pve1 })), three},
		{"without migration", with(few, lastIsLeft, noMigration), steps(parkingOf("cp3"), "RebootHost pve3, StartVM cp3, Uncordon cp3")},
		{"somebody applies between two hosts", with(few, noMigration, after("Uncordon", func(w *world) { w.state.Serial++ })), steps(parkingOf("cp1"), "RebootHost pve1, StartVM cp1, Uncordon cp1, STOP state_changed")},
		{"the command comes before the reboot", with(few, lastIsLeft, command), "Migrate cp3 to pve1, RunOnHost pve3, RebootHost pve3, Migrate cp3 to pve3"},
		{"or in its place", with(few, lastIsLeft, command, func(w *world) { w.opts.NoReboot = true }, after("RunOnHost", hostDown(pve3), func(w *world) { in(30*time.Second, hostUp(pve3))(w) })),
			"Migrate cp3 to pve1, RunOnHost pve3, Migrate cp3 to pve3"},
		{"it fails", with(few, command, failing("RunOnHost")), "Migrate cp1 to pve2, RunOnHost pve1, STOP failed"},
		{"a node comes to the host while it runs", with(few, command, after("RunOnHost", movedTo(pve1, cp3))), "Migrate cp1 to pve2, RunOnHost pve1, STOP host_not_empty cp3 pve1"},
		{"the host ignores the reboot", with(few, ignored("RebootHost")), "Migrate cp1 to pve2, RebootHost pve1, STOP host_not_back pve1"},
		{"it refuses it", with(few, failing("RebootHost")), "Migrate cp1 to pve2, RebootHost pve1, STOP failed"},
		{"it goes down before it answers", with(few, lastIsLeft, unanswered("RebootHost")), three},
		{"the token may not reboot the last", with(few, hostOf(pve3, func(h *snapshot.HostStatus) { h.MayReboot = false })), "refused: may_not_reboot_host pve3"},
		{"the last holds the quorum", with(few, noMigration, livingOn(pve3, cp2)), "refused: host_holds_quorum cp2 cp3 pve3 unless --allow-downtime"},
	})
}

func TestWhichHostsCanBeLost(t *testing.T) {
	losses := func(t *testing.T, w *world) string {
		return listed(See(w.survey(t, Status)).HostConditions(), func(h HostCondition) string {
			return phrase(string(h.Name), wordIf(!h.Online, "down"), wordIf(h.Drained, "drained"), string(h.Loss))
		})
	}
	verifyAll(t, losses, []scenario{
		{"any", asItIs, "pve1; pve2; pve3"},
		{"one has two control planes", movedTo(pve2, cp1), "pve1; pve2 etcd's quorum; pve3"},
		{"one is drained", pve1Drained, "pve1 drained; pve2 every worker; pve3 etcd's quorum"},
		{"one is down", hostDown(pve3), "pve1 etcd's quorum; pve2 etcd's quorum; pve3 down"},
		{"HA would reset the last", with(never(cp2, cp3), underHA(w1), hostDown(pve3)), "pve1 etcd's quorum; pve2 Proxmox's quorum; pve3 down"},
	})
}
