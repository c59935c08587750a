package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/tofu"
)

// isFreshImport knows an imported VM by a default that the module never leaves.
func isFreshImport(vm tofu.Attributes) bool {
	return vm["reboot_after_update"] == true && vm["stop_on_destroy"] == false
}

// completeImport makes an imported VM's record what it would be had the module made it.
func (r *run) completeImport(name string, vm tofu.Attributes) {
	n := r.node(name)
	if n == nil || n.want == nil || n.guest == nil || !isFreshImport(vm) {
		return
	}
	// An import reads every disk, and the next apply would detach those of the CSI driver.
	if disks, ok := vm["disk"].([]any); ok {
		vm["disk"] = slices.DeleteFunc(disks, func(disk any) bool {
			path := as[diskRecord](disk).Path
			return strings.Contains(path, "vm-") && !isOwnVolume(path, int(n.guest.ID))
		})
	}
	// It misses a TPM on the default datastore, and the next apply would put a blank one in its place.
	if datastore, _, has := strings.Cut(n.config.Values["tpmstate0"], ":"); has && flatten(vm)["tpm_state.0.version"] == "" {
		vm["tpm_state"] = []any{tofu.Attributes{"datastore_id": strings.TrimPrefix(datastore, "file="), "version": "v2.0"}}
	}
	// These never reach Proxmox, yet the provider would take the last for new hardware.
	vm["migrate"], vm["reboot_after_update"], vm["stop_on_destroy"] = true, false, true
	if agents, _ := vm["agent"].([]any); len(agents) > 0 {
		if agent, ok := agents[0].(tofu.Attributes); ok {
			known := n.want.Address().IsValid()
			agent["wait_for_ip"] = []any{tofu.Attributes{"disabled": known, "ipv4": !known, "ipv6": false}}
		}
	}
}

// isOwnVolume tells a VM's disk from one that the CSI driver has attached, which has another owner.
func isOwnVolume(volume string, id int) bool {
	return strings.Contains(volume, fmt.Sprintf("vm-%d-", id))
}
