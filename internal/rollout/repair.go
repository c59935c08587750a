package rollout

import (
	"context"
	"fmt"

	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/tofu"
)

// adoption is something that exists and that the state lacks. tofu saves its state only every
// 20 seconds, so a kill leaves work unrecorded.
type adoption struct {
	address tofu.Address
	id      string
}

// guestAs has a VM or a template recorded at an address.
func guestAs(address tofu.Address, g proxmox.Guest) adoption {
	return adoption{address, fmt.Sprintf("%s/%d", g.Host, g.ID)}
}

// pastBootstrap has the bootstrap recorded as done.
var pastBootstrap = adoption{bootstrapResource.Address(), "bootstrapped"}

func (a adoption) isVM() bool { return a.address.Resource() == vmResource }

// findUnrecorded lists the VMs to take back, and a bootstrap that has already happened: a second
// one would be refused for ten minutes or, on a blank node, start a second etcd.
func (r *run) findUnrecorded(ctx context.Context) error {
	for _, n := range r.nodes {
		if !n.stray {
			continue
		}
		address := vmResource.Instance(n.name)
		if _, stale := r.records.vms[n.name]; stale { // of the VM that this one replaced
			if _, err := r.backUp("before-repair"); err != nil {
				return err
			}
			r.ui.Notef("The state's VM of %s is gone, and an interrupted run made its successor. Forgetting the old one.", n.name)
			if err := r.module.Forget(ctx, address); err != nil {
				return err
			}
		}
		r.imports = append(r.imports, guestAs(address, *n.guest))
	}
	for _, t := range r.cluster.Templates {
		if _, tracked := r.records.templates[t.Key]; !tracked && !r.recordsOtherTemplate(t) && doctor.OwnsTemplate(r.cluster, t, r.guests[t.VMID]) {
			r.imports = append(r.imports, guestAs(templateResource.Instance(t.Key), r.guests[t.VMID]))
		}
	}
	if !r.records.bootstrapped && r.exists() {
		r.imports = append(r.imports, pastBootstrap)
	}
	return nil
}
