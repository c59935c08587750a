package change

import (
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/spec"
)

// Remounted is the note of a data disk that stays, and may lose its data all the same.
const Remounted = "mounted in another way, which can format it"

// Kept is the note of a data disk that outlives its node's VM.
const Kept = "kept, with its data"

// keptDisks says which of a node's disks a new VM gets back.
func keptDisks(was, is *cluster.Node) (causes []Cause) {
	for _, disk := range is.Disks {
		if diskOf(was, disk.Name).Keep.Val && disk.Keep.Val {
			causes = append(causes, Cause{Setting: "data_disk " + disk.Name, Note: Kept})
		}
	}
	return causes
}

// diskOf gives the zero value for a name that the node has no disk of.
func diskOf(n *cluster.Node, name string) (disk cluster.Disk) {
	if i := slices.IndexFunc(n.Disks, func(d cluster.Disk) bool { return d.Name == name }); i >= 0 {
		return n.Disks[i]
	}
	return disk
}

// checkKeptDisks holds whether the VM stays or not, since the disk does.
func (c *comparison) checkKeptDisks(was, is *cluster.Node, losesVM bool) {
	for _, disk := range is.Disks {
		switch old := diskOf(was, disk.Name); {
		case old.Name == "":
		case old.Keep.Val && !disk.Keep.Val:
			c.diags.Errorf(disk.Keep.Or(disk.At), "Disk stays kept", "The data disk %s belongs to a VM of its own for good. Write keep = true again. To delete the disk, remove its block and apply with --allow-destroy NODE/%[1]s.", disk.Name)
		case old.Keep.Val && old.Datastore.Val != disk.Datastore.Val:
			c.diags.Errorf(disk.Datastore.Or(disk.At), "Kept disk cannot move", "The data disk %s is kept on %s, and would get no data on %s. Write datastore = %[2]q in its block, or add a disk under another name and copy the data.", disk.Name, old.Datastore.Val, disk.Datastore.Val)
		case old.Keep.Val && machineconfig.Content(c.before.Cluster, was, old) != machineconfig.Content(c.after.Cluster, is, disk):
			c.diags.Errorf(disk.Mount.Or(disk.At), "Kept disk would be formatted", "The data disk %s has %s, and Talos would make %s of it. Undo the change of mount or encrypt_disks, or add a disk under another name and copy the data.",
				disk.Name, machineconfig.Content(c.before.Cluster, was, old), machineconfig.Content(c.after.Cluster, is, disk))
		case old.Keep.Val && losesVM && disk.Size.Val < old.Size.Val:
			c.cannotShrink(old, disk)
		case !old.Keep.Val && disk.Keep.Val && losesVM:
			c.diags.Errorf(disk.Keep.At, "Disk is not kept yet", "The data disk %s still belongs to its node's VM, which this change deletes. First apply keep = true by itself.", disk.Name)
		}
	}
}

func (c *comparison) cannotShrink(old, disk cluster.Disk) {
	c.diags.Errorf(disk.Size.At, "Disk cannot shrink", "The data disk %s would go from %s to %s, and Proxmox only grows disks. Keep it at %[2]s, or add a smaller one under another name.", disk.Name, old.Size.Val, disk.Size.Val)
}

// Reformatted names the data disks that a node had already, and that Talos would lay out anew.
func Reformatted(n *cluster.Node, before, after config.Provider, had func(slot int) bool) (names []string) {
	for _, d := range n.Disks {
		if layout := machineconfig.Layout(after, n, d); had(d.Slot) && layout != "" && layout != machineconfig.Layout(before, n, d) {
			names = append(names, d.Name)
		}
	}
	return names
}

func (c *comparison) formats(was, is *cluster.Node) (causes []Cause, err error) {
	before, after, err := c.merged(was, is)
	if err != nil {
		return nil, err
	}
	had := func(slot int) bool {
		return slices.ContainsFunc(was.Disks, func(d cluster.Disk) bool { return d.Slot == slot })
	}
	for _, name := range Reformatted(is, before, after, had) {
		causes = append(causes, Cause{Setting: "data_disk " + name, Effect: spec.Destroy, DiskOnly: true, Note: Remounted})
	}
	return causes, nil
}

// growth is the cause for a data disk's new size.
func (c *comparison) growth(n *cluster.Node, size spec.Difference) Cause {
	cause := causeOf(size)
	for _, disk := range n.Disks {
		if size.Name == "data_disk "+disk.Name+" size" {
			cause.Note = machineconfig.Growth(c.after.Cluster, disk)
		}
	}
	return cause
}

// talosFolders hold what makes a node a member of its cluster.
var talosFolders = []string{"/var/lib/etcd/", "/var/lib/kubelet/", "/var/lib/containerd/"}

func (c *comparison) checkDataDisks(was, is *cluster.Node) {
	for _, disk := range is.Disks {
		old := diskOf(was, disk.Name)
		if disk.Size.Val < old.Size.Val {
			c.cannotShrink(old, disk)
		}
		switch path := disk.Path(); {
		case path == old.Path() || path == "" || strings.HasPrefix(path, "/var/mnt/"):
		case slices.ContainsFunc(talosFolders, func(folder string) bool { return strings.HasPrefix(folder, path+"/") }):
			c.diags.Errorf(disk.Mount.At, "Mount hides Talos's data", "The data disk %s would cover what existing nodes keep in %s. Give it to new nodes, and remove the old ones.", disk.Name, path)
		default:
			c.diags.Warnf(disk.Mount.At, "Mount hides a folder", "After their next start, existing nodes no longer see what they keep in %s. Move that data first, if there is any.", path)
		}
	}
}
