package rollout

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// writeLock makes, in memory, the lock that puts each node where it runs, and renders with it.
// What the spec states still wins, and then shows as a difference.
func (a *adopter) writeLock(context.Context) error {
	draft := a.cluster
	for _, want := range draft.Nodes {
		if f := a.found[want.Name]; f != nil {
			a.takeOver(f, want)
		}
	}
	// The nodes that do not run yet are placed afterwards, around those that do.
	draft.Nodes = slices.DeleteFunc(slices.Clone(draft.Nodes), func(n *cluster.Node) bool { return a.found[n.Name] == nil })
	if contract := a.origin.Contract; !draft.ConfigContract.Stated() {
		if contract.Before(talos.OldestContract) {
			contract = a.inferContract(draft)
		}
		// The provider gives the newest shape that it knows to any later one.
		if draft.ConfigContract.Val = contract; talos.NewestContract.Before(contract) {
			draft.ConfigContract.Val = talos.NewestContract
		}
	}
	var diags diag.List
	p, files, err := project.Render(a.project.Paths, a.readerWith(draft), &diags)
	if err != nil {
		var text strings.Builder
		_ = diags.Print(&text, diag.Style{}) // to memory
		return fmt.Errorf("the spec does not hold with the VMs as they are, and the config contract %s:\n\n%s", draft.ConfigContract.Val, strings.TrimSpace(text.String()))
	}
	a.project, a.cluster, a.files = p, p.Cluster, files
	for name, f := range a.found {
		switch f.want = a.cluster.Node(name); {
		case f.want == nil:
			a.refusal.hazard("%s runs on %s, where its pool's count leaves no room for it. Correct the count for each host.", name, f.guest.Host)
		case f.want.VMID != int(f.guest.ID):
			a.refusal.hazard("%s would be replaced, since its VM has the ID %d and the spec says %d. Remove first_id, or write: node %[1]q { vm_id = %[2]d }", name, f.guest.ID, f.want.VMID)
		case f.want.Address().IsValid() && f.want.Address() != f.address:
			a.refusal.hazard("%s would be replaced, since it has the address %s and the spec says %s. Correct first_ip, or write: node %[1]q { ip = \"%[2]s\" }", name, f.address, f.want.Address())
		}
	}
	slices.Sort(a.refusal.Hazards)
	return a.refusal.orNil()
}

func (a *adopter) readerWith(draft *cluster.Cluster) func(string) ([]byte, error) {
	paths := a.project.Paths
	return func(name string) ([]byte, error) {
		if name == filepath.Base(paths.Lock) {
			return draft.Lock(), nil
		}
		return paths.Disk(name)
	}
}

func (a *adopter) takeOver(f *foundNode, want *cluster.Node) {
	// The slots of a pool that lists its nodes are the lock's alone, and have gaps where nodes have left.
	if pool, shift := want.PoolBlock, 0; pool.Count.Unset() {
		if pool.FirstID.Stated() && want.Block.VMID.Unset() {
			shift = int(f.guest.ID) - want.VMID
		} else if pool.FirstIP.Stated() && f.address.Is4() && want.Address().Is4() {
			shift = int(binary.BigEndian.Uint32(f.address.AsSlice())) - int(binary.BigEndian.Uint32(want.Address().AsSlice()))
		}
		if slot := want.Slot + shift; slot >= 0 && slot < spec.MaxNodes {
			want.Slot = slot
		}
	}
	want.Host, want.VMID = f.guest.Host, int(f.guest.ID)
	for i := range min(len(want.NICs), len(f.macs)) {
		want.NICs[i].MAC = f.macs[i]
	}
	a.takeOverDisks(f, want)
}

// takeOverDisks gives each data disk the slot that Talos mounts under its name, else one of its
// size, else the first that is left.
func (a *adopter) takeOverDisks(f *foundNode, want *cluster.Node) {
	free := map[int]string{}
	for key, value := range f.config.Values {
		if slot, err := strconv.Atoi(strings.TrimPrefix(key, want.DiskBus.Val)); err == nil && slot > 0 && isOwnVolume(value, int(f.guest.ID)) && !strings.Contains(value, "media=cdrom") {
			free[slot] = value
		}
	}
	taken, placed := slices.Collect(maps.Keys(free)), map[string]bool{}
	for _, fits := range []func(d cluster.Disk) bool{
		func(d cluster.Disk) bool {
			return machineconfig.Layout(f.status.Config, want, d) == "the volume "+d.Name
		},
		func(d cluster.Disk) bool {
			return strings.Contains(free[d.Slot]+",", fmt.Sprintf("size=%dG,", d.Size.Val))
		},
		func(cluster.Disk) bool { return true },
	} {
		for i, disk := range want.Disks {
			for _, disk.Slot = range slices.Sorted(maps.Keys(free)) {
				if !placed[disk.Name] && fits(disk) {
					want.Disks[i], placed[disk.Name] = disk, true
					delete(free, disk.Slot)
				}
			}
		}
	}
	for i, disk := range want.Disks {
		if !placed[disk.Name] {
			for disk.Slot = 1; slices.Contains(taken, disk.Slot); {
				disk.Slot++
			}
			want.Disks[i], taken = disk, append(taken, disk.Slot)
		}
	}
	want.FormerDisks = nil
}

// inferContract finds the contract whose configs differ least from those that run. Of equals it takes the latest.
func (a *adopter) inferContract(draft *cluster.Cluster) talos.Minor {
	f := a.found[draft.Nodes[0].Name]
	best, fewest := draft.ConfigContract.Val, math.MaxInt
	for contract := best; !contract.Before(talos.OldestContract); contract.Minor-- {
		draft.ConfigContract.Val = contract
		p, err := project.Load(a.project.Paths, a.readerWith(draft), new(diag.List))
		if err != nil || f.status.Version.Line().Before(contract) || p.Cluster.Node(f.name) == nil {
			continue
		}
		generated, err := p.Configs.Merged(p.Cluster.Node(f.name))
		if err != nil {
			continue
		}
		if fields, err := machineconfig.Changed(f.status.Config, generated); err == nil && len(fields) < fewest {
			best, fewest = contract, len(fields)
		}
	}
	return best
}
