package snapshot

import "slices"

// DataDisk is a disk of the spec beside a node's system disk.
type DataDisk struct {
	// Key is NODE/DISK.
	Key, Slot string
	Keep      bool
	// HolderID and HolderName are those of the VM that owns it if it is kept.
	HolderID   int
	HolderName string
}

// HolderSlot is where a holder has its disk.
const HolderSlot = "scsi0"

// HolderRecord is the state's record of the VM that owns a kept disk.
type HolderRecord struct {
	VMRecord
	Node NodeName
}

// UUIDRecord is the UUID that the state has for a node's next VM.
type UUIDRecord struct {
	// Digest is as in [VM.UUID]. Guessed is set unless it was read from a VM.
	Digest  string
	Guessed bool
}

// IsKeptVolume reports whether a volume belongs to a holder that the spec or the state has.
func (s *Snapshot) IsKeptVolume(volume string) bool {
	for _, holder := range s.State.Value.Holders {
		if IsOwnVolume(volume, holder.ID) {
			return true
		}
	}
	return slices.ContainsFunc(s.Spec.Nodes, func(n SpecNode) bool {
		return slices.ContainsFunc(n.DataDisks, func(d DataDisk) bool { return IsOwnVolume(volume, d.HolderID) })
	})
}
