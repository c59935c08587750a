package proxmox

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A firewall is stored and shown, and filters nothing.
type firewall struct {
	options record
	rules   []record
}

var (
	firewallSchema = schema{
		texts:   strings.Fields("log_level_in log_level_out policy_in policy_out"),
		numbers: strings.Fields("dhcp enable ipfilter macfilter ndp radv"),
	}
	ruleSchema = schema{
		texts:   strings.Fields("action comment dest dport icmp-type iface log macro proto source sport type"),
		numbers: []string{"enable"},
	}
	verdicts = []string{"ACCEPT", "DROP", "REJECT"}

	securityGroups = map[string][]record{
		"kubernetes": {acceptTCP("6443"), acceptTCP("50000:50001")},
		"web":        {acceptTCP("80,443")},
	}
)

func acceptTCP(ports string) record {
	return record{"type": "in", "action": "ACCEPT", "proto": "tcp", "dport": ports, "enable": "1"}
}

func (s *Server) firewallRoutes(vm string) map[string]handler {
	const read, write = "VM.Audit", "VM.Config.Network"
	options, rules := vm+"/firewall/options", vm+"/firewall/rules"
	return map[string]handler{
		"GET /cluster/firewall/options":        func(*request) (any, error) { return object{"enable": 1}, s.require("/", "Sys.Audit") },
		"GET /cluster/firewall/groups":         listSecurityGroups,
		"GET /cluster/firewall/groups/{group}": s.getSecurityGroup,

		"GET " + options:             s.onFirewall(func(f *firewall, _ *request) (any, error) { return firewallSchema.show(f.options), nil }, read),
		"PUT " + options:             s.onFirewall((*firewall).setOptions, write),
		"GET " + rules:               s.onFirewall(func(f *firewall, _ *request) (any, error) { return showRules(f.rules), nil }, read),
		"POST " + rules:              s.onFirewall((*firewall).addRule, write),
		"GET " + rules + "/{pos}":    s.onFirewall((*firewall).getRule, read),
		"PUT " + rules + "/{pos}":    s.onFirewall((*firewall).updateRule, write),
		"DELETE " + rules + "/{pos}": s.onFirewall((*firewall).deleteRule, write),
	}
}

func listSecurityGroups(*request) (any, error) {
	var list []object
	for _, name := range slices.Sorted(maps.Keys(securityGroups)) {
		list = append(list, object{"group": name})
	}
	return list, nil
}

func (s *Server) getSecurityGroup(r *request) (any, error) {
	if err := s.require("/", "Sys.Audit"); err != nil {
		return nil, err
	}
	rules, ok := securityGroups[r.PathValue("group")]
	if !ok {
		return nil, fmt.Errorf("no such security group '%s'", r.PathValue("group"))
	}
	return showRules(rules), nil
}

// onFirewall does not look for the VM: its firewall is a file of its own, empty if it is missing.
func (s *Server) onFirewall(h func(*firewall, *request) (any, error), privilege string) handler {
	return func(r *request) (any, error) {
		id, err := parseID("vmid", r.PathValue("vmid"))
		if err != nil {
			return nil, err
		}
		if err := s.require(vmPath(id), privilege); err != nil {
			return nil, err
		}
		if s.firewalls[id] == nil {
			s.firewalls[id] = &firewall{}
		}
		return h(s.firewalls[id], r)
	}
}

func (f *firewall) setOptions(r *request) (any, error) {
	options, err := firewallSchema.amend(f.options, r)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"policy_in", "policy_out"} {
		if value := options[key]; value != "" && !slices.Contains(verdicts, value) {
			return nil, badParameter(key, "value '%s' does not have a value in the enumeration", value)
		}
	}
	f.options = options
	return nil, nil
}

func showRules(rules []record) []object {
	list := []object{}
	for i, rule := range rules {
		list = append(list, ruleSchema.show(rule))
		list[i]["pos"] = i
	}
	return list
}

func amendRule(old record, r *request) (record, error) {
	rule, err := ruleSchema.amend(old, r, "pos", "moveto")
	switch kind, action := rule["type"], rule["action"]; {
	case err != nil:
		return nil, err
	case kind == "group":
		if securityGroups[action] == nil {
			return nil, badParameter("action", "security group '%s' does not exist", action)
		}
	case kind != "in" && kind != "out":
		return nil, badParameter("type", "unknown rule type '%s'", kind)
	case !slices.Contains(verdicts, action):
		return nil, badParameter("action", "unknown action '%s'", action)
	}
	return rule, nil
}

// addRule puts the rule first, as Proxmox does whatever position is asked for.
func (f *firewall) addRule(r *request) (any, error) {
	rule, err := amendRule(record{"enable": "0"}, r)
	if err == nil {
		f.rules = slices.Insert(f.rules, 0, rule)
	}
	return nil, err
}

func (f *firewall) position(r *request) (int, error) {
	i, err := strconv.Atoi(r.PathValue("pos"))
	if err != nil || i < 0 || i >= len(f.rules) {
		return 0, fmt.Errorf("no rule at position %s", r.PathValue("pos"))
	}
	return i, nil
}

func (f *firewall) getRule(r *request) (any, error) {
	i, err := f.position(r)
	if err != nil {
		return nil, err
	}
	rule := ruleSchema.show(f.rules[i])
	rule["pos"] = strconv.Itoa(i) // A number in the list, but a string here.
	return rule, nil
}

// updateRule either moves a rule to before another, or changes it.
func (f *firewall) updateRule(r *request) (any, error) {
	i, err := f.position(r)
	if err != nil {
		return nil, err
	}
	rule := f.rules[i]
	if to, err := strconv.Atoi(r.FormValue("moveto")); err == nil && to >= 0 && to != i {
		if to > i {
			to = min(to, len(f.rules)) - 1
		}
		f.rules = slices.Insert(slices.Delete(f.rules, i, i+1), to, rule)
		return nil, nil
	}
	if rule, err = amendRule(rule, r); err == nil {
		f.rules[i] = rule
	}
	return nil, err
}

func (f *firewall) deleteRule(r *request) (any, error) {
	i, err := f.position(r)
	if err == nil {
		f.rules = slices.Delete(f.rules, i, i+1)
	}
	return nil, err
}
