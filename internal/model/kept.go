package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// holder is the VM that owns a node's kept disk. All such disks are on shared storage.
type holder struct {
	exists, hasVolume bool
	host              host
	uuid              int
	// key is the UUID of the VM that has encrypted the volume, or 0 while that is blank.
	key int
}

// keptRecord is what the state has for a node's kept disk.
type keptRecord struct {
	HasHolder bool
	UUID      int
	Guessed   bool
}

const firstHolderID = 900

func (n node) holderID() int      { return firstHolderID + int(n) }
func (n node) holderName() string { return "talos-disk-" + n.String() }
func (n node) diskKey() string    { return n.String() + "/data" }

// nodeOfKey gives the node of an instance's key, which may be that of its disk.
func nodeOfKey(key string) node {
	name, _, _ := strings.Cut(key, "/")
	return nodeCalled(snapshot.NodeName(name))
}

func (w *want) keepsDisk() bool { return w.Present && w.Keeps && w.Hardware.DataDisk }

func (n node) keptVolume() snapshot.Disk {
	return snapshot.Disk{Slot: dataSlot, GiB: diskGiB, Volume: fmt.Sprintf("shared:vm-%d-disk-0", n.holderID()), Kept: true}
}

func (h *holder) guest(n node) snapshot.Guest {
	return snapshot.Guest{ID: n.holderID(), Host: hostNames[h.host], Name: n.holderName(), Tagged: true}
}

func (w *world) seeHolder(s *snapshot.Snapshot, n node, answers bool) snapshot.Seen[snapshot.VM] {
	h, vm := &w.holders[n], snapshot.VM{}
	if h.exists {
		vm = snapshot.VM{Exists: true, Guest: h.guest(n), UUID: strconv.Itoa(h.uuid), Protected: true}
	}
	if h.hasVolume {
		vm.Disks = []snapshot.Disk{n.keptVolume()}
	}
	return answerIf(s, answers && (!h.exists || w.hosts[h.host] == hostUp), vm)
}

func (s *state) seeKept(seen *snapshot.State) {
	seen.Holders, seen.UUIDs = map[string]snapshot.HolderRecord{}, map[snapshot.NodeName]snapshot.UUIDRecord{}
	for n := range maxNodes {
		r := s.Kept[n]
		if r.HasHolder {
			seen.Holders[n.diskKey()] = snapshot.HolderRecord{VMRecord: snapshot.VMRecord{ID: n.holderID(), Name: n.holderName()}, Node: n.name()}
		}
		if r.UUID != 0 {
			seen.UUIDs[n.name()] = snapshot.UUIDRecord{Digest: strconv.Itoa(r.UUID), Guessed: r.Guessed}
		}
	}
	for _, part := range deletionOrder {
		seen.Resources = append(seen.Resources, snapshot.Address{Part: part})
	}
}

func (w *world) planKept(p *plan, n node) error {
	r, h, isWanted := &p.prior.Kept[n], &w.holders[n], p.module.Nodes[n].keepsDisk()
	p.add(instance{part: snapshot.PartUUID, node: n}, r.UUID != 0, isWanted, false)
	i := instance{part: snapshot.PartHolder, node: n}
	switch importing := !r.HasHolder && p.imports(i); {
	case !p.targets(i):
	case (r.HasHolder || importing) && h.exists && w.hosts[h.host] != hostUp:
		return errHostDown
	case importing && h.exists:
		p.changes = append(p.changes, change{instance: i, verb: snapshot.Keep, importing: true})
	default:
		r.HasHolder = r.HasHolder && h.exists
		p.add(i, r.HasHolder, isWanted, false)
	}
	return nil
}

// operateOnKept makes a node's UUID or its holder.
func (r *run) operateOnKept(p *plan, o operation, record *keptRecord) error {
	switch h, on := &r.holders[o.node], p.wanted(o.node).Host; {
	case o.part == snapshot.PartUUID:
		record.UUID, record.Guessed = cmp.Or(p.uuids[o.node], r.next()), p.uuids[o.node] == 0
		return nil
	case o.importing:
	case h.exists:
		return errors.New("the holder's ID is taken")
	case r.hosts[on] != hostUp:
		return errHostDown
	default:
		if m := r.ours(o.node); m != nil && m.hardware.DataDisk && !m.hasKeptDisk && m.stored.exists() {
			r.breaks(KeepsData, "%s makes a blank disk to keep in the place of one with data: %s", r, o.node)
		}
		*h = holder{exists: true, hasVolume: true, host: on, uuid: record.UUID}
	}
	record.HasHolder = true
	return nil
}

// attachKept gives a VM its holder's volume, which it must be able to open.
func (r *run) attachKept(m *machine) {
	h := &r.holders[m.node]
	if h.key != 0 && h.key != m.uuid {
		r.breaks(KeepsData, "%s gives a kept disk to a VM that cannot open it: %s", r, m.node)
	}
	m.hardware.DataDisk, m.hasKeptDisk = true, true
}

// settleKept lets Talos encrypt a blank volume.
func (w *world) settleKept(m *machine) {
	if h := &w.holders[m.node]; m.hasKeptDisk && h.key == 0 {
		h.key = m.uuid
	}
}

func (r *run) handOver(a decide.HandOverDisk) error {
	m, err := r.changeable(a.ID)
	switch {
	case err != nil:
		return err
	case !r.judgeOwnership(m, "takes a disk from"):
	case m.phase != off:
		return errors.New("the VM runs")
	case r.holders[m.node].hasVolume || !m.hardware.DataDisk:
		return errors.New("the disk cannot be moved")
	default:
		r.holders[m.node], m.hardware.DataDisk = holder{exists: true, hasVolume: true, host: m.hardware.Host, uuid: m.uuid, key: m.uuid}, false
	}
	return nil
}

func (r *run) attachDisk(a decide.AttachDisk) error {
	m, err := r.changeable(a.ID)
	if err == nil && r.judgeOwnership(m, "attaches a disk to") {
		r.attachKept(m)
	}
	return err
}

func (r *run) deleteHolder(n node) error {
	switch m := r.ours(n); {
	case !slices.Contains(r.options.AllowDestroy, snapshot.NodeName(n.diskKey())):
		r.breaks(KeepsData, "%s deletes a kept disk that was not named: %s", r, n)
	case m != nil && m.hasKeptDisk:
		r.breaks(KeepsData, "%s deletes a kept disk that is attached: %s", r, n)
	case r.hosts[r.holders[n].host] != hostUp:
		return errHostDown
	}
	r.holders[n] = holder{}
	return nil
}
