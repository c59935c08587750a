package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// expansion is the work of one Expand.
type expansion struct {
	*Cluster
	spec    *spec.Spec
	lock    *Lock
	diags   *diag.List
	members []*member // in the order of the spec
	// partial is set when an error hides some nodes, so that counting them would mislead.
	partial bool
}

// member is a node with its block in the lock.
type member struct {
	*Node
	locked *LockedNode // empty for a new node
}

// Expand works out every node. What the spec states wins, then what the lock remembers. It takes
// a spec with errors too, and goes as far as it can, to find the rest of them.
func Expand(s *spec.Spec, lock *Lock, diags *diag.List) *Cluster {
	x := &expansion{
		Cluster: &Cluster{Cluster: s.Cluster, Proxmox: s.Proxmox, Image: s.Image, Networks: s.Networks, Rollout: s.Rollout, State: s.State, Addons: s.Addons},
		spec:    s, lock: lock, diags: diags,
		partial: len(s.ControlPlanes) == 0,
	}
	if s.ProxmoxCCM.Exists() || s.ProxmoxCSI.Exists() || s.Proxmox.SnippetsDatastore.Stated() {
		x.Proxmox.Region.Derive(spec.LabelValue(strings.ToLower(x.Name)))
	}
	x.declareHosts()
	for role, pool := range s.Pools {
		x.addPool(role, pool)
	}
	x.checkNames()
	x.assignIDs()
	x.assignNICs()
	x.mergeMachines()

	for _, m := range x.members {
		m.Locked = m.locked.Exists()
		x.Nodes = append(x.Nodes, m.Node)
	}
	slices.SortFunc(x.Nodes, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Slot, b.Slot))
	})
	x.assignTemplates()
	x.checkGivenImage()
	x.ScheduleOnControlPlanes.Derive(len(x.WithRole(talos.Worker)) == 0)
	x.settleIdentity()
	x.settleEndpoint()
	return x.Cluster
}

func (x *expansion) mergeMachines() {
	hosts := map[string]*spec.Machine{}
	for i := range x.spec.Hosts {
		hosts[strings.ToLower(x.spec.Hosts[i].Name)] = &x.spec.Hosts[i].Machine
	}
	none := new(spec.Machine)
	schematics := map[[2]string]talos.Schematic{}
	for _, m := range x.members {
		host := cmp.Or(hosts[strings.ToLower(string(m.Host))], none)
		m.Machine = spec.Merge(&x.spec.Defaults.Machine, host, &m.PoolBlock.Machine, &m.Block.Machine)
		m.VMName = cmp.Or(string(m.Block.VMName.Val), m.Name)
		m.Description.Derive(spec.Text("Talos " + m.Role.Noun() + " of " + x.Name + ". Managed by talosgen: change the spec, not this VM."))
		m.Tags.Items = sortedSet(m.Tags.Items, spec.Tag(x.Tag()))
		m.Extensions.Items = sortedSet(m.Extensions.Items, talos.GuestAgent)

		key := [2]string{m.Extensions.String(), m.KernelArgs.String()}
		if _, ok := schematics[key]; !ok {
			schematic, err := talos.NewSchematic(m.Extensions.Values(), m.KernelArgs.Strings())
			if err != nil {
				x.diags.Errorf(m.At, "Invalid image", "%s", diag.Sentence(err))
			}
			schematics[key] = schematic
		}
		m.Schematic = schematics[key]
		x.checkHardware(m)
		x.checkDevices(m)
		x.assignDisks(m)
		x.labelTopology(m)
	}
}

// sortedSet adds always to a list whose order and repeats mean nothing.
func sortedSet[T ~string](items []spec.Value[T], always T) []spec.Value[T] {
	var extra spec.Value[T]
	extra.Derive(always)
	items = append(slices.Clone(items), extra)
	slices.SortStableFunc(items, func(a, b spec.Value[T]) int { return cmp.Compare(a.Val, b.Val) })
	return slices.CompactFunc(items, func(a, b spec.Value[T]) bool { return a.Val == b.Val })
}
