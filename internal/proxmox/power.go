package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/talosgen/talosgen/internal/spec"
)

// Start powers a VM on.
func (c *Client) Start(ctx context.Context, g Guest) error {
	return c.runTask(ctx, g.Host, http.MethodPost, g.path()+"/status/start")
}

// Delete stops a VM, and deletes it with its own disks, as the provider would.
func (c *Client) Delete(ctx context.Context, g Guest) error {
	running, err := c.Running(ctx, g)
	if err == nil && running {
		err = c.runTask(ctx, g.Host, http.MethodPost, g.path()+"/status/stop")
	}
	if err != nil {
		return err
	}
	return c.runTask(ctx, g.Host, http.MethodDelete, g.path()+"?purge=1")
}

const taskTimeout = 10 * time.Minute

// runTask starts a task on a host, and waits for its end.
func (c *Client) runTask(ctx context.Context, host spec.HostName, method, path string) error {
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	id, err := call[string](ctx, c, method, path)
	for err == nil {
		var task taskStatus
		if task, err = get[taskStatus](ctx, c, fmt.Sprintf("/nodes/%s/tasks/%s/status", host, url.PathEscape(id))); err != nil {
			break
		} else if task.Status == "stopped" {
			return task.outcome()
		}
		time.Sleep(time.Second / 2)
	}
	return err
}

type taskStatus struct {
	Status string
	Exit   string `json:"exitstatus"`
}

func (t taskStatus) outcome() error {
	var warnings int
	if n, _ := fmt.Sscanf(t.Exit, "WARNINGS: %d", &warnings); t.Exit == "OK" || n == 1 {
		return nil
	}
	return fmt.Errorf("Proxmox's task ended with: %s", t.Exit) //nolint:staticcheck // It is a name.
}
