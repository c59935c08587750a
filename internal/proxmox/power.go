package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/spec"
)

// For a VM that HA manages, each of these calls only queues a request, on which HA acts within some ten seconds.

// Start powers a VM on.
func (c *Client) Start(ctx context.Context, g Guest) error {
	return c.runBriefTask(ctx, g.Host, http.MethodPost, g.path()+"/status/start", nil)
}

// Stop cuts a VM's power.
func (c *Client) Stop(ctx context.Context, g Guest) error {
	return c.runBriefTask(ctx, g.Host, http.MethodPost, g.path()+"/status/stop", nil)
}

// ShutDown asks the guest to end, and returns. Proxmox cuts its power when the grace is over.
func (c *Client) ShutDown(ctx context.Context, g Guest, grace time.Duration) error {
	form := url.Values{"timeout": {fmt.Sprint(max(1, int(grace.Seconds())))}, "forceStop": {"1"}}
	task, err := call[string](ctx, c, http.MethodPost, g.path()+"/status/shutdown", form)
	if err != nil || !strings.Contains(task, ":hastop:") {
		return err
	}
	return c.awaitTask(ctx, g.Host, task)
}

// Migrate moves a VM with its local disks, live if it runs. It has no time limit, since a large disk takes hours.
func (c *Client) Migrate(ctx context.Context, g Guest, to spec.HostName) error {
	return c.runTask(ctx, g.Host, http.MethodPost, g.path()+"/migrate", url.Values{"target": {string(to)}, "online": {"1"}, "with-local-disks": {"1"}})
}

// Delete stops a VM, and deletes it with its own disks, as the provider would.
func (c *Client) Delete(ctx context.Context, g Guest) error {
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	running, err := c.Running(ctx, g)
	if err == nil && running {
		err = c.Stop(ctx, g)
	}
	for err == nil && running {
		if running, err = c.Running(ctx, g); running {
			time.Sleep(pollPeriod)
		}
	}
	if err != nil {
		return err
	}
	return c.runTask(ctx, g.Host, http.MethodDelete, g.path()+"?purge=1", nil)
}

const (
	taskTimeout = 10 * time.Minute
	pollPeriod  = time.Second / 2
)

func (c *Client) runBriefTask(ctx context.Context, host spec.HostName, method, path string, form url.Values) error {
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	return c.runTask(ctx, host, method, path, form)
}

// runTask starts a task on a host, and waits for its end.
func (c *Client) runTask(ctx context.Context, host spec.HostName, method, path string, form url.Values) error {
	task, err := call[string](ctx, c, method, path, form)
	if err != nil {
		return err
	}
	return c.awaitTask(ctx, host, task)
}

func (c *Client) awaitTask(ctx context.Context, host spec.HostName, id string) error {
	for {
		task, err := get[taskStatus](ctx, c, fmt.Sprintf("/nodes/%s/tasks/%s/status", host, url.PathEscape(id)))
		if err != nil {
			return err
		} else if task.Status == "stopped" {
			return task.outcome()
		}
		time.Sleep(pollPeriod)
	}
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
