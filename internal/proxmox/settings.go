package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// Set changes some of a VM's settings, all or none.
func (c *Client) Set(ctx context.Context, g Guest, settings url.Values) error {
	_, err := call[struct{}](ctx, c, http.MethodPut, g.path()+"/config", settings)
	return err
}

// Create makes a VM, and does not start it.
func (c *Client) Create(ctx context.Context, g Guest, settings url.Values) error {
	settings.Set("vmid", fmt.Sprint(g.ID))
	return c.runBriefTask(ctx, g.Host, http.MethodPost, fmt.Sprintf("/nodes/%s/qemu", g.Host), settings)
}

// GiveDisk takes a disk out of a VM that is off, and renames its volume for another VM on that host.
func (c *Client) GiveDisk(ctx context.Context, from Guest, slot string, to Guest, toSlot string) error {
	return c.runBriefTask(ctx, from.Host, http.MethodPost, from.path()+"/move_disk", url.Values{"disk": {slot}, "target-vmid": {fmt.Sprint(to.ID)}, "target-disk": {toSlot}})
}

// GrowDisk also tells a guest that runs.
func (c *Client) GrowDisk(ctx context.Context, g Guest, slot string, gib int) error {
	return c.runBriefTask(ctx, g.Host, http.MethodPut, g.path()+"/resize", url.Values{"disk": {slot}, "size": {fmt.Sprint(gib, "G")}})
}
