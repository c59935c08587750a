package model

import (
	"errors"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

const (
	// offlineLag is how long Proxmox takes to miss a host, and fenceTime how long HA then takes to move its VMs.
	offlineLag    = 10 * time.Second
	fenceTime     = 2 * time.Minute
	haRound       = 10 * time.Second
	rebootDelay   = 2 * time.Second
	rebootTime    = 90 * time.Second
	migrationTime = 80 * time.Second
	healingTime   = 100 * time.Second
)

var errNoQuorum = errors.New("the hosts have no quorum")

func hostCalled(name spec.HostName) host { return host(slices.Index(hostNames[:], name)) }

// hostsUp counts those other than one.
func (w *world) hostsUp(except host) (count int) {
	for h := range maxHosts {
		if w.hosts[h] == hostUp && h != except {
			count++
		}
	}
	return count
}

func (w *world) isQuorate() bool { return isMajority(w.hostsUp(-1), int(maxHosts)) }

// takeDown stops a host with its VMs. HA moves its own elsewhere if the host stays away.
func (w *world) takeDown(h host) {
	w.hosts[h], w.hostsSince[h] = hostDown, w.now
	w.after(offlineLag, func() {}) // so that a wait sees it
	since := w.now
	for _, m := range w.vms {
		if m == nil || m.hardware.Host != h {
			continue
		}
		m.stop()
		w.after(fenceTime, func() {
			isStranded := w.hosts[h] != hostUp && w.hostsSince[h] == since && m.hardware.Host == h && w.holderOf(m.id) == m
			if isStranded && m.ha != "" && !w.pinned.has(m.node) && w.isQuorate() {
				w.displace(m, (h+1)%maxHosts)
				w.count(HAFailsOver)
			}
		})
	}
}

// returnHost brings a host back, which starts its VMs.
func (w *world) returnHost(h host) {
	if w.hosts[h] != hostDown {
		return
	}
	w.hosts[h], w.hostsSince[h] = hostUp, w.now
	for _, m := range w.vms {
		if m.isOurs() && m.hardware.Host == h && !m.offAtBoot && m.ha == "" {
			w.start(m)
		}
	}
}

// displace moves a VM behind tofu's back.
func (w *world) displace(m *machine, to host) {
	m.hardware.Host, m.isDisplaced, m.placedAt = to, true, w.now
}

// settleHA starts a VM again that has stopped without HA's knowledge.
func (w *world) settleHA(m *machine) {
	if m.ha == snapshot.HAStarted && m.phase == off && !m.awaitsHA && w.hosts[m.hardware.Host] == hostUp && w.isQuorate() {
		m.awaitsHA = true
		w.after(haRound, func() {
			if m.awaitsHA = false; m.ha == snapshot.HAStarted && w.holderOf(m.id) == m {
				w.start(m)
			}
		})
	}
}

// askHA has it want another state from its next round on.
func (w *world) askHA(m *machine, state snapshot.HAState, then func()) {
	if m.ha == "" {
		then()
		return
	}
	w.after(haRound, func() {
		if w.holderOf(m.id) == m {
			m.ha = state
			then()
		}
	})
}

// changeable gives a VM that Proxmox would change now.
func (w *world) changeable(id int) (*machine, error) {
	switch m := w.holderOf(id); {
	case m == nil || w.hosts[m.hardware.Host] != hostUp:
		return nil, errHostDown
	case !w.isQuorate():
		return nil, errNoQuorum
	case m.lock != "":
		return nil, errVMLocked
	default:
		return m, nil
	}
}

// inProxmox does one of the actions on a VM that do not go through tofu.
func (r *run) inProxmox(id int, action decide.Action) error {
	m, err := r.changeable(id)
	if err != nil {
		return err
	}
	switch a := action.(type) {
	case decide.StartVM:
		r.askHA(m, snapshot.HAStarted, func() { r.start(m) })
	case decide.PowerOff:
		r.askHA(m, snapshot.HAStopped, m.stop)
	case decide.ShutDown:
		r.askHA(m, snapshot.HAStopped, func() {
			if m.phase == up {
				r.leave(m, m.shutDown)
			} else if m.phase != off && m.phase != leaving {
				m.stopsAt = r.now + a.Grace
				r.after(a.Grace, m.stopUnlessRestarted())
			}
		})
	case decide.MarkVM:
		m.marks, m.offAtBoot = a.Marks, !a.OnBoot
	case decide.DropAddresses:
		if m.hasSpareAddress && slices.Contains(a.Settings, secondAddress) {
			m.hasSpareAddress = false
			r.count(AddressDropped)
		}
	case decide.Migrate:
		return r.migrate(m, hostCalled(a.To))
	}
	return nil
}

// stopUnlessRestarted is what ends a shutdown that the guest has not heard.
func (m *machine) stopUnlessRestarted() func() {
	started := m.startedAt
	return func() {
		if m.startedAt == started {
			m.stop()
		}
	}
}

// migrate goes on when its run is killed. For a VM under HA it returns at once.
func (r *run) migrate(m *machine, to host) error {
	if r.hosts[to] != hostUp || r.pinned.has(m.node) && m.phase != off {
		return errors.New("the VM cannot go there")
	}
	from := m.hardware.Host
	r.lock(m, "migrate", migrationTime)
	r.after(migrationTime, func() {
		if r.hosts[from] == hostUp && r.hosts[to] == hostUp && m.hardware.Host == from {
			r.displace(m, to)
		}
	})
	if m.ha != "" || r.killsNext {
		return nil
	}
	if r.wait(migrationTime); m.hardware.Host != to {
		return errors.New("the migration has failed")
	}
	return nil
}

func (w *world) rebootHost(h host) error {
	if w.hosts[h] != hostUp {
		return errHostDown
	}
	w.after(rebootDelay, func() {
		if w.hosts[h] == hostUp {
			w.takeDown(h)
			w.after(rebootTime, func() { w.returnHost(h) })
		}
	})
	return nil
}

// settleStorage has a volume with a replica on each worker, which takes a while to heal once all are up.
func (w *world) settleStorage() {
	lacksOne := slices.ContainsFunc(w.vms[perRole:], func(m *machine) bool { return m.isOurs() && m.stored.exists() && m.phase != up })
	if w.lacksReplica && !lacksOne {
		w.healsAt = w.now + healingTime
		w.after(healingTime, func() {})
	}
	w.lacksReplica = w.hasStorage && lacksOne
}

func (w *world) isDegraded() bool { return w.lacksReplica || w.now < w.healsAt }

func (w *world) lookAtHosts(s *snapshot.Snapshot, q snapshot.Query, answers bool) {
	if q.Datacenter {
		datacenter := snapshot.Datacenter{Quorate: w.isQuorate()}
		for h := range maxHosts {
			datacenter.Hosts = append(datacenter.Hosts, snapshot.Host{Name: hostNames[h], Online: w.hosts[h] == hostUp || w.now-w.hostsSince[h] < offlineLag})
		}
		s.Datacenter = answerIf(s, answers, datacenter)
	}
	for _, name := range q.Hosts {
		h := hostCalled(name)
		s.Hosts[name] = answerIf(s, answers && w.hosts[h] == hostUp, snapshot.HostStatus{BootedAt: epoch.Add(w.hostsSince[h]), FreeMiB: 1 << 20, MayReboot: true})
	}
	for _, vm := range q.Mobility {
		m, mobility := w.holderOf(vm.ID), snapshot.Mobility{Allowed: hostNames[:]}
		if m.isOurs() && w.pinned.has(m.node) {
			mobility.Devices = []string{"hostpci0"}
		}
		s.Mobility[vm.ID] = answerIf(s, answers && m != nil && w.hosts[m.hardware.Host] == hostUp, mobility)
	}
}

func (w *world) storage() (seen snapshot.Storage) {
	if w.isDegraded() {
		seen.Longhorn.Volumes = []snapshot.LonghornVolume{{Attached: true, Robustness: "degraded"}}
	}
	return seen
}
