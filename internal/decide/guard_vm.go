package decide

import (
	"slices"
	"strconv"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// vmCanChange refuses a planned update that would fail, such as shrinking a disk, or that would
// detach a volume from a node that cannot be drained.
func (c *Cluster) vmCanChange(n *Node, job *Job, p *Proposal) (violations []Violation) {
	vm := p.Change(snapshot.PartVM, n.Name)
	if vm == nil || vm.Verb != snapshot.Update {
		return nil
	}
	node := []NodeName{n.Name}
	for _, a := range vm.Attributes {
		was, _ := strconv.Atoi(a.Before)
		if is, err := strconv.Atoi(a.After); a.Name == snapshot.AttributeDiskSize && err == nil && is < was && !n.VM.DiskIn(a.Slot).Kept {
			violations = append(violations, Violation{Kind: DiskShrinks, Nodes: node, Have: was, Need: is})
		}
	}
	canBeDrained := n.IsOurs() && !n.Stray && c.Exists()
	if volumes := volumesOf(n, vm); job.Detaches && len(volumes) > 0 && !canBeDrained {
		violations = append(violations, Violation{Kind: VolumeWouldDetach, Nodes: node, Names: volumes})
	}
	// The state has no firmware of its own for a VM that an older module made. One that is set back has had another by hand.
	firmware := p.Change(snapshot.PartFirmware, n.Name)
	if _, changes := vm.Attribute(snapshot.AttributeBIOS); changes && firmware != nil && !slices.Contains(n.VM.Pending, snapshot.AttributeBIOS) {
		violations = append(violations, violation(FirmwareChanges, n))
	}
	if drive, changes := vm.Attribute(snapshot.AttributeCDROM); changes && drive.After == "" {
		violations = append(violations, Violation{Kind: LeavesISO})
	}
	deletesPool := !c.Spec.HasPool && n.Record.VM != nil && p.Change(snapshot.PartPool, NodeName(n.Record.VM.Pool)) != nil
	if deletesPool {
		violations = append(violations, Violation{Kind: LeavesPool, Name: n.Record.VM.Pool})
	}
	needsItsHost := n.VM.HasPCI && n.VM.Running || c.Spec.HasLocalISO
	if _, moves := vm.Attribute(snapshot.AttributeHost); moves && needsItsHost {
		violations = append(violations, violation(CannotMigrate, n))
	}
	return violations
}
