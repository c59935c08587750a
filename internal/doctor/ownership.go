package doctor

import (
	"context"
	"fmt"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/proxmox"
)

// Owns reports whether a guest bears the marks of a node.
func Owns(c *cluster.Cluster, n *cluster.Node, g proxmox.Guest) bool {
	return g.IsVM() && g.HasTag(c.Tag()) && g.Name == n.VMName
}

// OwnsTemplate reports whether a guest bears the marks of a template.
func OwnsTemplate(c *cluster.Cluster, t cluster.Template, g proxmox.Guest) bool {
	return g.IsVM() && g.HasTag(c.Tag()) && g.Name == t.Name()
}

// CheckID says who has the ID of a VM that is yet to be created. The provider would take that
// guest over.
func CheckID(ctx context.Context, api *proxmox.Client, guests map[int]proxmox.Guest, id int, owner string) error {
	holder := "a guest that these credentials may not see"
	if g, ok := guests[id]; ok {
		holder = g.String()
	} else if free, err := api.IsFree(ctx, id); err != nil || free {
		return err
	}
	return TakenError(fmt.Sprintf("the ID %d of %s belongs to %s: choose another in the spec", id, owner, holder))
}

// TakenError is CheckID's answer for an ID that is not free.
type TakenError string

func (e TakenError) Error() string { return string(e) }
