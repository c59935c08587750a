// Package discover asks Proxmox what a first spec can use.
package discover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

// Site is what the credentials may see of a Proxmox cluster.
type Site struct {
	// Hosts are those that are online, by name.
	Hosts []Host
	// FreeIDs are the first IDs of some runs that are long enough for the cluster.
	FreeIDs []int
}

// Host is one with what it offers.
type Host struct {
	Name       spec.HostName
	Bridges    []proxmox.Bridge
	Datastores []proxmox.Datastore
}

// Look reads the site. ids is how many VM IDs in a row the cluster takes.
func Look(ctx context.Context, settings proxmox.Settings, ids int) (*Site, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	api, err := proxmox.Connect(ctx, settings)
	if err != nil {
		return nil, err
	}
	hosts, err := api.Hosts(ctx)
	if err != nil {
		return nil, err
	}
	var site Site
	for _, found := range slices.DeleteFunc(hosts, func(h proxmox.Host) bool { return h.Status != "online" }) {
		host := Host{Name: found.Name}
		if host.Bridges, err = api.Bridges(ctx, host.Name); err != nil {
			return nil, err
		}
		if host.Datastores, err = api.Datastores(ctx, host.Name); err != nil {
			return nil, err
		}
		site.Hosts = append(site.Hosts, host)
	}
	slices.SortFunc(site.Hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	site.FreeIDs, err = freeIDs(ctx, api, ids)
	return &site, err
}

// freeIDs offers hundreds in which there is no guest, so that the pools can grow. Proxmox itself hands out IDs from 100 up.
func freeIDs(ctx context.Context, api *proxmox.Client, count int) (firsts []int, err error) {
	guests, err := api.Guests(ctx)
	if err != nil {
		return nil, err
	}
	const offers, lowest, highest = 3, 801, 9001
	span := (count/100 + 1) * 100
	for first := lowest; first <= highest && len(firsts) < offers; first += 100 {
		isFree := true
		for id := range guests {
			isFree = isFree && (id < first-1 || id >= first-1+span)
		}
		// The list lacks the guests that the credentials may not see.
		for id := first; isFree && id < first+min(count, 100); id++ {
			if isFree, err = api.IsFree(ctx, id); err != nil {
				return nil, err
			}
		}
		if isFree {
			firsts = append(firsts, first)
		}
	}
	return firsts, nil
}
