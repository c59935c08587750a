package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	s.register(g, r.FormValue("pool"))
	if g.isTemplate() {
		g.freezeDisks()
	} else if g.config["net0"] != "" {
		// One without a NIC may be about to become a template, which is no node.
		g.addMachine()
	}
	if r.FormValue("start") == "1" {
		err = g.powerOn()
	}
	return s.task(r, "qmcreate", id, err), nil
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
		g.powerOff()
	})
}

func (s *Server) destroy(r *request, g *guest) (any, error) {
	switch {
	case g.config["protection"] == "1":
		return nil, fmt.Errorf("can't remove VM %d - protection mode enabled", g.id)
	case g.running:
		return nil, fmt.Errorf("VM %d is running - destroy failed", g.id)
	}
	s.remove(g)
	return s.task(r, "qmdestroy", g.id, nil), nil
}

func (s *Server) remove(g *guest) {
	g.powerOff()
	for _, shelf := range []map[string]*volume{g.host.local, s.shared} {
		maps.DeleteFunc(shelf, func(_ string, v *volume) bool { return v.owner == g.id })
	}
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
	if err := g.checkMovable(r.FormValue("with-local-disks") == "1"); err != nil {
		return s.task(r, "qmigrate", g.id, err), nil
	}
	for id, v := range g.host.local {
		if v.owner == g.id {
			target.shelf(id)[id] = v
			delete(g.host.shelf(id), id)
		}
	}
	g.host = target
	return s.task(r, "qmigrate", g.id, nil), nil
}

// checkMovable finds what ties a VM to its host.
func (g *guest) checkMovable(withLocalDisks bool) error {
	for _, key := range sortedKeys(g.config) {
		volid := parseProperties(g.config[key], "file")["file"]
		switch v := g.volume(key); {
		case kindOf(key) == "hostpci" && g.running:
			return fmt.Errorf("can't migrate running VM which uses mapped devices: %s", key)
		case v == nil || g.host.cluster.isShared(volid):
		case v.content == "iso":
			return fmt.Errorf("can't migrate local disk '%s': local cdrom image", volid)
		case v.owner != g.id:
			return fmt.Errorf("can't migrate local disk '%s': owned by other VM (owner = VM %d)", volid, v.owner)
		case g.running && !withLocalDisks:
			return errors.New("can't live migrate attached local disks without with-local-disks option")
		}
	}
	return nil
}
