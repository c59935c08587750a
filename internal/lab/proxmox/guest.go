package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Guest is a VM or a container.
type Guest struct {
	ID         int
	Container  bool
	Name, Host string
	Tags       []string
	Running    bool
	// HA is the state that HA is to keep it in, or "".
	HA string
	// Pool is the resource pool that the guest is in, if any.
	Pool string
	// Config holds the settings in force, without pending changes.
	Config map[string]string
}

type guest struct {
	// replica is the host that it is replicated to, or "".
	replica   string
	id        int
	container bool
	host      *host
	ha        *haResource
	running   bool
	// exited is set while a backup keeps the process of a guest that has shut itself down.
	exited    bool
	snapshots []string
	config    map[string]string
	pending   map[string]string // an empty value is a deletion
	pool      string
	managed   bool    // made through the API, and so no stranger's
	machine   Machine // nil until the VM can be a node
}

// Guests lists the guests by ID.
func (s *Server) Guests() []Guest {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Guest
	for _, g := range s.sortedGuests() {
		list = append(list, Guest{
			ID: g.id, Container: g.container, Name: g.config["name"], Host: g.host.name,
			Tags: splitList(g.config["tags"]), Running: g.running, Pool: g.pool, Config: maps.Clone(g.config),
		})
		if g.ha != nil {
			list[len(list)-1].HA = g.ha.state()
		}
	}
	return list
}

// AddGuest adds a stranger's guest, in which nothing runs. Its host defaults to pve-1.
func (s *Server) AddGuest(add Guest) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[cmp.Or(add.Host, "pve-1")]
	if h == nil {
		return fmt.Errorf("there is no host %s", add.Host)
	}
	if err := s.checkFree(add.ID); err != nil {
		return err
	}
	g := newGuest(add.ID, h)
	g.container, g.running = add.Container, add.Running
	g.set("name", add.Name)
	g.set("tags", strings.Join(add.Tags, ";"))
	maps.Copy(g.config, add.Config)
	s.guests[g.id], s.statisticsAt = g, time.Time{} // it has been there for long
	return nil
}

// DeleteGuest stops and removes a guest, as an administrator would.
func (s *Server) DeleteGuest(id int) error {
	return s.withGuest(id, func(g *guest) { s.remove(g, false) })
}

// StopGuest powers a guest off, as an administrator would.
func (s *Server) StopGuest(id int) error { return s.withGuest(id, (*guest).powerOff) }

func (s *Server) withGuest(id int, do func(*guest)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guests[id] == nil {
		return fmt.Errorf("there is no guest %d", id)
	}
	do(s.guests[id])
	return nil
}

func newGuest(id int, h *host) *guest {
	return &guest{id: id, host: h, config: map[string]string{}, pending: map[string]string{}}
}

func (s *Server) sortedGuests() []*guest {
	return slices.SortedFunc(maps.Values(s.guests), func(a, b *guest) int { return a.id - b.id })
}

func (s *Server) checkFree(id int) error {
	switch g := s.guests[id]; {
	case g == nil:
		return nil
	case g.container:
		return fmt.Errorf("CT %d already exists on node '%s'", id, g.host.name)
	default:
		return fmt.Errorf("VM %d already exists on node '%s'", id, g.host.name)
	}
}

// onVM finds the VM that a path names, for a user with one of the privileges on it.
func (s *Server) onVM(h func(*request, *guest) (any, error), anyOf ...string) handler {
	return func(r *request) (any, error) {
		id, err := parseID("vmid", r.PathValue("vmid"))
		if err != nil {
			return nil, err
		}
		if err := s.require(vmPath(id), anyOf...); err != nil {
			return nil, err
		}
		g := s.guests[id]
		if g == nil || g.container || g.host != r.host {
			return nil, fmt.Errorf("Configuration file 'nodes/%s/qemu-server/%d.conf' does not exist", r.host.name, id) //nolint:staticcheck // Clients match Proxmox's wording.
		}
		if lock := g.config["lock"]; lock != "" && r.Method != "GET" {
			return nil, fmt.Errorf("VM is locked (%s)", lock)
		}
		return h(r, g)
	}
}

func (g *guest) name() string { return cmp.Or(g.config["name"], fmt.Sprintf("VM %d", g.id)) }

func (g *guest) number(key string, fallback int64) int64 {
	if n, err := strconv.ParseInt(g.config[key], 10, 64); err == nil {
		return n
	}
	return fallback
}

func (g *guest) memory() int64 { return g.number("memory", 512) << 20 }

// statistics are what a guest's host knows of it.
func (g *guest) statistics() object {
	return object{
		"status": g.status(), "name": g.name(), "template": g.number("template", 0),
		"maxmem": g.memory(), "maxcpu": g.number("cores", 1) * g.number("sockets", 1),
	}
}

// summary adds to some statistics what the cluster's own file system has, and is never out of date.
func (g *guest) summary(statistics object) object {
	kind := "qemu"
	if g.container {
		kind = "lxc"
	}
	entry := object{"id": fmt.Sprintf("%s/%d", kind, g.id), "type": kind, "vmid": g.id, "node": g.host.name, "status": "unknown"}
	for _, key := range []string{"tags", "lock"} {
		if value := g.config[key]; value != "" {
			entry[key] = value
		}
	}
	if g.ha != nil {
		entry["hastate"] = cmp.Or(g.ha.status, g.ha.state())
	}
	if g.pool != "" {
		entry["pool"] = g.pool
	}
	maps.Copy(entry, statistics)
	return entry
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == ',' || r == ' ' })
}
