package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

func (s *Server) create(r *request) (any, error) {
	id, err := s.claimID(r, "vmid")
	if err != nil {
		return nil, err
	}
	g := newGuest(id, r.host)
	if err := s.configure(g, settings(r, "vmid", "start", "pool")); err != nil {
		return nil, err
	}
	pool, starts := r.FormValue("pool"), r.FormValue("start") == "1"
	return s.locking(r, "qmcreate", s.reserve(id, r.host), "create", func() error {
		s.register(g, pool)
		if g.isTemplate() {
			g.freezeDisks()
		} else if g.config["net0"] != "" {
			// One without a NIC may be about to become a template, which is no node.
			g.addMachine()
		}
		if starts {
			return g.powerOn()
		}
		return nil
	}), nil
}

// reserve holds an ID with a guest that has no settings, until the real one is made.
func (s *Server) reserve(id int, h *host) *guest {
	s.guests[id] = newGuest(id, h)
	return s.guests[id]
}

// claimID checks the ID and the pool that a request gives a new VM.
func (s *Server) claimID(r *request, parameter string) (int, error) {
	id, err := parseID(parameter, r.FormValue(parameter))
	if err != nil {
		return 0, err
	}
	if err := s.require(vmPath(id), "VM.Allocate"); err != nil {
		return 0, err
	}
	if pool := r.FormValue("pool"); pool != "" {
		if err := s.checkPool(pool); err != nil {
			return 0, err
		}
	}
	if err := s.checkFree(id); err != nil {
		return 0, fmt.Errorf("unable to create VM %d - %w", id, err)
	}
	return id, nil
}

func (s *Server) register(g *guest, pool string) {
	g.config["smbios1"] = cmp.Or(g.config["smbios1"], "uuid="+uuid())
	g.managed, g.pool = true, pool
	s.guests[g.id] = g
}

func (g *guest) addMachine() {
	if !g.managed || g.machine != nil {
		return
	}
	s := g.host.cluster
	g.machine = s.opts.NewMachine(g.name(), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		g.exit()
	})
}

func (s *Server) destroy(r *request, g *guest) (any, error) {
	switch {
	case g.config["protection"] == "1":
		return nil, fmt.Errorf("can't remove VM %d - protection mode enabled", g.id)
	case g.ha != nil && r.FormValue("purge") != "1":
		return nil, fmt.Errorf("unable to remove VM %d - used in HA resources and purge parameter not set", g.id)
	case g.running:
		return nil, fmt.Errorf("VM %d is running - destroy failed", g.id)
	}
	withUnreferenced := r.FormValue("destroy-unreferenced-disks") == "1"
	return s.locking(r, "qmdestroy", g, "destroyed", func() error {
		s.remove(g, withUnreferenced)
		return nil
	}), nil
}

// remove deletes a guest's own volumes: those that its config names, or all that are named for its ID.
func (s *Server) remove(g *guest, withUnreferenced bool) {
	g.powerOff()
	named := g.volumeIDs()
	for _, shelf := range []map[string]*volume{g.host.local, s.shared} {
		maps.DeleteFunc(shelf, func(id string, v *volume) bool {
			return v.owner == g.id && (withUnreferenced || slices.Contains(named, id))
		})
	}
	s.dropFromHA(g)
	s.dropGrants(vmPath(g.id))
	delete(s.firewalls, g.id)
	delete(s.guests, g.id)
	if g.machine != nil {
		g.machine.Delete()
	}
}

// volumeIDs lists the volumes in a guest's config, the unused ones too.
func (g *guest) volumeIDs() (ids []string) {
	for _, key := range sortedKeys(g.config) {
		if id := parseProperties(g.config[key], "file")["file"]; (isDrive(key) || kindOf(key) == "unused") && g.host.volume(id) != nil {
			ids = append(ids, id)
		}
	}
	return ids
}
