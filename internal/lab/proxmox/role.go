package proxmox

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A grant is an entry of the ACL. Its holder is a user or a token.
type grant struct{ path, holder, role string }

func (s *Server) roleRoutes() map[string]handler {
	return map[string]handler{
		"GET /access/roles":           s.listRoles,
		"POST /access/roles":          s.createRole,
		"GET /access/roles/{role}":    s.getRole,
		"PUT /access/roles/{role}":    s.updateRole,
		"DELETE /access/roles/{role}": s.deleteRole,
		"GET /access/acl":             s.listGrants,
		"PUT /access/acl":             s.updateGrants,
	}
}

// granted returns what the nearest path with entries for a holder gives it.
func (s *Server) granted(holder, at string) []string {
	at = path.Clean("/" + at)
	for from := at; ; from = path.Dir(from) {
		var held []string
		found := false
		for g, propagates := range s.grants {
			if g.holder == holder && g.path == from && (propagates || from == at) {
				held, found = append(held, s.roles[g.role]...), true
			}
		}
		if found || from == "/" {
			return held
		}
	}
}

func (s *Server) checkRole(name string) error {
	if _, ok := s.roles[name]; !ok {
		return fmt.Errorf("role '%s' does not exist", name)
	}
	return nil
}

func (s *Server) listRoles(*request) (any, error) {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.roles)) {
		list = append(list, object{"roleid": name, "privs": strings.Join(s.roles[name], ","), "special": 0})
	}
	return list, nil
}

func (s *Server) getRole(r *request) (any, error) {
	held := object{}
	for _, privilege := range s.roles[r.PathValue("role")] {
		held[privilege] = 1
	}
	return held, s.checkRole(r.PathValue("role"))
}

func (s *Server) createRole(r *request) (any, error) {
	name := r.FormValue("roleid")
	switch err := s.require("/access", "Sys.Modify"); {
	case err != nil:
		return nil, err
	case !plainName.MatchString(name):
		return nil, badParameter("roleid", "invalid format - role name '%s' contains invalid characters", name)
	case strings.HasPrefix(strings.ToUpper(name), "PVE"):
		return nil, badParameter("roleid", "cannot use role ID starting with the (case-insensitive) 'PVE' namespace")
	case s.checkRole(name) == nil:
		return nil, fmt.Errorf("create role failed: role '%s' already exists", name)
	}
	return nil, s.setRole(name, r)
}

func (s *Server) setRole(name string, r *request) error {
	privileges := splitList(strings.Join(r.Form["privs"], ","))
	for _, privilege := range privileges {
		if !slices.Contains(s.allPrivileges(), privilege) {
			return badParameter("privs", "invalid format - invalid privilege '%s'", privilege)
		}
	}
	s.roles[name] = privileges
	return nil
}

func (s *Server) mayChangeRole(name string) error {
	if err := s.require("/access", "Sys.Modify"); err != nil {
		return err
	}
	return s.checkRole(name)
}

func (s *Server) updateRole(r *request) (any, error) {
	if err := s.mayChangeRole(r.PathValue("role")); err != nil {
		return nil, err
	}
	return nil, s.setRole(r.PathValue("role"), r)
}

func (s *Server) deleteRole(r *request) (any, error) {
	name := r.PathValue("role")
	if err := s.mayChangeRole(name); err != nil {
		return nil, err
	}
	delete(s.roles, name)
	maps.DeleteFunc(s.grants, func(g grant, _ bool) bool { return g.role == name })
	return nil, nil
}

func (s *Server) listGrants(*request) (any, error) {
	list := []object{}
	for _, g := range slices.SortedFunc(maps.Keys(s.grants), func(a, b grant) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		if !s.may("/access", "Sys.Audit") && !s.may(g.path, "Permissions.Modify") {
			continue
		}
		entry := object{"path": g.path, "ugid": g.holder, "roleid": g.role, "type": "user", "propagate": 0}
		if strings.Contains(g.holder, "!") {
			entry["type"] = "token"
		}
		if s.grants[g] {
			entry["propagate"] = 1
		}
		list = append(list, entry)
	}
	return list, nil
}

func (s *Server) updateGrants(r *request) (any, error) {
	at := path.Clean("/" + r.FormValue("path"))
	if err := s.require(at, "Permissions.Modify"); err != nil {
		return nil, err
	}
	if group := r.FormValue("groups"); group != "" {
		return nil, fmt.Errorf("group '%s' does not exist", group)
	}
	var grants []grant
	for _, role := range splitList(r.FormValue("roles")) {
		if err := s.checkRole(role); err != nil {
			return nil, err
		}
		for _, holder := range splitList(r.FormValue("users") + "," + r.FormValue("tokens")) {
			name, token, isToken := strings.Cut(holder, "!")
			if a := s.accounts[name]; a == nil || isToken && a.tokens[token] == nil {
				return nil, fmt.Errorf("ACL update failed: user or token '%s' does not exist", holder)
			}
			grants = append(grants, grant{at, holder, role})
		}
	}
	for _, g := range grants {
		if r.FormValue("delete") == "1" {
			delete(s.grants, g)
		} else {
			s.grants[g] = r.FormValue("propagate") != "0"
		}
	}
	return nil, nil
}
