package change

import (
	"slices"

	"github.com/talosgen/talosgen/internal/cluster"
)

// checkProtected warns of what Proxmox will refuse. That is no error, since the protection can be lifted by hand.
func (c *comparison) checkProtected(report *Report) {
	if c.before.Cluster == nil {
		return
	}
	var names []string
	at := c.after.Cluster.At
	for _, changed := range report.Nodes {
		was, is := c.before.Cluster.Node(changed.Name), c.after.Cluster.Node(changed.Name)
		if was == nil || !was.Protection.Val || is != nil && !changed.LosesVM() && !losesDrive(was, is) {
			continue
		}
		if names = append(names, changed.Name); is != nil {
			at = is.Protection.Or(is.At)
		}
	}
	if len(names) > 0 {
		c.diags.Warnf(at, "VM is protected", "This deletes the VM or a drive of %s, which Proxmox refuses while protection is on, even if the same change turns it off. First apply protection = false by itself.", Abridge(names))
	}
}

// losesDrive holds for another datastore too, where the provider makes the cloud-init drive anew.
func losesDrive(was, is *cluster.Node) bool {
	isGone := func(old cluster.Disk) bool {
		return !slices.ContainsFunc(is.Disks, func(d cluster.Disk) bool { return d.Name == old.Name })
	}
	return was.Datastore.Val != is.Datastore.Val || was.TPM.Val && !is.TPM.Val || slices.ContainsFunc(was.Disks, isGone)
}
