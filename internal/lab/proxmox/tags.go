package proxmox

import (
	"cmp"
	"slices"
)

// TagPolicy is the datacenter's say on the tags of users without Sys.Modify on /.
type TagPolicy struct {
	// Allow is "free", "list", "existing" or "none". The first is the default.
	Allow string
	// Listed are allowed unless Allow is "none". Registered are never.
	Listed, Registered []string
}

// SetTagPolicy replaces the datacenter's.
func (s *Server) SetTagPolicy(policy TagPolicy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tagPolicy = policy
}

func (s *Server) allowedTags() (tags []string) {
	policy, isPrivileged := s.tagPolicy, s.may("/", "Sys.Modify")
	if policy.Allow != "none" || isPrivileged {
		tags = slices.Clone(policy.Listed)
	}
	for _, g := range s.guests {
		if isPrivileged || policy.Allow != "none" && policy.Allow != "list" && s.may(vmPath(g.id), "VM.Audit") {
			tags = append(tags, splitList(g.config["tags"])...)
		}
	}
	if isPrivileged {
		return append(tags, policy.Registered...)
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return slices.Contains(policy.Registered, tag) })
}

// checkTags judges those that a guest does not have yet.
func (s *Server) checkTags(g *guest, value string) error {
	isFree := cmp.Or(s.tagPolicy.Allow, "free") == "free"
	for _, tag := range splitList(value) {
		isAllowed := isFree && !slices.Contains(s.tagPolicy.Registered, tag) || slices.Contains(s.allowedTags(), tag)
		if !isAllowed && !slices.Contains(splitList(g.config["tags"]), tag) {
			return s.require("/", "Sys.Modify")
		}
	}
	return nil
}

func (s *Server) datacenterOptions(*request) (any, error) {
	options := object{"allowed-tags": append([]string{}, slices.Compact(slices.Sorted(slices.Values(s.allowedTags())))...)}
	if policy := s.tagPolicy; s.may("/", "Sys.Audit") {
		if len(policy.Registered) > 0 {
			options["registered-tags"] = policy.Registered
		}
		if policy.Allow != "" {
			options["user-tag-access"] = object{"user-allow": policy.Allow, "user-allow-list": policy.Listed}
		}
	}
	return options, nil
}
