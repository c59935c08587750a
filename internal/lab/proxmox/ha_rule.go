package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var haRuleSchema = schema{texts: strings.Fields("affinity comment resources type"), numbers: []string{"disable"}}

// HARules gives the resources of each rule, by its name.
func (s *Server) HARules() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	rules := map[string]string{}
	for name, rule := range s.haRules {
		rules[name] = rule["resources"]
	}
	return rules
}

// keptApart lists the guests on a host that a rule forbids a guest to be with.
func (s *Server) keptApart(g *guest, h *host) (others []string) {
	for _, rule := range s.haRules {
		if ids := splitList(rule["resources"]); rule["affinity"] == "negative" && slices.Contains(ids, g.haID()) {
			others = append(others, slices.DeleteFunc(ids, func(id string) bool { return id == g.haID() || s.guestWithHAID(id).host != h })...)
		}
	}
	return others
}

// haRuleRoutes are new in Proxmox 9.
func (s *Server) haRuleRoutes() map[string]handler {
	if !s.atLeast("9") {
		return nil
	}
	const rules = "/cluster/ha/rules"
	return map[string]handler{
		"GET " + rules: func(*request) (any, error) {
			list := []object{}
			for _, name := range slices.Sorted(maps.Keys(s.haRules)) {
				list = append(list, s.showHARule(name))
			}
			return list, s.require("/", "Sys.Audit")
		},
		"POST " + rules + "/{$}": func(r *request) (any, error) {
			if name := r.FormValue("rule"); s.haRules[name] != nil {
				return nil, fmt.Errorf("create ha rules failed: HA rule '%s' already defined", name)
			}
			return s.writeHARule(r, r.FormValue("rule"))
		},
		"GET " + rules + "/{rule}": s.onHARule(func(_ *request, name string) (any, error) { return s.showHARule(name), s.require("/", "Sys.Audit") }),
		"PUT " + rules + "/{rule}": s.onHARule(s.writeHARule),
		"DELETE " + rules + "/{rule}": s.onHARule(func(_ *request, name string) (any, error) {
			err := s.require("/", "Sys.Console")
			if err == nil {
				delete(s.haRules, name)
			}
			return nil, err
		}),
	}
}

func (s *Server) onHARule(h func(r *request, name string) (any, error)) handler {
	return func(r *request) (any, error) {
		if name := r.PathValue("rule"); s.haRules[name] != nil {
			return h(r, name)
		}
		return nil, fmt.Errorf("no such ha rule '%s'", r.PathValue("rule"))
	}
}

func (s *Server) showHARule(name string) object {
	answer := haRuleSchema.show(s.haRules[name])
	answer["rule"] = name
	return answer
}

func (s *Server) writeHARule(r *request, name string) (any, error) {
	rule, err := haRuleSchema.amend(s.haRules[name], r, "rule")
	ids := slices.Sorted(slices.Values(splitList(rule["resources"])))
	switch err = cmp.Or(s.require("/", "Sys.Console"), err); {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(ids, func(id string) bool { return s.guestWithHAID(id) == nil || s.guestWithHAID(id).ha == nil }):
		return nil, errors.New("cannot use unmanaged resource(s)")
	case len(ids) < 2:
		return nil, errors.New("rule is ineffective as there are less than two resources")
	case len(ids) > len(s.hosts):
		return nil, errors.New("rule defines more resources than available nodes")
	}
	rule["resources"], s.haRules[name] = strings.Join(ids, ","), rule
	return nil, nil
}
