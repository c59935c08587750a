package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

const mib = 1 << 20

// hosts checks the hosts of some nodes. Room is needed only for those of them that are missing.
func (e *exam) hosts(nodes, missing []*cluster.Node) {
	all, err := e.api.Hosts(e.ctx)
	if e.failed("hosts", err) {
		return
	}
	for _, name := range e.cluster.Hosts {
		elsewhere := func(n *cluster.Node) bool { return n.Host != name }
		placed := slices.DeleteFunc(slices.Clone(nodes), elsewhere)
		if len(placed) == 0 {
			continue
		}
		subject := "host " + string(name)
		switch i := slices.IndexFunc(all, func(h proxmox.Host) bool { return h.Name == name }); {
		case i < 0:
			e.add(Fail, subject, "Proxmox has no such host. It has %s.", listOf(all, func(h proxmox.Host) spec.HostName { return h.Name }))
		case all[i].Status != "online":
			e.add(Fail, subject, "It is %s. Start it, or place its nodes elsewhere.", all[i].Status)
		default:
			adding := slices.DeleteFunc(slices.Clone(missing), elsewhere)
			e.capacity(subject, all[i], placed, adding)
			e.datastores(name, placed, adding)
			e.bridges(name, placed)
		}
	}
}

func listOf[T any, S ~string](items []T, name func(T) S) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = string(name(item))
	}
	slices.Sort(names)
	return cmp.Or(diag.Join(names, "and"), "none")
}

func roughly(bytes proxmox.Number) string { return fmt.Sprintf("%.0fGiB", float64(bytes)/(1<<30)) }

func (e *exam) capacity(subject string, host proxmox.Host, placed, adding []*cluster.Node) {
	for _, n := range placed {
		if host.CPUs > 0 && n.CPUs() > int(host.CPUs) {
			e.add(Fail, subject, "%s has %d cores and the host has %d, so Proxmox would not start it. Lower cores or sockets.", n.Name, n.CPUs(), host.CPUs)
		}
	}
	var needed spec.Size
	for _, n := range adding {
		needed += n.Memory.Val
	}
	switch free := host.Memory - host.MemoryUsed; {
	case host.Memory == 0:
		e.add(OK, subject, "online; these credentials may not see its memory")
	case proxmox.Number(needed)*mib > free:
		e.add(Warn, subject, "Its new nodes take %s of memory, and %s is free. Lower memory, or spread the nodes over more hosts.", needed, roughly(free))
	default:
		e.add(OK, subject, "online; %s of memory free, %s to be added", roughly(free), needed)
	}
}

// need is what the nodes of one host ask of one datastore.
type need struct {
	content map[string]bool
	formats map[string]bool
	space   spec.DiskSize
	shared  bool
}

func (e *exam) datastores(host spec.HostName, placed, adding []*cluster.Node) {
	needs := map[spec.ProxmoxID]*need{}
	on := func(name spec.ProxmoxID) *need {
		needs[name] = cmp.Or(needs[name], &need{content: map[string]bool{}, formats: map[string]bool{}})
		return needs[name]
	}
	c := e.cluster
	on(c.Image.Store()).content[c.Image.Content()] = true
	on(c.Image.Store()).shared = c.Image.Shared.Val
	for _, class := range c.Addons.ProxmoxCSI.StorageClasses {
		on(class.Datastore.Val).content["images"] = true
	}
	if snippets := c.Proxmox.SnippetsDatastore; snippets.Stated() {
		on(snippets.Val).content["snippets"] = true
	}
	for _, n := range placed {
		on(n.Datastore.Val).content["images"] = true
		on(n.Datastore.Val).formats[n.DiskFormat.Val] = true
		for _, d := range n.Disks {
			on(d.Datastore.Val).content["images"] = true
			on(d.Datastore.Val).formats[n.DiskFormat.Val] = true
		}
	}
	for _, n := range adding {
		on(n.Datastore.Val).space += n.Disk.Val
		for _, d := range n.Disks {
			on(d.Datastore.Val).space += d.Size.Val
		}
	}
	if file := c.Image.FileID; file.Stated() && len(adding) > 0 {
		if there, err := e.api.HasFile(e.ctx, host, file.Val); err == nil && !there {
			e.add(Fail, "image on "+string(host), "%s is not there. Upload it, or remove file_id to have it downloaded.", file.Val)
		}
	}
	all, err := e.api.Datastores(e.ctx, host)
	if e.failed("datastores on "+string(host), err) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		subject := fmt.Sprintf("datastore %s on %s", name, host)
		if i := slices.IndexFunc(all, func(d proxmox.Datastore) bool { return d.Name == name }); i >= 0 {
			e.datastore(subject, all[i], needs[name])
			continue
		}
		e.add(Fail, subject, "It does not exist, or these credentials lack Datastore.Audit on it. They see %s.", listOf(all, func(d proxmox.Datastore) spec.ProxmoxID { return d.Name }))
	}
}

var blockStorage = []string{"lvm", "lvmthin", "zfspool", "zfs", "rbd", "iscsi", "iscsidirect"}

func (e *exam) datastore(subject string, d proxmox.Datastore, n *need) {
	before, block := len(e.found), slices.Contains(blockStorage, d.Type)
	if d.Active == 0 {
		e.add(Fail, subject, "It is disabled or out of reach. Mend it, or choose another datastore.")
		return
	}
	for _, content := range slices.Sorted(maps.Keys(n.content)) {
		if d.Allows(content) {
			continue
		}
		if block && content != "images" {
			e.add(Fail, subject, "Storage of type %s cannot keep %s content. Choose a datastore with files, such as local.", d.Type, content)
		} else {
			e.add(Fail, subject, "It does not allow %s content. On a Proxmox host, run: pvesm set %s --content %s,%[1]s", content, d.Name, d.Content)
		}
	}
	if n.shared && d.Shared == 0 {
		e.add(Fail, subject, "It is not shared, so only one host would have the image. Remove shared from the image block.")
	}
	if block && (n.formats["qcow2"] && d.Type != "lvm" || n.formats["vmdk"]) {
		e.add(Fail, subject, "Storage of type %s takes only raw disks. Remove disk_format.", d.Type)
	}
	if proxmox.Number(n.space)*1024*mib > d.Free {
		e.add(Warn, subject, "The new disks take %s when full, and %s is free. Lower disk, or choose another datastore.", n.space, roughly(d.Free))
	}
	if len(e.found) == before {
		e.add(OK, subject, "allows %s; %s free", diag.Join(slices.Sorted(maps.Keys(n.content)), "and"), roughly(d.Free))
	}
}

func (e *exam) bridges(host spec.HostName, placed []*cluster.Node) {
	all, err := e.api.Bridges(e.ctx, host)
	if e.failed("bridges on "+string(host), err) {
		return
	}
	for _, name := range bridgesOf(placed) {
		subject := fmt.Sprintf("bridge %s on %s", name, host)
		i := slices.IndexFunc(all, func(b proxmox.Bridge) bool { return b.Name == name })
		if i < 0 {
			e.add(Fail, subject, "It does not exist, or these credentials lack SDN.Use on it. They see %s.", listOf(all, func(b proxmox.Bridge) spec.ProxmoxID { return b.Name }))
			continue
		}
		if all[i].Type == "vnet" {
			e.vnets = append(e.vnets, name)
		}
		e.add(OK, subject, "exists")
	}
}

func bridgesOf(nodes []*cluster.Node) []spec.ProxmoxID {
	names := map[spec.ProxmoxID]bool{}
	for _, n := range nodes {
		for _, nic := range n.NICs {
			names[nic.Bridge.Val] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
