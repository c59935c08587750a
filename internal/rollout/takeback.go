package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/tofu"
)

func isVM(a adoption) bool { return a.address.Resource() == vmResource }

// importsVMs also holds after a run that was killed between an import and its completion.
func (r *run) importsVMs() bool {
	return slices.ContainsFunc(r.imports, isVM) || slices.ContainsFunc(r.nodes, func(n *node) bool {
		return r.records.vms[n.name].Reboots && r.planned(vmResource.Instance(n.name)) != nil
	})
}

// importVMs records the VMs that the state lacks. That is done outside any plan, whose update would
// act on what the provider has misread.
func (r *run) importVMs(ctx context.Context) error {
	if !r.importsVMs() {
		return nil
	}
	for _, n := range r.nodes {
		if i := slices.IndexFunc(r.imports, func(a adoption) bool { return a.address == vmResource.Instance(n.name) }); i >= 0 {
			r.ui.Step(n.name, "recording the VM")
			if err := r.module.Import(ctx, r.imports[i].address, r.imports[i].id); err != nil {
				return err
			}
		}
	}
	err := r.module.Edit(ctx, vmResource, r.completeImport)
	r.imports = slices.DeleteFunc(r.imports, isVM)
	return err
}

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
