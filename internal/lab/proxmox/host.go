package proxmox

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"
)

// HostNames are the hosts of a new cluster.
var HostNames = []string{"pve-1", "pve-2", "pve-3"}

type host struct {
	cluster *Server
	name    string
	address netip.Addr
	// awaitsQuorum is set from its boot until it has started its guests.
	online, rebooting, awaitsQuorum bool
	// since is when it went up or down.
	since    time.Time
	reboots  int
	hardware Hardware
	local    map[string]*volume // by volume ID
	// bridges has the MTU that each is configured with, or 0.
	bridges map[string]int
}

// Hardware is what tells one host from another.
type Hardware struct {
	CPUModel, CPUFlags string
	MemoryGiB          int64
}

// AddHost joins a host that is like the first ones, and serves the API at an address if that is valid.
func (s *Server) AddHost(name string, address netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosts[name] = &host{
		cluster: s, name: name, address: address, online: true, since: time.Now().Add(-time.Hour),
		hardware: Hardware{"Intel(R) Xeon(R) Silver 4214 CPU @ 2.20GHz", "fpu sse4_2 aes avx avx2 avx512f", 128},
		local:    map[string]*volume{}, bridges: map[string]int{"vmbr0": 0, "vmbr1": 9000},
	}
}

// withHost panics if there is no such host.
func (s *Server) withHost(name string, do func(*host)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[name] == nil {
		panic("the lab has no host " + name)
	}
	do(s.hosts[name])
}

// SetBridges replaces a host's, each with its MTU or 0.
func (s *Server) SetBridges(name string, bridges map[string]int) {
	s.withHost(name, func(h *host) { h.bridges = maps.Clone(bridges) })
}

// SetHardware gives a host another CPU and memory.
func (s *Server) SetHardware(name string, hardware Hardware) {
	s.withHost(name, func(h *host) { h.hardware = hardware })
}

// SetOnline cuts a host's power or restores it. Its guests stop with it, and those that start on boot come back with it.
func (s *Server) SetOnline(name string, online bool) {
	s.withHost(name, func(h *host) { h.setOnline(online) })
}

// IsOnline reports whether a host is up, and so serves the API.
func (s *Server) IsOnline(name string) (online bool) {
	s.withHost(name, func(h *host) { online = h.online })
	return online
}

// Reboots counts how often a host has rebooted.
func (s *Server) Reboots(name string) (count int) {
	s.withHost(name, func(h *host) { count = h.reboots })
	return count
}

func (h *host) setOnline(online bool) {
	if h.online == online {
		return
	}
	s := h.cluster
	h.online, h.awaitsQuorum, h.since = online, online, time.Now()
	h.rebooting = h.rebooting && !online
	for _, g := range s.sortedGuests() {
		if g.host == h && !online {
			g.powerOff()
		} else if g.host.awaitsQuorum && s.isQuorate() && g.config["onboot"] == "1" && !g.isManagedByHA() {
			_ = g.powerOn() // A guest that cannot start stays off.
		}
	}
	for _, other := range s.hosts {
		other.awaitsQuorum = other.awaitsQuorum && !s.isQuorate()
	}
}

func (h *host) reboot() {
	if s := h.cluster; h.online {
		h.rebooting, h.reboots = true, h.reboots+1
		h.setOnline(false)
		s.after(s.opts.RebootTime, func() { h.setOnline(true) })
	}
}

func (s *Server) sortedHosts() (hosts []*host) {
	for _, name := range slices.Sorted(maps.Keys(s.hosts)) {
		hosts = append(hosts, s.hosts[name])
	}
	return hosts
}

func (s *Server) isQuorate() bool {
	online := slices.DeleteFunc(s.sortedHosts(), func(h *host) bool { return !h.online })
	return 2*len(online) > len(s.hosts)
}

var errNoQuorum = errors.New("cluster not ready - no quorum?") //nolint:staticcheck // It is Proxmox's wording.

func flag(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s *Server) clusterStatus(r *request) (any, error) {
	list := []object{{"type": "cluster", "id": "cluster", "name": "lab", "nodes": len(s.hosts), "quorate": flag(s.isQuorate())}}
	for i, h := range s.sortedHosts() {
		entry := object{"type": "node", "id": "node/" + h.name, "name": h.name, "nodeid": i + 1, "online": flag(h.online), "local": flag(h.name == r.servedBy())}
		if h.address.IsValid() {
			entry["ip"] = h.address.String()
		}
		list = append(list, entry)
	}
	return list, s.require("/", "Sys.Audit")
}

func (s *Server) hostStatus(r *request) (any, error) {
	h := r.host
	total, used := h.hardware.MemoryGiB*gib, s.memoryInUse(h)
	return object{
		"uptime":  int(time.Since(h.since).Seconds()),
		"cpuinfo": object{"model": h.hardware.CPUModel, "flags": h.hardware.CPUFlags, "cpus": hostCPUs},
		"memory":  object{"total": total, "used": used, "free": total - used},
	}, s.require("/nodes/"+h.name, "Sys.Audit")
}

const hostCPUs = 32

// rebootHost answers at once, and goes down two seconds later, as Proxmox does.
func (s *Server) rebootHost(r *request) (any, error) {
	if err := s.require("/nodes/"+r.host.name, "Sys.PowerMgmt"); err != nil {
		return nil, err
	}
	if command := r.FormValue("command"); command != "reboot" {
		return nil, badParameter("command", "the lab does not know '%s'", command)
	}
	s.after(2*time.Second, r.host.reboot)
	return nil, nil
}

// SetCephHealth gives the hosts a Ceph with the names of its failing checks. "" is no Ceph.
func (s *Server) SetCephHealth(health string, checks ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cephHealth, s.cephChecks = health, checks
}

func (s *Server) cephStatus(*request) (any, error) {
	if s.cephHealth == "" {
		return nil, errors.New("binary not installed: /usr/bin/ceph-mon")
	}
	checks := object{}
	for _, name := range s.cephChecks {
		checks[name] = object{"severity": s.cephHealth}
	}
	return object{"health": object{"status": s.cephHealth, "checks": checks}}, s.require("/", "Sys.Audit", "Datastore.Audit")
}
