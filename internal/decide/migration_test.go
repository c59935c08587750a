package decide

import (
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestWhereANodeCanGo(t *testing.T) {
	places := func(t *testing.T, w *world) string {
		w.opts.Host = pve1
		jobs := slices.DeleteFunc(DrainHost.Review(w.survey(t, DrainHost), w.opts).Jobs, func(j Job) bool { return len(j.Causes) == 0 })
		return listed(jobs, func(j Job) string {
			return phrase(string(j.Node), string(j.MoveTo), string(j.Causes[0].Obstacle))
		})
	}
	others := func(e func(*snapshot.HostStatus)) edit { return with(never(cp1), hostOf(pve2, e), hostOf(pve3, e)) }
	tied := func(m snapshot.Mobility) edit { return with(never(cp1), tiedBy(m, w1)) }
	local := []snapshot.LocalDisk{{Datastore: "lvm", GiB: 20}}
	room := func(gib int) edit {
		return others(func(h *snapshot.HostStatus) {
			h.Datastores = map[spec.ProxmoxID]snapshot.Datastore{"lvm": {Active: true, FreeGiB: gib}}
		})
	}
	needs := func(mtu int) edit {
		return vmOf(w1, func(vm *snapshot.VM) { vm.Bridges = map[spec.ProxmoxID]int{"vmbr1": mtu} })
	}
	bridges := others(func(h *snapshot.HostStatus) { h.Bridges = map[spec.ProxmoxID]int{"vmbr1": 1500} })
	runs := func(setting, value string) edit {
		return vmOf(w1, func(vm *snapshot.VM) { vm.Hardware[setting] = value })
	}
	cpus := func(model string, flags ...string) edit {
		return others(func(h *snapshot.HostStatus) { h.CPU.Model, h.CPU.Flags = model, flags })
	}
	verifyAll(t, places, []scenario{
		{"spread by free memory", asItIs, "cp1 pve2; w1 pve3"},
		{"a control plane avoids the others", livingOn(pve2, cp3), "cp1 pve3; w1 pve2"},
		{"the first takes the last room", with(hostOf(pve2, func(h *snapshot.HostStatus) { h.FreeMiB = 6000 }), hostOf(pve3, func(h *snapshot.HostStatus) { h.FreeMiB = 5000 })), "cp1 pve2; w1 memory"},
		{"a host in HA's maintenance", with(never(cp1), func(w *world) { w.datacenter.Hosts[1].InMaintenance = true }), "w1 pve3"},
		{"the spec has no other", with(never(cp1), func(w *world) { w.spec.Hosts = w.spec.Hosts[:1] }), "w1 no other host"},
		{"the user wants none", with(never(cp1), noMigration), "w1 unwanted"},
		{"a device", with(never(cp1), withDevice(w1)), "w1 device"},
		{"a local ISO", tied(snapshot.Mobility{LocalDisks: []snapshot.LocalDisk{{Tied: true}}}), "w1 tied volume"},
		{"snapshots on shared storage", tied(snapshot.Mobility{HasSnapshots: true}), "w1 pve2"},
		{"snapshots on local storage", tied(snapshot.Mobility{HasSnapshots: true, LocalDisks: local}), "w1 snapshots"},
		{"Proxmox allows one host", tied(snapshot.Mobility{Allowed: []spec.HostName{pve3}}), "w1 pve3"},
		{"or none", tied(snapshot.Mobility{Allowed: []spec.HostName{}}), "w1 not allowed"},
		{"local disks fit", with(tiedBy(snapshot.Mobility{LocalDisks: local}, w1), room(20)), "w1 pve2"},
		{"or do not", with(tiedBy(snapshot.Mobility{LocalDisks: local}, w1), room(19)), "w1 space"},
		{"the bridge is there", with(needs(1500), bridges), "w1 pve2"},
		{"with a lower MTU", with(needs(9000), bridges), "w1 bridge"},
		{"or not at all", with(never(cp1), needs(0)), "w1 bridge"},
		{"the host's CPU, and another model", with(runs(snapshot.CPUType, "host"), cpus("Core", "aes")), "w1 CPU"},
		{"a generic CPU", with(runs(snapshot.CPUType, "x86-64-v2-AES"), cpus("Core", "aes")), "w1 pve2"},
		{"of a level that the others lack", with(runs(snapshot.CPUType, "x86-64-v3"), cpus("Core", "aes")), "w1 CPU"},
		{"between makers", with(runs(snapshot.CPUType, "x86-64-v2-AES"), cpus("AMD EPYC", "aes")), "w1 CPU"},
		{"more cores than they have", with(never(cp1), runs(snapshot.Cores, "16"), runs(snapshot.Sockets, "1")), "w1 CPU"},
	})
}
