package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func locked(name NodeName, lock string) edit {
	return vmOf(name, func(vm *snapshot.VM) { vm.Lock = lock })
}

func TestLocks(t *testing.T) {
	resize := steps("Cordon w1", "Drain w1", "ShutDown w1", "ApplyPlan ~vm/w1", "Uncordon w1", lastly)
	endsIn := func(d time.Duration) edit { return with(locked(w1, "backup"), in(d, locked(w1, ""))) }
	verifyAll(t, runOf(Apply), []scenario{
		{"one that lasts costs no pod", with(resized(w1), locked(w1, "backup")), "STOP vm_locked w1 backup"},
		{"one that ends is waited for", with(resized(w1), endsIn(30*time.Second)), resize},
		{"one that begins in the drain keeps the node up", with(resized(w1), after("Drain", locked(w1, "snapshot"))), stoppedAfterDrain("w1", "vm_locked w1 snapshot")},
		{"a node that is off already waits out a long backup", with(resized(w1), after("ShutDown", endsIn(time.Hour))), resize},
		{"a removal waits too", with(removed(w1), locked(w1, "migrate")), "STOP vm_locked w1 migrate"},
		{"a reboot needs nothing of Proxmox", with(patchedForReboot(w1), locked(w1, "backup")), steps("Cordon w1", "Drain w1", "ApplyPlan ~config/w1", "Reboot w1", "Uncordon w1", lastly)},
	})
	verifyAll(t, runOf(Apply), []scenario{
		{"an orphan of a new cluster", with(orphaned(w3), destroying(w3), notBootstrapped, locked(w3, "backup")), "STOP vm_locked w3 backup"},
		{"a node of a new cluster", with(notBootstrapped, replacing(w1), locked(w1, "backup")), "STOP vm_locked w1 backup"},
	})
	verifyAll(t, runOf(Recover), []scenario{
		{"a control plane that is to be replaced", with(allEmpty, replacing(cp3), locked(cp3, "backup")), "STOP vm_locked cp3 backup"},
	})
	verifyAll(t, runOf(Destroy), []scenario{
		{"no VM goes while one is locked", locked(w2, "backup"), "STOP vm_locked w2 backup"},
	})
}
