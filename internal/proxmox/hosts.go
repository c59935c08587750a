package proxmox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/talosgen/talosgen/internal/spec"
)

// Member is a host as the cluster's own membership has it, which never lags.
type Member struct {
	Name          spec.HostName
	Online, Local bool
	IP            string
}

// Members lists the hosts, and says whether they have a quorum. It takes Sys.Audit on /.
func (c *Client) Members(ctx context.Context) (members []Member, quorate bool, err error) {
	entries, err := get[[]struct {
		Type, Name, IP         string
		Online, Local, Quorate Number
	}](ctx, c, "/cluster/status")
	quorate = true // a single host has no entry for a cluster
	for _, e := range entries {
		if e.Type == "cluster" {
			quorate = e.Quorate > 0
		} else {
			members = append(members, Member{spec.HostName(e.Name), e.Online > 0, e.Local > 0, e.IP})
		}
	}
	return members, quorate, err
}

// HasQDevice reports whether a machine outside the cluster has a vote in it now.
func (c *Client) HasQDevice(ctx context.Context) (bool, error) {
	device, err := get[struct{ State string }](ctx, c, "/cluster/config/qdevice")
	return device.State == "Connected", err
}

// HostStatus is what a host says of itself.
type HostStatus struct {
	Uptime Number
	CPU    struct {
		Model, Flags string
		CPUs         Number
	} `json:"cpuinfo"`
	Memory struct{ Total, Used Number }
}

// HostStatus asks the host. The figures in the list of hosts lag.
func (c *Client) HostStatus(ctx context.Context, host spec.HostName) (HostStatus, error) {
	return get[HostStatus](ctx, c, fmt.Sprintf("/nodes/%s/status", host))
}

// RebootHost returns before the host goes down.
func (c *Client) RebootHost(ctx context.Context, host spec.HostName) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, fmt.Sprintf("/nodes/%s/status", host), url.Values{"command": {"reboot"}})
	return err
}

// CephHealth gives the verdict of the hosts' own Ceph, and its failing checks. It fails where there is none.
func (c *Client) CephHealth(ctx context.Context) (status string, checks []string, err error) {
	ceph, err := get[struct {
		Health struct {
			Status string
			Checks map[string]struct{ Muted bool }
		}
	}](ctx, c, "/cluster/ceph/status")
	if refusal, ok := errors.AsType[*StatusError](err); ok && (refusal.Code == http.StatusForbidden || noCeph.MatchString(refusal.Error())) {
		return "", nil, nil
	}
	maps.DeleteFunc(ceph.Health.Checks, func(_ string, check struct{ Muted bool }) bool { return check.Muted })
	return ceph.Health.Status, slices.Sorted(maps.Keys(ceph.Health.Checks)), err
}

var noCeph = regexp.MustCompile(`binary not installed|not initialized`)

// ErrNoHARules is the answer of Proxmox 8.
var ErrNoHARules = errors.New("this Proxmox has no HA rules")

// HasHARule reports whether one exists.
func (c *Client) HasHARule(ctx context.Context, name string) (bool, error) {
	type rule struct{ Rule string }
	rules, err := get[[]rule](ctx, c, "/cluster/ha/rules")
	if refusal, ok := errors.AsType[*StatusError](err); ok && refusal.Code == http.StatusNotImplemented {
		return false, ErrNoHARules
	}
	return slices.Contains(rules, rule{name}), err
}

// Mobility is what ties a VM to its host.
type Mobility struct {
	Allowed    []spec.HostName `json:"allowed_nodes"`
	Devices    []string        `json:"local_resources"`
	LocalDisks []struct {
		Volume string `json:"volid"`
		Size   Number
	} `json:"local_disks"`
}

// Mobility fails for a VM that is locked.
func (c *Client) Mobility(ctx context.Context, g Guest) (Mobility, error) {
	return get[Mobility](ctx, c, g.path()+"/migrate")
}

// ReplicationTargets are the hosts that a VM's disks are replicated to.
func (c *Client) ReplicationTargets(ctx context.Context, g Guest) (targets []spec.HostName, err error) {
	jobs, err := get[[]struct {
		Guest  Number
		Target spec.HostName
	}](ctx, c, "/cluster/replication")
	for _, job := range jobs {
		if job.Guest == g.ID {
			targets = append(targets, job.Target)
		}
	}
	return targets, err
}
