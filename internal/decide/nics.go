package decide

import (
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// DropAddresses deletes some of a VM's cloud-init settings.
type DropAddresses struct {
	VMAt
	Settings []string
}

const droppingAddresses Stage = "drop spare addresses"

// dropSpareAddresses deletes the cloud-init settings of NICs that are gone. The provider leaves them, and
// would plan their removal, and so a restart, in every later run. Proxmox itself ignores them.
func (p *progress) dropSpareAddresses(changed []*Node) Decision {
	nodes := filter(changed, func(n *Node) bool {
		vm := p.approved.Change(snapshot.PartVM, n.Name)
		return vm != nil && slices.ContainsFunc(vm.Attributes, func(a snapshot.Attribute) bool {
			return a.After == "" && snapshot.IsUnder(a.Name, []string{spec.AttributeIPConfig})
		})
	})
	if len(nodes) == 0 || did[DropAddresses](p.inStage) {
		return nil
	}
	if d := p.checkOwners(nodes); d != nil {
		return d
	}
	nodes = filter(nodes, func(n *Node) bool { return len(n.VM.SpareAddresses) > 0 })
	if d := p.awaitUnlocked(nodes); d != nil {
		return d
	}
	return doEach(nodes, func(n *Node) DropAddresses { return DropAddresses{n.vmAt(), n.VM.SpareAddresses} })
}
