package proxmox

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/semver"
)

type host struct {
	cluster *Server
	name    string
	online  bool
	local   map[string]*volume // by volume ID
}

var bridges = []string{"vmbr0", "vmbr1"}

// SetOnline cuts a host's power or restores it. Its guests stop with it, and those that start on
// boot come back with it. It panics if there is no such host.
func (s *Server) SetOnline(name string, online bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[name]
	if h == nil {
		panic("the lab has no host " + name)
	}
	if h.online == online {
		return
	}
	h.online = online
	for _, g := range s.sortedGuests() {
		switch {
		case g.host != h:
		case !online:
			g.powerOff()
		case g.config["onboot"] == "1":
			_ = g.powerOn() // A guest that cannot start stays off.
		}
	}
}

func (s *Server) version(*request) (any, error) {
	return object{"version": s.opts.Version, "release": strings.TrimPrefix(semver.MajorMinor("v"+s.opts.Version), "v"), "repoid": "00000000"}, nil
}

func (s *Server) listHosts(*request) (any, error) {
	var list []object
	for _, name := range slices.Sorted(maps.Keys(s.hosts)) {
		entry := object{"id": "node/" + name, "type": "node", "node": name, "status": "offline"}
		if h := s.hosts[name]; h.online {
			entry["status"] = "online"
			if s.may("/nodes/"+name, "Sys.Audit") {
				entry["maxcpu"], entry["maxmem"], entry["mem"] = 32, 128*gib, s.memoryInUse(h)
			}
		}
		list = append(list, entry)
	}
	return list, nil
}

func (s *Server) memoryInUse(h *host) int64 {
	used := 2 * gib
	for _, g := range s.guests {
		if g.host == h && g.running {
			used += g.memory()
		}
	}
	return used
}

func (s *Server) listBridges(*request) (any, error) {
	list := []object{}
	for _, name := range bridges {
		if s.may(bridgePath(name), "SDN.Audit", "SDN.Use") {
			list = append(list, object{"iface": name, "type": "bridge", "active": 1, "autostart": 1, "bridge_vlan_aware": 1})
		}
	}
	return list, nil
}

func (s *Server) resources(r *request) (any, error) {
	switch kind := r.FormValue("type"); kind {
	case "", "vm":
		return s.summaries(func(*guest) bool { return true }), nil
	case "node":
		return s.listHosts(r)
	default:
		return nil, badParameter("type", "the lab does not list '%s'", kind)
	}
}

func (s *Server) listVMs(r *request) (any, error) {
	return s.summaries(func(g *guest) bool { return g.host == r.host && !g.container }), nil
}

func (s *Server) summaries(keep func(*guest) bool) []object {
	list := []object{}
	for _, g := range s.sortedGuests() {
		if keep(g) && s.may(vmPath(g.id), "VM.Audit") {
			list = append(list, g.summary())
		}
	}
	return list
}

const lowestID, highestID = 100, 999999999

func parseID(parameter, text string) (int, error) {
	id, err := strconv.Atoi(text)
	if err != nil || id < lowestID || id > highestID {
		return 0, badParameter(parameter, "invalid format - value does not look like a valid VM ID")
	}
	return id, nil
}

// nextID needs no privilege, and so tells of guests that the lists hide.
func (s *Server) nextID(r *request) (any, error) {
	if !r.Form.Has("vmid") {
		id := lowestID
		for s.guests[id] != nil {
			id++
		}
		return strconv.Itoa(id), nil
	}
	id, err := parseID("vmid", r.FormValue("vmid"))
	if err == nil && s.guests[id] != nil {
		err = badParameter("vmid", "VM %d already exists", id)
	}
	return strconv.Itoa(id), err
}

func haResource(r *request) (any, error) {
	return nil, fmt.Errorf("no such resource '%s'", r.PathValue("id"))
}

// task records how a piece of work ended, and returns its UPID. Such a failure is not the call's.
func (s *Server) task(r *request, kind string, subject any, outcome error) string {
	upid := fmt.Sprintf("UPID:%s:%08X:%08[2]X:%08X:%s:%v:%s:", r.host.name, len(s.tasks)+1, time.Now().Unix(), kind, subject, s.caller.user)
	s.tasks[upid] = "OK"
	if outcome != nil {
		s.tasks[upid] = outcome.Error()
	}
	return upid
}

func (s *Server) exitStatus(r *request) (string, error) {
	exit, ok := s.tasks[r.PathValue("upid")]
	if !ok {
		return "", badParameter("upid", "no such task")
	}
	return exit, nil
}

func (s *Server) taskStatus(r *request) (any, error) {
	exit, err := s.exitStatus(r)
	return object{"upid": r.PathValue("upid"), "status": "stopped", "exitstatus": exit}, err
}

func (s *Server) taskLog(r *request) (any, error) {
	exit, err := s.exitStatus(r)
	if exit != "OK" {
		exit = "ERROR: " + exit
	}
	return []object{{"n": 1, "t": "TASK " + exit}}, err
}
