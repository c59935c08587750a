package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestSpareAddressesAreDropped(t *testing.T) {
	const down, apply, drop = "Cordon w1, Drain w1, ShutDown w1", "ApplyPlan ~vm/w1", "DropAddresses w1"
	address := attr("initialization.ip_config.ipv4.address", "198.51.100.21/24", "")
	nicGoes := vmUpdated(w1, attr("network_device.mac_address", "02:00:c6:33:64:15", ""), address)
	// The provider plans the removal of a spare address for as long as that is there.
	spare := with(vmOf(w1, func(vm *snapshot.VM) { vm.SpareAddresses = []string{"ipconfig1"} }), vmUpdated(w1, address),
		after(drop, func(w *world) { w.dropChange(snapshot.PartVM.Of(w1)) }))
	removed := with(nicGoes, after(apply, spare))
	lock := func(kind string) edit { return vmOf(w1, func(vm *snapshot.VM) { vm.Lock = kind }) }
	off := func(w *world) { w.powerOff(w1) }
	verifyAll(t, runOf(Apply), []scenario{
		{"a NIC is removed", removed, whileDrained("ShutDown w1", apply, drop)},
		{"the provider leaves nothing", nicGoes, whileDrained("ShutDown w1", apply)},
		{"an earlier run has left the address", with(spare, after(apply, spare)), whileDrained("ShutDown w1", apply, drop)},
		{"the plan does not remove it", with(spare, resized(w1)), whileDrained("ShutDown w1", apply)},
		{"a VM that was off needs no restart", with(removed, off), steps(apply, drop, lastly)},
		{"a backup begins", with(removed, after(apply, lock("backup"), in(30*time.Second, lock(""))), showing("NoteLock")),
			whileDrained("ShutDown w1", apply, "NoteLock w1", "NoteLock w1", drop)},
		{"the ID changes hands", with(removed, after(apply, idReused(w1))), steps(down, apply, "STOP id_changed_hands w1")},
		{"Proxmox falls silent", with(removed, after(apply, func(w *world) { w.outages[proxmoxAPI] = true })),
			steps(down, apply, "STOP proxmox_unreachable w1", "Notify may be off w1")},
		{"Proxmox refuses", with(removed, failing(drop)), steps(down, apply, drop, "STOP failed", "Uncordon w1")},
	})
}
