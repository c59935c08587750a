package proxmox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/spec"
)

// Version is the release of the host that answers, such as "9.0.3".
func (c *Client) Version(ctx context.Context) (string, error) {
	v, err := get[struct{ Version string }](ctx, c, "/version")
	return v.Version, err
}

// Host is a member of the Proxmox cluster. Without Sys.Audit its memory is zero.
type Host struct {
	Name            spec.HostName `json:"node"`
	Status, HAState string
	CPUs            Number `json:"maxcpu"`
	Memory          Number `json:"maxmem"`
	MemoryUsed      Number `json:"mem"`
}

// Hosts lists the cluster's hosts.
func (c *Client) Hosts(ctx context.Context) ([]Host, error) {
	return get[[]Host](ctx, c, "/cluster/resources?type=node")
}

// Datastore is a storage as one host sees it.
type Datastore struct {
	Name                    spec.ProxmoxID `json:"storage"`
	Type, Content           string
	Enabled, Active, Shared Number
	Free                    Number `json:"avail"`
}

// Allows reports whether the datastore takes a type of content, such as "import".
func (d Datastore) Allows(content string) bool {
	return slices.Contains(strings.Split(d.Content, ","), content)
}

// Datastores lists the datastores of a host that the user may see.
func (c *Client) Datastores(ctx context.Context, host spec.HostName) ([]Datastore, error) {
	return get[[]Datastore](ctx, c, fmt.Sprintf("/nodes/%s/storage", host))
}

// TakesQcow2 reports whether an LVM datastore keeps snapshots as a chain of volumes, for which it needs that format.
func (c *Client) TakesQcow2(ctx context.Context, name spec.ProxmoxID) (bool, error) {
	type definition struct {
		Name  spec.ProxmoxID `json:"storage"`
		Chain Number         `json:"snapshot-as-volume-chain"`
	}
	all, err := get[[]definition](ctx, c, "/storage")
	return slices.Contains(all, definition{name, 1}), err
}

// HasFile reports whether a host has a file.
func (c *Client) HasFile(ctx context.Context, host spec.HostName, id spec.FileID) (bool, error) {
	type file struct {
		ID spec.FileID `json:"volid"`
	}
	datastore, content := id.Split()
	files, err := get[[]file](ctx, c, fmt.Sprintf("/nodes/%s/storage/%s/content?content=%s", host, datastore, content))
	return slices.Contains(files, file{id}), err
}

// Bridge is a bridge or an SDN VNet.
type Bridge struct {
	Name spec.ProxmoxID `json:"iface"`
	Type string
	// CIDR is the host's own IPv4 address on it, if it has one.
	CIDR, Gateway string
	// MTU is 0 unless the bridge is configured with one. It then has its ports'.
	MTU Number
}

// Bridges lists the bridges of a host that the user may see.
func (c *Client) Bridges(ctx context.Context, host spec.HostName) ([]Bridge, error) {
	return get[[]Bridge](ctx, c, fmt.Sprintf("/nodes/%s/network?type=any_bridge", host))
}

// Guest is a VM or a container.
type Guest struct {
	ID                     Number        `json:"vmid"`
	Host                   spec.HostName `json:"node"`
	Type, Name, Tags, Lock string
	Status, HAState        string
	Template               Number
}

// IsVM tells a VM from a container.
func (g Guest) IsVM() bool { return g.Type == "qemu" }

// HasTag reports whether the guest has a tag.
func (g Guest) HasTag(tag string) bool { return slices.Contains(strings.Split(g.Tags, ";"), tag) }

func (g Guest) String() string {
	kind := "container"
	if g.IsVM() {
		kind = "VM"
	}
	return fmt.Sprintf("the %s %q on %s", kind, g.Name, g.Host)
}

func (g Guest) path() string { return fmt.Sprintf("/nodes/%s/qemu/%d", g.Host, g.ID) }

// Guests lists the guests that the user may see, by ID. Their names are up to ten seconds old, so a new one has none.
func (c *Client) Guests(ctx context.Context) (map[int]Guest, error) {
	list, err := get[[]Guest](ctx, c, "/cluster/resources?type=vm")
	guests := make(map[int]Guest, len(list))
	for _, g := range list {
		guests[int(g.ID)] = g
	}
	return guests, err
}

// IsFree reports whether no guest has the ID, be it one that the user may not see.
func (c *Client) IsFree(ctx context.Context, id int) (bool, error) {
	_, err := get[Number](ctx, c, fmt.Sprint("/cluster/nextid?vmid=", id))
	if refused, ok := errors.AsType[*StatusError](err); ok && refused.Code == http.StatusBadRequest && strings.Contains(refused.Message, "already exists") {
		return false, nil
	}
	return err == nil, err
}

// Running asks a guest's host. The list of guests lags behind by some seconds.
func (c *Client) Running(ctx context.Context, g Guest) (bool, error) {
	current, err := get[struct{ Status string }](ctx, c, g.path()+"/status/current")
	return current.Status == "running", err
}

// Config is a VM's settings.
type Config struct {
	Values map[string]string
	// Pending names the settings that wait for its next start.
	Pending []string
}

