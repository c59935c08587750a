package spec

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	dnsLabel        = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	digitsAndDots   = regexp.MustCompile(`^[0-9.]+$`)
	proxmoxIDSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`)
	tagSyntax       = regexp.MustCompile(`^[a-z0-9_][a-z0-9_+.-]*$`)
	formatSyntax    = regexp.MustCompile(`^([^%]*)%(?:0([1-9]))?d([^%]*)$`)
)

// DNSName is a DNS name in lower case, as Kubernetes needs its nodes' names.
type DNSName string

// UnmarshalText reads a name in any letter case.
func (n *DNSName) UnmarshalText(text []byte) error {
	name := strings.TrimSuffix(strings.ToLower(string(text)), ".")
	bad := func(label string) bool { return len(label) > 63 || !dnsLabel.MatchString(label) }
	if len(name) > 253 || digitsAndDots.MatchString(name) || slices.ContainsFunc(strings.Split(name, "."), bad) {
		return fmt.Errorf("%q is not a DNS name: use letters, digits and inner hyphens, at most 63 between dots", text)
	}
	*n = DNSName(name)
	return nil
}

// Server is a DNS name or an IP address.
type Server string

// UnmarshalText reads either.
func (s *Server) UnmarshalText(text []byte) error {
	var addr Address
	var name DNSName
	switch {
	case addr.UnmarshalText(text) == nil:
		*s = Server(addr.String())
	case name.UnmarshalText(text) == nil:
		*s = Server(name)
	default:
		return fmt.Errorf(`%q is neither a DNS name nor an IP address: write one such as "host.example.net" or "192.168.1.10"`, text)
	}
	return nil
}

// Addr is the server's address. It is not valid when the server is given by name.
func (s Server) Addr() netip.Addr {
	addr, _ := netip.ParseAddr(string(s))
	return addr
}

// TimeServer is a Server, or the device of a PTP clock.
type TimeServer string

var clockSyntax = regexp.MustCompile(`^/dev/[\w./-]+$`)

// UnmarshalText reads either.
func (t *TimeServer) UnmarshalText(text []byte) error {
	if clockSyntax.Match(text) {
		*t = TimeServer(text)
		return nil
	}
	return (*Server)(t).UnmarshalText(text)
}

// CertName is a name for a certificate: a Server, or a wildcard.
type CertName string

// UnmarshalText reads a Server with or without a leading "*.".
func (c *CertName) UnmarshalText(text []byte) error {
	rest, wildcard := strings.CutPrefix(string(text), "*.")
	err := (*Server)(c).UnmarshalText([]byte(rest))
	if wildcard {
		*c = "*." + *c
	}
	return err
}

// HostName names a Proxmox host. It keeps its letter case, which the API heeds.
type HostName string

// UnmarshalText reads a host's name without its domain.
func (h *HostName) UnmarshalText(text []byte) error {
	if len(text) > 63 || !dnsLabel.MatchString(strings.ToLower(string(text))) {
		return fmt.Errorf(`%q is not the name of a Proxmox host: write it as the Proxmox interface lists it, such as "pve-1", without a domain`, text)
	}
	*h = HostName(text)
	return nil
}

// ProxmoxID names a datastore or a bridge. It keeps its letter case, which the API heeds.
type ProxmoxID string

// UnmarshalText reads a name.
func (p *ProxmoxID) UnmarshalText(text []byte) error {
	if !proxmoxIDSyntax.Match(text) {
		return fmt.Errorf("%q is not a name that Proxmox allows: begin with a letter, then use letters, digits, dots, hyphens and underscores", text)
	}
	*p = ProxmoxID(text)
	return nil
}

// Tag is a Proxmox tag. Proxmox lower-cases tags, so any other spelling would never stop differing.
type Tag string

// UnmarshalText reads a tag in any letter case.
func (t *Tag) UnmarshalText(text []byte) error {
	if *t = Tag(strings.ToLower(string(text))); !tagSyntax.MatchString(string(*t)) {
		return fmt.Errorf("%q is not a Proxmox tag: use letters, digits and _ + . - without spaces", text)
	}
	return nil
}

// NameFormat makes a counted node's name from its number.
type NameFormat struct {
	Prefix, Suffix string
	Width          int
}

// UnmarshalText reads a format with one %d or %0Nd.
func (f *NameFormat) UnmarshalText(text []byte) error {
	m := formatSyntax.FindStringSubmatch(strings.ToLower(string(text)))
	if m == nil {
		return fmt.Errorf(`%q needs exactly one %%d or %%02d for the node's number, as in "worker-%%02d"`, text)
	}
	width, _ := strconv.Atoi(m[2])
	*f = NameFormat{Prefix: m[1], Suffix: strings.TrimSuffix(m[3], "."), Width: width}
	return new(DNSName).UnmarshalText([]byte(f.Name(1)))
}

// Name is the name of the node with this number.
func (f NameFormat) Name(number int) string {
	return fmt.Sprintf("%s%0*d%s", f.Prefix, f.Width, number, f.Suffix)
}

// Number undoes Name. ok is false for a name that the format cannot give.
func (f NameFormat) Number(name string) (number int, ok bool) {
	number, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, f.Prefix), f.Suffix))
	return number, err == nil && number >= 0 && f.Name(number) == name
}

func (f NameFormat) String() string {
	if f.Width == 0 {
		return f.Prefix + "%d" + f.Suffix
	}
	return fmt.Sprintf("%s%%0%dd%s", f.Prefix, f.Width, f.Suffix)
}
