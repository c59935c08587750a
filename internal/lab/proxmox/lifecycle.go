package proxmox

import (
	"cmp"
	"errors"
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
	s.dropGrants(vmPath(g.id))
	delete(s.firewalls, g.id)
	delete(s.guests, g.id)
	if g.machine != nil {
		g.machine.Delete()
	}
}

func (s *Server) migrate(r *request, g *guest) (any, error) {
	target := s.hosts[r.FormValue("target")]
	switch {
	case target == nil:
		return nil, badParameter("target", "no such cluster node '%s'", r.FormValue("target"))
	case target == g.host:
		return nil, badParameter("target", "target is local node.")
	case !target.online:
		return nil, fmt.Errorf("target node '%s' is not online", target.name)
	case g.running && r.FormValue("online") != "1":
		return nil, errors.New("can't migrate running VM without --online")
	}
	for _, id := range g.volumeIDs() {
		if !s.datastores[datastoreOf(id)].isOn(target) {
			return nil, unavailable(datastoreOf(id), target)
		}
	}
	withLocalDisks := r.FormValue("with-local-disks") == "1"
	return s.locking(r, "qmigrate", g, "migrate", func() error {
		if err := g.checkMovable(target, withLocalDisks); err != nil {
			return err
		}
		for id, v := range g.host.local {
			if v.owner == g.id {
				target.shelf(id)[id] = v
				delete(g.host.shelf(id), id)
			}
		}
		g.host = target
		return nil
	}), nil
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

// checkMovable finds what ties a VM to its host.
func (g *guest) checkMovable(target *host, withLocalDisks bool) error {
	for _, key := range sortedKeys(g.config) {
		volid := parseProperties(g.config[key], "file")["file"]
		switch v := g.volume(key); {
		case kindOf(key) == "hostpci" && g.running:
			return fmt.Errorf("can't migrate running VM which uses mapped devices: %s", key)
		case kindOf(key) == "net" && g.running:
			if err := target.checkBridge(key, parseProperties(g.config[key], "model")); err != nil {
				return err
			}
		case v == nil || g.host.cluster.isShared(volid):
		case v.content == "iso":
			return fmt.Errorf("can't migrate local disk '%s': local cdrom image", volid)
		case v.owner != g.id:
			return fmt.Errorf("can't migrate local disk '%s': owned by other VM (owner = VM %d)", volid, v.owner)
		case len(g.snapshots) > 0 && g.running:
			return errors.New("online storage migration not possible if non-replicated snapshot exists")
		case len(g.snapshots) > 0 && v.format != "qcow2" && !slices.Contains([]string{"zfspool", "btrfs"}, g.host.cluster.datastores[datastoreOf(volid)].kind):
			return errors.New("non-migratable snapshot exists")
		case g.running && !withLocalDisks:
			return errors.New("can't live migrate attached local disks without with-local-disks option")
		}
	}
	return nil
}
