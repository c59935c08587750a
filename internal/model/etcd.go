package model

import (
	"errors"
	"slices"
)

// etcd is the membership. Each bootstrap or recovery begins a generation.
type etcd struct {
	generation int
	members    []member
}

type member struct {
	id      uint64
	node    node
	machine *machine
	learner bool
}

// runs reports whether the member's process does. It ends only when its machine has gone.
func (e *etcd) runs(m member) bool {
	return (m.machine.phase == up || m.machine.phase == leaving) && m.machine.etcdData == e.generation && !m.machine.etcdCrashed
}

// lasts is runs for a member that is not on its way down.
func (e *etcd) lasts(m member) bool { return e.runs(m) && m.machine.phase == up }

// votes counts the voting members but one machine's, and those of them that are in some condition.
func (e *etcd) votes(except *machine, holds func(member) bool) (have, voters int) {
	for _, m := range e.members {
		if !m.learner && m.machine != except {
			if voters++; holds(m) {
				have++
			}
		}
	}
	return have, voters
}

func isMajority(have, voters int) bool { return 2*have > voters }

func (w *world) hasQuorum() bool { return isMajority(w.etcd.votes(nil, w.etcd.runs)) }

func (e *etcd) find(m *machine) (_ member, found bool) {
	for _, candidate := range e.members {
		if candidate.machine == m {
			return candidate, true
		}
	}
	return member{}, false
}

func (w *world) serves(m *machine) bool {
	own, found := w.etcd.find(m)
	return found && !own.learner && w.etcd.runs(own) && w.hasAPI()
}

// admits reports whether a control plane can join now. etcd takes no member while another is dead,
// and Talos first removes one of its own name.
func (w *world) admits(m *machine) bool {
	isDead := func(o member) bool { return o.node != m.node && !w.etcd.runs(o) }
	return m.etcdData == 0 && !m.leftEtcd && w.hasAPI() && !slices.ContainsFunc(w.etcd.members, isDead)
}

func (w *world) settleEtcd(m *machine) {
	if !m.node.isControlPlane() {
		return
	}
	own, _ := w.etcd.find(m)
	if !m.joining && (w.admits(m) || own.learner && w.hasAPI()) {
		m.joining = true
		w.later(m, joinTime, func() { w.join(m) })
	}
	if !m.checkingEtcd && m.etcdHealthy != w.serves(m) {
		m.checkingEtcd = true
		w.later(m, etcdLag, func() { m.etcdHealthy, m.checkingEtcd = w.serves(m), false })
	}
}

// join takes a control plane one step further: it becomes a learner, and then gets its vote.
func (w *world) join(m *machine) {
	m.joining = false
	if w.admits(m) {
		w.etcd.members = slices.DeleteFunc(w.etcd.members, func(o member) bool { return o.node == m.node })
		w.etcd.members = append(w.etcd.members, member{uint64(w.next()), m.node, m, true})
		m.etcdData = w.etcd.generation
		return
	}
	for i := range w.etcd.members {
		if own := &w.etcd.members[i]; own.machine == m && w.hasAPI() && w.etcd.runs(*own) {
			own.learner, w.joinedAt[m.node] = false, w.now
		}
	}
}

// bootstrap starts a new etcd with some contents.
func (w *world) bootstrap(m *machine, contents kubernetes) error {
	if m.etcdData != 0 {
		return errors.New("etcd's folder is not empty")
	}
	w.etcd = etcd{generation: w.next(), members: []member{{uint64(w.next()), m.node, m, false}}}
	m.etcdData, m.leftEtcd, w.kubernetes = w.etcd.generation, false, contents
	return nil
}

// removeMember refuses, as etcd does, to leave a cluster without a quorum.
func (w *world) removeMember(id uint64) error {
	i := slices.IndexFunc(w.etcd.members, func(m member) bool { return m.id == id })
	switch {
	case i < 0:
		return errors.New("no such member")
	case !w.hasAPI() || !isMajority(w.etcd.votes(w.etcd.members[i].machine, w.etcd.runs)):
		return errors.New("not enough started members")
	}
	w.etcd.members = slices.Delete(w.etcd.members, i, i+1)
	return nil
}

// mayRegainQuorum reports whether enough members still have their data.
func (w *world) mayRegainQuorum() bool {
	return isMajority(w.etcd.votes(nil, func(m member) bool { return w.vms[m.node] == m.machine && m.machine.etcdData == w.etcd.generation }))
}

// hasEtcdData reports whether any disk does.
func (w *world) hasEtcdData() bool {
	return slices.ContainsFunc(w.vms[:perRole], func(m *machine) bool { return m.isOurs() && m.etcdData != 0 })
}