// Config reads a VM's settings.
func (c *Client) Config(ctx context.Context, g Guest) (Config, error) {
	settings, err := get[[]struct {
		Key            string
		Value, Pending json.RawMessage
		Delete         Number
	}](ctx, c, g.path()+"/pending")
	config := Config{Values: map[string]string{}}
	for _, s := range settings {
		if config.Values[s.Key] = strings.Trim(string(s.Value), `"`); s.Pending != nil || s.Delete > 0 {
			config.Pending = append(config.Pending, s.Key)
		}
	}
	slices.Sort(config.Pending)
	return config, err
}

// Snapshots names those of a VM.
func (c *Client) Snapshots(ctx context.Context, g Guest) (names []string, err error) {
	list, err := get[[]struct{ Name string }](ctx, c, g.path()+"/snapshot")
	for _, snapshot := range list {
		if snapshot.Name != "current" { // which stands for the VM as it is
			names = append(names, snapshot.Name)
		}
	}
	return names, err
}

// Addresses asks a VM's guest agent for the IPv4 addresses of the NIC with a MAC.
func (c *Client) Addresses(ctx context.Context, g Guest, mac spec.MAC) ([]netip.Addr, error) {
	answer, err := get[struct {
		Result []struct {
			MAC       string `json:"hardware-address"`
			Addresses []struct {
				IP string `json:"ip-address"`
			} `json:"ip-addresses"`
		}
	}](ctx, c, g.path()+"/agent/network-get-interfaces")
	var found []netip.Addr
	for _, link := range answer.Result {
		for _, a := range link.Addresses {
			if addr, _ := netip.ParseAddr(a.IP); strings.EqualFold(link.MAC, string(mac)) && addr.Is4() && !addr.IsLinkLocalUnicast() {
				found = append(found, addr)
			}
		}
	}
	return found, err
}

// Mapping is a resource mapping. Each entry of Map is a device, with "node=HOST" in it.
type Mapping struct {
	ID  string
	Map []string
}

// Bus is the kind of a resource mapping.
type Bus string

// The kinds of mappings, as Proxmox's paths and the spec's blocks name them.
const (
	PCI Bus = "pci"
	USB Bus = "usb"
)

// Mappings lists those that the user may see.
func (c *Client) Mappings(ctx context.Context, bus Bus) ([]Mapping, error) {
	return get[[]Mapping](ctx, c, "/cluster/mapping/"+string(bus))
}

// MDev is a type of mediated device. Available is how many more of it a card can make.
type MDev struct {
	Type      spec.MDevType
	Available Number
}

// MDevs lists the types that a host's cards in a PCI mapping offer. It takes Sys.Audit on /.
func (c *Client) MDevs(ctx context.Context, host spec.HostName, mapping string) ([]MDev, error) {
	return get[[]MDev](ctx, c, fmt.Sprintf("/nodes/%s/hardware/pci/%s/mdev", host, mapping))
}

// Rule is a rule of a security group.
type Rule struct {
	Type, Action, Proto, Macro string
	Ports                      string `json:"dport"`
	Enable                     Number
}

// Groups lists the names of the security groups.
func (c *Client) Groups(ctx context.Context) ([]spec.ProxmoxID, error) {
	list, err := get[[]struct{ Group spec.ProxmoxID }](ctx, c, "/cluster/firewall/groups")
	names := make([]spec.ProxmoxID, len(list))
	for i, g := range list {
		names[i] = g.Group
	}
	return names, err
}

// Rules lists a security group's rules.
func (c *Client) Rules(ctx context.Context, group spec.ProxmoxID) ([]Rule, error) {
	return get[[]Rule](ctx, c, "/cluster/firewall/groups/"+string(group))
}

// FirewallOn reports whether the firewall is on for the datacenter, without which no VM's is.
func (c *Client) FirewallOn(ctx context.Context) (bool, error) {
	options, err := get[struct{ Enable Number }](ctx, c, "/cluster/firewall/options")
	return options.Enable > 0, err
}

// TagPolicy says which tags a user may give a VM. Without Sys.Audit on /, Proxmox tells only Allowed.
type TagPolicy struct {
	Allowed    []string `json:"allowed-tags"`
	Registered []string `json:"registered-tags"`
	Users      struct {
		May string `json:"user-allow"`
	} `json:"user-tag-access"`
}

// Restricts reports whether it takes Sys.Modify on / to set a tag.
func (p TagPolicy) Restricts(tag string) bool {
	isFree := p.Users.May == "" || p.Users.May == "free"
	return !slices.Contains(p.Allowed, tag) && (!isFree || slices.Contains(p.Registered, tag))
}

// TagPolicy reads the datacenter's.
func (c *Client) TagPolicy(ctx context.Context) (TagPolicy, error) {
	return get[TagPolicy](ctx, c, "/cluster/options")
}

// Lacks gives those of the privileges that the user does not have on a path.
func (c *Client) Lacks(ctx context.Context, path string, privileges []string) ([]string, error) {
	held, err := get[map[string]map[string]Number](ctx, c, "/access/permissions?path="+url.QueryEscape(path))
	return slices.DeleteFunc(slices.Clone(privileges), func(name string) bool {
		_, ok := held[path][name] // the value only says whether it propagates
		return ok
	}), err
}
