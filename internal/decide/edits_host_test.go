package decide

import (
	"fmt"
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

func forHost(host spec.HostName) edit { return func(w *world) { w.opts.Host = host } }
func noMigration(w *world)            { w.opts.NoMigrate = true }

func hostOf(host spec.HostName, e func(*snapshot.HostStatus)) edit {
	return func(w *world) { e(w.hosts[host]) }
}

func (w *world) listHost(name spec.HostName, online bool) {
	w.datacenter.Hosts[slices.IndexFunc(w.datacenter.Hosts, func(h snapshot.Host) bool { return h.Name == name })].Online = online
}

// hostDown is silentHost, with its VMs off and Proxmox knowing it.
func hostDown(host spec.HostName) edit {
	return with(silentHost(host), func(w *world) {
		w.listHost(host, false)
		for _, m := range w.machines {
			m.vm.Running = m.vm.Running && m.vm.Host != host
		}
	})
}

func hostUp(host spec.HostName) edit {
	return func(w *world) {
		w.listHost(host, true)
		w.deadHosts, w.hosts[host].BootedAt = slices.DeleteFunc(w.deadHosts, func(h spec.HostName) bool { return h == host }), w.now
		for name, m := range w.machines {
			if m.vm.Host == host && m.vm.OnBoot && !m.vm.Running {
				w.boot(name)
			}
		}
	}
}

// movedTo is what HA or a person does.
func movedTo(host spec.HostName, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		if w.state.Hosts == nil {
			w.state.Hosts = map[NodeName]spec.HostName{}
		}
		w.state.Hosts[name], w.machines[name].vm.Host = specNodeOf(name).Host, host
	})
}

// livingOn has the spec put nodes on a host, where they are.
func livingOn(host spec.HostName, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		w.spec.Node(name).Host, w.machines[name].vm.Host, w.state.Nodes[name].VM.Host = host, host, host
	})
}

func underHA(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].vm.HA = snapshot.HAStarted })
}

func tiedBy(ties snapshot.Mobility, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].ties = ties })
}

func withDevice(nodes ...NodeName) edit {
	return tiedBy(snapshot.Mobility{Devices: []string{"hostpci0"}}, nodes...)
}

func marked(mark snapshot.Mark, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].vm.Marks = append(w.machines[name].vm.Marks, mark) })
}

// parkedFor leaves nodes as a drain that has shut them down does.
func parkedFor(host spec.HostName, nodes ...NodeName) edit {
	return with(marked(snapshot.DrainedMark(host), nodes...), heldByEarlierRun(nodes...), off(nodes...),
		forEach(nodes, func(w *world, name NodeName) { w.machines[name].vm.OnBoot = false }))
}

// pve1Drained has cp1 on pve3, and w1 off.
var pve1Drained = with(marked(snapshot.DrainedMark(pve1), cp1), movedTo(pve3, cp1), withDevice(w1), parkedFor(pve1, w1))

// Kept disks. Each is called data, and is in scsi1.

func keptDiskOf(name NodeName) snapshot.DataDisk {
	return snapshot.DataDisk{Key: string(name) + "/data", Slot: "scsi1", Keep: true, HolderID: 9000 + specNodeOf(name).VMID, HolderName: "talos-disk-" + string(name)}
}

// ownDiskToKeep is a disk that the node has had for long, and that the spec now keeps.
func ownDiskToKeep(name NodeName) edit {
	return func(w *world) {
		want, vm, disk := w.spec.Node(name), &w.machines[name].vm, snapshot.Disk{Slot: "scsi1", GiB: 10, Own: true}
		want.Disks, want.DataDisks, vm.Disks = append(want.Disks, disk), []snapshot.DataDisk{keptDiskOf(name)}, append(vm.Disks, disk)
		w.state.Nodes[name].VM.Disks = slices.Clone(vm.Disks)
		w.state.UUIDs = map[NodeName]snapshot.UUIDRecord{name: {Digest: vm.UUID}}
		planned(snapshot.Create, snapshot.PartHolder, name+"/data")(w)
	}
}

func keptDisk(name NodeName) edit {
	return with(ownDiskToKeep(name), func(w *world) {
		w.makeHolder(name)
		w.importRecord(holderAt(keptDiskOf(name).Key))
	})
}

func (w *world) makeHolder(name NodeName) {
	disk, vm := keptDiskOf(name), &w.machines[name].vm
	volume := snapshot.Disk{Slot: disk.Slot, GiB: 10, Volume: fmt.Sprintf("ceph:vm-%d-disk-0", disk.HolderID), Kept: true}
	vm.Disks = []snapshot.Disk{vm.Disks[0], volume}
	guest(disk.HolderID, NodeName(disk.Key), tagged, func(holder *snapshot.VM) { holder.Name, holder.Disks = disk.HolderName, []snapshot.Disk{volume} })(w)
}

func (w *world) recordHolder(name NodeName) {
	disk := keptDiskOf(name)
	w.state.Holders = map[string]snapshot.HolderRecord{disk.Key: {VMRecord: snapshot.VMRecord{ID: disk.HolderID, Host: pve1, Name: disk.HolderName}, Node: name}}
}
