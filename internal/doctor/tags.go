package doctor

import (
	"slices"

	"github.com/talosgen/talosgen/internal/diag"
)

// tags finds those that the datacenter keeps for administrators. Proxmox judges only a VM's new ones.
func (e *exam) tags() {
	policy, err := e.api.TagPolicy(e.ctx)
	if err != nil {
		return // so it cannot be told
	}
	var restricted []string
	for _, n := range e.work.Changed {
		for _, tag := range n.Tags.Strings() {
			hasIt := e.keepsVM(n) && e.guests[n.VMID].HasTag(tag)
			if !hasIt && policy.Restricts(tag) && !slices.Contains(restricted, tag) {
				restricted = append(restricted, tag)
			}
		}
	}
	if len(restricted) == 0 {
		return
	}
	if lacking, err := e.api.Lacks(e.ctx, "/", []string{"Sys.Modify"}); err == nil && len(lacking) > 0 {
		e.add(Fail, "tags", "Only an administrator may set %s. Under Datacenter, Options, put each into the list of User Tag Access, and not into Registered Tags.", diag.Join(restricted, "and"))
	}
}
