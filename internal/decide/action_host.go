package decide

import (
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// The milestones of a command for hosts.
type (
	// BeginHost gives a host its turn.
	BeginHost struct{ HostJob }
	// FinishHost ends that.
	FinishHost struct{ HostJob }
)

// The actions for hosts.
type (
	// MarkVM gives a VM these marks and no others, and says whether it starts with its host.
	MarkVM struct {
		VMAt
		Marks  []snapshot.Mark
		OnBoot bool
	}
	// Migrate moves a VM as it is. For one that HA manages, it only asks for that.
	Migrate struct {
		VMAt
		To spec.HostName
	}
	// RunOnHost runs the user's command for a host that is drained.
	RunOnHost struct{ Host spec.HostName }
	// RebootHost returns before the host goes down.
	RebootHost struct{ Host spec.HostName }
)

// The actions on kept disks.
type (
	// HandOverDisk gives a volume of a VM that is off to its holder.
	HandOverDisk struct {
		VMAt
		Disk         snapshot.DataDisk
		HolderExists bool
	}
	// AttachDisk puts a holder's volume into a slot of a node's VM.
	AttachDisk struct {
		VMAt
		Slot   string
		Holder VMAt
	}
	// GrowDisk resizes a kept disk through its node's VM.
	GrowDisk struct {
		VMAt
		Slot string
		GiB  int
	}
	// DeleteHolder lifts its protection, and deletes it with its disk.
	DeleteHolder struct{ VMAt }
)
