package decide

import (
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// A kept disk belongs to a holder, a VM that never runs, and is only attached to its node. The provider can
// make and attach such a disk. It can neither grow it, nor make one of a disk that exists, nor delete its protected holder.

func holderAt(key string) snapshot.Address {
	return snapshot.Address{Part: snapshot.PartHolder, Key: key}
}

func (n *Node) dataDisks() []snapshot.DataDisk {
	if n.Want == nil {
		return nil
	}
	return n.Want.DataDisks
}

func (n *Node) keptDisks() (kept []snapshot.DataDisk) {
	for _, disk := range n.dataDisks() {
		if disk.Keep {
			kept = append(kept, disk)
		}
	}
	return kept
}

// holderVMs asks about the holders that the spec or the state has.
func (c *Cluster) holderVMs() (queries []snapshot.VMQuery) {
	for _, n := range c.Nodes {
		for _, disk := range n.keptDisks() {
			queries = append(queries, snapshot.VMQuery{ID: disk.HolderID, Host: n.Want.Host})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.State.Value.Holders)) {
		if record := c.State.Value.Holders[key]; !slices.ContainsFunc(queries, func(q snapshot.VMQuery) bool { return q.ID == record.ID }) {
			queries = append(queries, snapshot.VMQuery{ID: record.ID, Host: record.Host})
		}
	}
	return queries
}

// ownHolder gives the VM with a holder's ID if it has that name and the cluster's tag, and otherwise the zero value.
func (c *Cluster) ownHolder(id int, name string) snapshot.VM {
	if vm := c.VMs[id].Value; vm.Tagged && vm.Name == name {
		return vm
	}
	return snapshot.VM{}
}

// holdersAreOurs keeps the provider from attaching a stranger's disk, and from choosing between two volumes.
func (c *Cluster) holdersAreOurs() (violations []Violation) {
	isInSight := func(id int) bool { return !c.Absence().isDown(c.Guests.Value[id].Host) }
	for _, key := range slices.Sorted(maps.Keys(c.State.Value.Holders)) {
		if record := c.State.Value.Holders[key]; isInSight(record.ID) && !c.ownHolder(record.ID, record.Name).Exists {
			violations = append(violations, c.idIsNobodys(&record.VMRecord, holderAt(key))...)
		}
	}
	for _, n := range c.Nodes {
		for _, disk := range n.dataDisks() {
			holder := c.ownHolder(disk.HolderID, disk.HolderName)
			_, isRecorded := c.State.Value.Holders[disk.Key]
			switch {
			case !disk.Keep && c.Guests.Value[disk.HolderID].Tagged:
				violations = append(violations, Violation{Kind: DiskStaysKept, Name: disk.Key, ID: disk.HolderID})
			case !disk.Keep || !isInSight(disk.HolderID):
			case len(holder.Disks) > 0 && n.VM.DiskIn(disk.Slot).Own:
				violations = append(violations, Violation{Kind: DiskHasTwoVolumes, Nodes: []NodeName{n.Name}, Name: disk.Key, ID: disk.HolderID})
			case !holder.Exists && !isRecorded:
				violations = append(violations, c.idIsFree(disk.HolderID, NodeName(disk.Key))...)
			}
		}
	}
	return violations
}

// unrecordedHolders are those that have outlived the state, or a killed run.
func (c *Cluster) unrecordedHolders() (imports []snapshot.Import) {
	for _, n := range c.Nodes {
		for _, disk := range n.keptDisks() {
			holder := c.ownHolder(disk.HolderID, disk.HolderName)
			if _, isRecorded := c.State.Value.Holders[disk.Key]; !isRecorded && len(holder.Disks) > 0 {
				imports = append(imports, snapshot.Import{Address: holderAt(disk.Key), Host: holder.Host, VMID: holder.ID})
			}
		}
	}
	return imports
}

// uuidSource names the VM from which the state has to take the UUID for a node's next one: the one that
// the node has, or else a holder.
func (c *Cluster) uuidSource(n *Node) (id int, isNeeded bool) {
	kept := n.keptDisks()
	if len(kept) == 0 {
		return 0, false
	}
	record, isRecorded := c.State.Value.UUIDs[n.Name]
	if n.VM.UUID != "" {
		isUnproven := record.Guessed && (n.Stray || !n.Record.VM.HasUUID)
		return n.VM.ID, record.Digest != n.VM.UUID || isUnproven
	}
	for _, disk := range kept {
		if holder := c.ownHolder(disk.HolderID, disk.HolderName); holder.UUID != "" && (!isRecorded || record.Guessed && record.Digest != holder.UUID) {
			return holder.ID, true
		}
	}
	return 0, false
}

// ownDisksToKeep are those that the spec keeps, and whose volumes are still the VM's own.
func (n *Node) ownDisksToKeep() []snapshot.DataDisk {
	return slices.DeleteFunc(n.keptDisks(), func(d snapshot.DataDisk) bool { return !n.VM.DiskIn(d.Slot).Own })
}

func (c *Cluster) awaitsHandOver(address snapshot.Address) bool {
	return address.Part == snapshot.PartHolder && slices.ContainsFunc(c.Nodes, func(n *Node) bool {
		return slices.ContainsFunc(n.ownDisksToKeep(), func(d snapshot.DataDisk) bool { return d.Key == address.Key })
	})
}

// reviewKeptDisks adds what it takes to keep a disk that exists, or says that a rebuild leaves it.
func (j *Job) reviewKeptDisks(n *Node) {
	for _, disk := range n.keptDisks() {
		switch has := n.VM.DiskIn(disk.Slot); {
		case j.Fate == Keep && has.Own:
			j.ChangeVM, j.PowerCycle = true, n.VM.Running
			j.add(Cause{Kind: SettingChanges, Setting: "keep", Slot: disk.Slot, Old: "false", New: "true", Effect: spec.ImpactOf(spec.BlockDataDisk, "keep").Effect()})
		case j.Fate == Replace && has.Kept:
			j.add(Cause{Kind: DiskIsKept, Slot: disk.Slot})
		}
	}
}

// losesOnlyKeptDisks holds if all that a job deletes has to be named by its own name. That is not so for a
// disk whose holder stays for now, as on a host that is down.
func (c *Cluster) losesOnlyKeptDisks(j *Job, p *Proposal) bool {
	goesWithHolder := func(slot string) bool {
		return slices.ContainsFunc(p.doomedHolders(), func(holder snapshot.Address) bool {
			return snapshot.IsOwnVolume(c.Node(j.Node).VM.DiskIn(slot).Volume, c.State.Value.Holders[holder.Key].ID)
		})
	}
	return !slices.ContainsFunc(j.Causes, func(cause Cause) bool {
		return cause.Effect >= spec.Replace && (cause.Setting != SettingDataDisk || cause.New != "" || !goesWithHolder(cause.Slot))
	})
}

// keptDisksAreNamed lets a holder go only when the user has named its disk.
func (c *Cluster) keptDisksAreNamed(p *Proposal, opts *Options) (violations []Violation) {
	var unnamed []string
	for i := range p.Beside {
		switch change := &p.Beside[i]; {
		case change.Part != snapshot.PartHolder:
		case change.Verb == snapshot.Replace:
			violations = append(violations, Violation{Kind: HolderTainted, Name: change.Key, Change: change})
		case change.Verb == snapshot.Delete && !slices.Contains(opts.AllowDestroy, NodeName(change.Key)):
			unnamed = append(unnamed, change.Key)
		}
	}
	if len(unnamed) > 0 {
		violations = append(violations, Violation{Kind: KeptDiskNotNamed, Names: unnamed, AllowedBy: AllowDestroy})
	}
	for _, n := range c.Nodes {
		for _, disk := range n.keptDisks() {
			has := n.VM.DiskIn(disk.Slot).GiB
			if holder := c.ownHolder(disk.HolderID, disk.HolderName); len(holder.Disks) > 0 {
				has = max(has, holder.Disks[0].GiB)
			}
			if wanted := n.wantedSize(disk.Slot); wanted < has {
				violations = append(violations, Violation{Kind: KeptDiskShrinks, Name: disk.Key, Have: has, Need: wanted})
			}
		}
		if own := n.ownDisksToKeep(); len(own) > 0 && p.Job(n.Name).Fate != Keep {
			violations = append(violations, Violation{Kind: DiskNotKeptYet, Nodes: []NodeName{n.Name}, Name: own[0].Key})
		}
	}
	return violations
}

// changeKeptDisks does to some nodes' kept disks what the provider cannot, just before it changes their VMs.
func (p *progress) changeKeptDisks(nodes []*Node) Decision {
	nodes = filter(nodes, func(n *Node) bool { return len(n.keptDisks()) > 0 })
	if len(nodes) == 0 || did[ApplyPlan](p.inStage) {
		return nil
	}
	if d := p.look(snapshot.Query{VMs: append(vmsOf(nodes), p.holderVMs()...)}); d != nil {
		return d
	}
	if violations := firstOf(func() []Violation { return p.vmsAreStillOurs(nodes) }, p.holdersAreOurs); len(violations) > 0 {
		return stop(violations...)
	}
	for _, n := range nodes {
		for _, disk := range n.keptDisks() {
			var action Action
			holder, isRecorded := p.ownHolder(disk.HolderID, disk.HolderName), n.Record.VM != nil && snapshot.HasSlot(n.Record.VM.Disks, disk.Slot)
			switch has, wanted := n.VM.DiskIn(disk.Slot), n.wantedSize(disk.Slot); {
			case has.Own && !n.VM.Running: // one that is imported as it runs gets a step of its own for this
				action = HandOverDisk{n.vmAt(), disk, holder.Exists}
			case has.Slot == "" && isRecorded && len(holder.Disks) > 0: // the provider fails at a VM that lacks a recorded disk
				action = AttachDisk{n.vmAt(), disk.Slot, VMAt{NodeName(disk.Key), holder.Host, holder.ID}}
			case has.Kept && has.GiB < wanted:
				action = GrowDisk{n.vmAt(), disk.Slot, wanted}
			default:
				continue
			}
			if !slices.ContainsFunc(p.inStage, func(a Attempt) bool { return a.Action == action }) {
				return orElse(p.awaitUnlocked([]*Node{n}), Do{action})
			}
		}
	}
	if imports := p.unrecordedHolders(); len(imports) > 0 && did[HandOverDisk](p.inStage) {
		return once(p, Import{imports})
	}
	return nil
}

func (n *Node) wantedSize(slot string) int {
	return n.Want.Disks[slices.IndexFunc(n.Want.Disks, func(d snapshot.Disk) bool { return d.Slot == slot })].GiB
}

func (p *Proposal) doomedHolders() (doomed []snapshot.Address) {
	for _, change := range p.Beside {
		if change.Part == snapshot.PartHolder && change.Verb == snapshot.Delete {
			doomed = append(doomed, change.Address)
		}
	}
	return doomed
}

// usersOf are the nodes that have a holder's volume attached.
func (c *Cluster) usersOf(holder snapshot.Address) []*Node {
	id := c.State.Value.Holders[holder.Key].ID
	return filter(c.Nodes, func(n *Node) bool {
		return slices.ContainsFunc(n.VM.Disks, func(d snapshot.Disk) bool { return snapshot.IsOwnVolume(d.Volume, id) })
	})
}

// letGoOfKeptDisks is for a cluster that is not bootstrapped, whose nodes have had no steps of their own.
func (p *progress) letGoOfKeptDisks() Decision {
	var targets []snapshot.Address
	for _, holder := range p.approved.doomedHolders() {
		for _, n := range p.usersOf(holder) {
			targets = append(targets, p.lossOf([]NodeName{n.Name}).Targets...)
		}
	}
	if p.Exists() || len(targets) == 0 || did[ApplyPlan](p.inStage) {
		return nil
	}
	return p.applyAtOnce(p.stepTo(targets))
}

var deleteKeptDisks = stage{"delete kept disks", (*progress).deleteKeptDisks}

// deleteKeptDisks comes once their nodes have let go of them. Proxmox would delete a volume that is still attached.
func (p *progress) deleteKeptDisks() Decision {
	doomed := p.approved.doomedHolders()
	if len(doomed) == 0 || did[ForgetRecords](p.inStage) {
		return nil
	}
	if d := p.lookAgain(snapshot.Query{VMs: append(vmsOf(p.Nodes), p.holderVMs()...)}); d != nil {
		return d
	}
	var actions Do
	for _, address := range doomed {
		record, users := p.State.Value.Holders[address.Key], p.usersOf(address)
		switch holder := p.ownHolder(record.ID, record.Name); {
		case record.ID != 0 && !p.VMs[record.ID].Known():
			return stop(Violation{Kind: ProxmoxUnreachable, ID: record.ID})
		case len(users) > 0:
			return stop(Violation{Kind: KeptDiskInUse, Nodes: names(users), Name: address.Key})
		case holder.Exists && !did[DeleteHolder](p.inStage):
			actions = append(actions, DeleteHolder{VMAt{NodeName(address.Key), holder.Host, holder.ID}})
		}
	}
	if len(actions) > 0 {
		return actions
	}
	return Do{ForgetRecords{doomed}}
}

// besideKeptDisks lists the resources that a destroy takes. It is nil if that is all of them.
func (c *Cluster) besideKeptDisks() []snapshot.Address {
	if len(c.State.Value.Holders) == 0 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(c.State.Value.Resources), func(a snapshot.Address) bool {
		return a.Part == snapshot.PartHolder || a.Part == snapshot.PartUUID
	})
	return append(others, snapshot.Address{Part: snapshot.PartSecrets}) // so that it is never empty
}
