package discover

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/proxmox"
	"github.com/talosgen/talosgen/internal/spec"
)

// Question offers at least two options. The default is the first, or all where Several is set.
type Question struct {
	Text    string
	Options []string
	Several bool
}

// Ask gives the indexes of the chosen options, and at least one.
type Ask func(Question) []int

// Default is the answer where there is nobody to ask.
func Default(q Question) (chosen []int) {
	for i := range q.Options {
		if i == 0 || q.Several {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

func choose[T any](ask Ask, q Question, options []T, describe func(T) string) (chosen []T) {
	if len(options) < 2 {
		return options
	}
	for _, option := range options {
		q.Options = append(q.Options, describe(option))
	}
	for _, i := range ask(q) {
		chosen = append(chosen, options[i])
	}
	return chosen
}

// Fill sets what the flags have left open. It names what it has not found.
func (site *Site) Fill(s *spec.Starter, ask Ask) (lacking []string) {
	var hosts []Host
	for _, name := range s.Hosts {
		if i := slices.IndexFunc(site.Hosts, func(h Host) bool { return strings.EqualFold(strings.TrimSpace(name), string(h.Name)) }); i >= 0 {
			hosts = append(hosts, site.Hosts[i])
		} else {
			lacking = append(lacking, fmt.Sprintf("host %q that is online", name))
		}
	}
	if len(s.Hosts) == 0 {
		hosts = choose(ask, Question{Text: "Which hosts run the nodes?", Several: true}, site.Hosts, func(h Host) string { return string(h.Name) })
		for _, h := range hosts {
			s.Hosts = append(s.Hosts, string(h.Name))
		}
	}
	if len(hosts) == 0 {
		return lacking
	}
	if !fillNetwork(s, hosts, ask) {
		lacking = append(lacking, "bridge that all hosts have")
	}
	if !fillDatastores(s, hosts, ask) {
		lacking = append(lacking, "datastore that all hosts have")
	}
	for _, first := range choose(ask, Question{Text: "From which VM ID on?"}, site.FreeIDs, strconv.Itoa) {
		s.FirstID = first
	}
	return lacking
}

// common lists what the first host has and every other has too.
func common[T any](hosts []Host, of func(Host) []T, name func(T) spec.ProxmoxID) []T {
	return slices.DeleteFunc(slices.Clone(of(hosts[0])), func(item T) bool {
		return slices.ContainsFunc(hosts, func(h Host) bool {
			return !slices.ContainsFunc(of(h), func(other T) bool { return name(other) == name(item) })
		})
	})
}

// first orders what holds before what does not.
func first(a, b bool) int {
	if a == b {
		return 0
	} else if a {
		return -1
	}
	return 1
}

func fillNetwork(s *spec.Starter, hosts []Host, ask Ask) bool {
	bridges := common(hosts, func(h Host) []proxmox.Bridge { return h.Bridges }, func(b proxmox.Bridge) spec.ProxmoxID { return b.Name })
	subnetOf := func(b proxmox.Bridge) netip.Prefix {
		prefix, _ := netip.ParsePrefix(b.CIDR) // a bridge need not have an address
		return prefix.Masked()
	}
	given, isGiven := s.GivenSubnet()
	fits := func(b proxmox.Bridge) bool { return isGiven && subnetOf(b).Overlaps(given.Prefix) }
	slices.SortFunc(bridges, func(a, b proxmox.Bridge) int {
		return cmp.Or(first(fits(a), fits(b)), first(!isGiven && a.Gateway != "", !isGiven && b.Gateway != ""), first(a.Name == "vmbr0", b.Name == "vmbr0"),
			first(a.CIDR == "", b.CIDR == ""), cmp.Compare(a.Name, b.Name))
	})
	for _, b := range choose(ask, Question{Text: "Which bridge do they join?"}, bridges, func(b proxmox.Bridge) string { return strings.TrimSpace(string(b.Name) + "  " + b.CIDR) }) {
		if s.Bridge = b.Name; !hasRoom(subnetOf(b), s.IDs()) || isGiven && !fits(b) {
			break
		}
		// Without --cidr, an offset counts in the /24 of the given addresses.
		if offset, err := strconv.Atoi(strings.TrimSpace(s.FirstIP)); err == nil && isGiven && s.CIDR == "" && offset > 0 && offset < 255 && subnetOf(b).Bits() < given.Bits() {
			s.FirstIP = given.Host(offset).String()
		}
		s.CIDR = cmp.Or(s.CIDR, subnetOf(b).String())
		subnet, _ := s.GivenSubnet()
		if gateway, _ := netip.ParseAddr(b.Gateway); subnet.Contains(gateway) {
			s.Gateway = cmp.Or(s.Gateway, b.Gateway)
		}
	}
	return len(bridges) > 0
}

// hasRoom is false for the few addresses that a rented server has.
func hasRoom(subnet netip.Prefix, nodes int) bool {
	return subnet.IsValid() && subnet.Addr().Is4() && 1<<min(30, 32-subnet.Bits()) > 2*nodes
}

func fillDatastores(s *spec.Starter, hosts []Host, ask Ask) bool {
	offered := func(usual spec.ProxmoxID, fits func(proxmox.Datastore) bool) []proxmox.Datastore {
		all := common(hosts, func(h Host) []proxmox.Datastore {
			return slices.DeleteFunc(slices.Clone(h.Datastores), func(d proxmox.Datastore) bool { return d.Active == 0 || !fits(d) })
		}, func(d proxmox.Datastore) spec.ProxmoxID { return d.Name })
		slices.SortFunc(all, func(a, b proxmox.Datastore) int {
			return cmp.Or(first(a.Name == usual, b.Name == usual), cmp.Compare(b.Free, a.Free), cmp.Compare(a.Name, b.Name))
		})
		return all
	}
	describe := func(d proxmox.Datastore) string {
		text := fmt.Sprintf("%s  %s, %d GiB free", d.Name, d.Type, d.Free>>30)
		if d.Shared > 0 {
			text += ", shared"
		}
		return text
	}
	forDisks := offered("local-lvm", func(d proxmox.Datastore) bool { return d.Allows("images") })
	for _, d := range choose(ask, Question{Text: "Which datastore takes their disks?"}, forDisks, describe) {
		s.Datastore = d.Name
	}
	// Where ISOs can be, the printed setup can allow imports.
	forImages := offered("local", func(d proxmox.Datastore) bool { return d.Allows("import") || d.Allows("iso") })
	for _, d := range choose(ask, Question{Text: "Which keeps Talos's image?"}, forImages, describe) {
		s.ImageDatastore, s.ImageIsShared = d.Name, d.Shared > 0
	}
	return len(forDisks) > 0 && len(forImages) > 0
}
