package proxmox

import (
	"fmt"
	"regexp"
)

func (s *Server) poolRoutes() map[string]handler {
	return map[string]handler{
		"GET /pools":    s.listPools,
		"POST /pools":   s.createPool,
		"PUT /pools":    s.onPool(s.updatePool, "Pool.Allocate"),
		"DELETE /pools": s.onPool(s.deletePool, "Pool.Allocate"),
	}
}

func poolPath(name string) string { return "/pool/" + name }

func (s *Server) checkPool(name string) error {
	if _, ok := s.pools[name]; !ok {
		return fmt.Errorf("pool '%s' does not exist", name)
	}
	return nil
}

func (s *Server) onPool(h func(*request, string) (any, error), privilege string) handler {
	return func(r *request) (any, error) {
		name := r.FormValue("poolid")
		if err := s.require(poolPath(name), privilege); err != nil {
			return nil, err
		}
		if err := s.checkPool(name); err != nil {
			return nil, err
		}
		return h(r, name)
	}
}

// listPools tells the members only of a pool that is asked for by name.
func (s *Server) listPools(r *request) (any, error) {
	if r.Form.Has("poolid") {
		return s.onPool(s.getPool, "Pool.Audit")(r)
	}
	list := []object{}
	for _, name := range sortedKeys(s.pools) {
		if s.may(poolPath(name), "Pool.Audit") {
			list = append(list, object{"poolid": name, "comment": s.pools[name]})
		}
	}
	return list, nil
}

func (s *Server) getPool(_ *request, name string) (any, error) {
	members := []object{}
	for _, g := range s.sortedGuests() {
		if g.pool == name {
			members = append(members, g.summary(s.statistics[g.id]))
		}
	}
	return []object{{"poolid": name, "comment": s.pools[name], "members": members}}, nil
}

// plainName is the form of the names of pools and roles.
var plainName = regexp.MustCompile(`^[-\w.]+$`)

func (s *Server) createPool(r *request) (any, error) {
	name := r.FormValue("poolid")
	switch err := s.require(poolPath(name), "Pool.Allocate"); {
	case err != nil:
		return nil, err
	case !plainName.MatchString(name):
		return nil, badParameter("poolid", "invalid format - pool name '%s' contains invalid characters", name)
	case s.checkPool(name) == nil:
		return nil, fmt.Errorf("create pool failed: pool '%s' already exists", name)
	}
	s.pools[name] = r.FormValue("comment")
	return nil, nil
}

func (s *Server) updatePool(r *request, name string) (any, error) {
	leaving := r.FormValue("delete") == "1"
	var guests []*guest
	for _, text := range splitList(r.FormValue("vms")) {
		id, err := parseID("vms", text)
		if err != nil {
			return nil, err
		}
		g := s.guests[id]
		switch err := s.require(vmPath(id), "Permissions.Modify", "VM.Allocate"); {
		case err != nil:
			return nil, err
		case g == nil:
			return nil, fmt.Errorf("no such VMID '%d'", id)
		case leaving && g.pool != name:
			return nil, fmt.Errorf("VM %d is not a pool member", id)
		case !leaving && g.pool == name:
			return nil, fmt.Errorf("VM %d is already a pool member", id)
		case !leaving && g.pool != "" && r.FormValue("allow-move") != "1":
			return nil, fmt.Errorf("VM %d belongs already to pool '%s' and 'allow-move' is not set", id, g.pool)
		}
		guests = append(guests, g)
	}
	for _, g := range guests {
		if g.pool = name; leaving {
			g.pool = ""
		}
	}
	if r.Form.Has("comment") {
		s.pools[name] = r.FormValue("comment")
	}
	return nil, nil
}

func (s *Server) deletePool(_ *request, name string) (any, error) {
	for _, g := range s.sortedGuests() {
		if g.pool == name {
			return nil, fmt.Errorf("delete pool failed: pool '%s' is not empty (contains VM %d)", name, g.id)
		}
	}
	delete(s.pools, name)
	s.dropGrants(poolPath(name))
	return nil, nil
}
