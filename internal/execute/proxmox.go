package execute

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/snapshot"
)

func guestAt(vm decide.VMAt) proxmox.Guest {
	return proxmox.Guest{ID: proxmox.Number(vm.ID), Host: vm.Host}
}

func (e *Executor) inProxmox(ctx context.Context, action decide.Action) error {
	api, err := e.Clients.Proxmox(ctx)
	if err != nil {
		return err
	}
	switch a := action.(type) {
	case decide.StartVM:
		return api.Start(ctx, guestAt(a.VMAt))
	case decide.PowerOff:
		return api.Stop(ctx, guestAt(a.VMAt))
	case decide.ShutDown:
		return api.ShutDown(ctx, guestAt(a.Through), a.Grace)
	case decide.DeleteVM:
		return api.Delete(ctx, guestAt(a.VMAt))
	case decide.Migrate:
		return api.Migrate(ctx, guestAt(a.VMAt), a.To)
	case decide.MarkVM:
		return markVM(ctx, api, a)
	case decide.RebootHost:
		return api.RebootHost(ctx, a.Host)
	case decide.GrowDisk:
		return api.GrowDisk(ctx, guestAt(a.VMAt), a.Slot, a.GiB)
	case decide.DropAddresses:
		return api.Set(ctx, guestAt(a.VMAt), url.Values{"delete": {strings.Join(a.Settings, ",")}})
	case decide.HandOverDisk:
		return e.handOver(ctx, api, a)
	case decide.AttachDisk:
		config, err := api.Config(ctx, guestAt(a.Holder))
		if err != nil {
			return err
		}
		return api.Set(ctx, guestAt(a.VMAt), url.Values{a.Slot: {config.Values[snapshot.HolderSlot]}})
	case decide.DeleteHolder:
		if err := api.Set(ctx, guestAt(a.VMAt), url.Values{"protection": {"0"}}); err != nil {
			return err
		}
		return api.Delete(ctx, guestAt(a.VMAt))
	}
	return unknown(action)
}

// markVM writes the marks and on_boot in one call, so that no kill leaves one without the other.
func markVM(ctx context.Context, api *proxmox.Client, a decide.MarkVM) error {
	config, err := api.Config(ctx, guestAt(a.VMAt))
	if err != nil {
		return err
	}
	tags := slices.DeleteFunc(strings.Split(config.Values["tags"], ";"), func(tag string) bool { return tag == "" || len(snapshot.MarksIn([]string{tag})) > 0 })
	for _, mark := range a.Marks {
		tags = append(tags, string(mark))
	}
	settings := url.Values{"tags": {strings.Join(tags, ";")}, "onboot": {"0"}}
	if len(tags) == 0 {
		settings = url.Values{"delete": {"tags"}, "onboot": {"0"}}
	}
	if a.OnBoot {
		settings.Set("onboot", "1")
	}
	return api.Set(ctx, guestAt(a.VMAt), settings)
}

// handOver makes a holder as the module would, and gives it the node's volume.
func (e *Executor) handOver(ctx context.Context, api *proxmox.Client, a decide.HandOverDisk) error {
	node, holder := guestAt(a.VMAt), proxmox.Guest{ID: proxmox.Number(a.Disk.HolderID), Host: a.Host}
	config, err := api.Config(ctx, node)
	if c := e.Workspace.Project.Cluster; err == nil && !a.HolderExists {
		n := c.Node(string(a.Node))
		disk := n.Disks[slices.IndexFunc(n.Disks, func(d cluster.Disk) bool { return n.DiskKey(d) == a.Disk.Key })]
		err = api.Create(ctx, holder, url.Values{
			"name": {a.Disk.HolderName}, "tags": {c.Tag()}, "protection": {"1"}, "onboot": {"0"}, "smbios1": {config.Values["smbios1"]},
			"description": {fmt.Sprintf("Owns the disk %s of %s, with %s. Never start it. Deleting it deletes that disk.", a.Disk.Key, c.Name, machineconfig.Content(c, n, disk))},
		})
	}
	if err != nil {
		return err
	}
	return api.GiveDisk(ctx, node, a.Disk.Slot, holder, snapshot.HolderSlot)
}
