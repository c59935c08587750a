package access

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/spec"
)

// standbys are the other hosts' addresses, as Proxmox last gave them at an endpoint. They are kept in a
// file, since a run that finds that endpoint down has nobody to ask.
type standbys struct {
	Endpoint  string
	Host      spec.HostName
	Addresses []spec.Server
}

const (
	standbyFile = "proxmox-hosts.json"
	proxmoxPort = 8006
)

func (s standbys) endpoints() (endpoints []spec.Endpoint) {
	for _, address := range s.Addresses {
		endpoints = append(endpoints, spec.Endpoint{Host: address, Port: proxmoxPort})
	}
	return endpoints
}

// readStandbys gives none for another endpoint, which may be another Proxmox's.
func (c *Clients) readStandbys(endpoint spec.Endpoint) (known standbys) {
	text, _ := os.ReadFile(filepath.Join(c.work, standbyFile)) // there is none before the first run
	if json.Unmarshal(text, &known) != nil || known.Endpoint != endpoint.String() {
		return standbys{}
	}
	return known
}

// NoteMembers remembers where else the API is. It gives the host at the user's endpoint, or "".
func (c *Clients) NoteMembers(api *proxmox.Client, members []proxmox.Member) spec.HostName {
	if _, inUse := api.Standby(); inUse {
		return c.readStandbys(api.Endpoint).Host
	}
	known := standbys{Endpoint: api.Endpoint.String()}
	for _, m := range members {
		if m.Local {
			known.Host = m.Name
		} else if m.IP != "" {
			known.Addresses = append(known.Addresses, spec.Server(m.IP))
		}
	}
	api.UseStandbys(known.endpoints())
	path := filepath.Join(c.work, standbyFile)
	text, _ := json.Marshal(known) // it is only text
	if old, _ := os.ReadFile(path); !bytes.Equal(old, text) {
		_ = render.WritePrivate(path, text) // without it, a run only needs the user's endpoint
	}
	return known.Host
}

// StandbyEndpoint is the one that tofu has to use in the place of the user's, or "".
func (c *Clients) StandbyEndpoint(ctx context.Context) string {
	if api, err := c.Proxmox(ctx); err == nil {
		if endpoint, inUse := api.Standby(); inUse {
			return endpoint.String()
		}
	}
	return ""
}
