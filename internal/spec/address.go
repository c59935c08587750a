package spec

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Address is an IPv4 or IPv6 address.
type Address struct{ netip.Addr }

// UnmarshalText reads an address without a prefix length.
func (a *Address) UnmarshalText(text []byte) error {
	addr, err := netip.ParseAddr(string(text))
	if prefix, prefixErr := netip.ParsePrefix(string(text)); prefixErr == nil {
		return fmt.Errorf("%q has a prefix length: write the address alone, %q", text, prefix.Addr())
	}
	if err != nil || addr.Zone() != "" || addr.IsUnspecified() || addr.IsMulticast() {
		return fmt.Errorf(`%q is not the IP address of a machine: write one such as "192.168.1.10", without leading zeros`, text)
	}
	a.Addr = addr.Unmap()
	return nil
}

// IPv4 is an IPv4 address.
type IPv4 struct{ netip.Addr }

// UnmarshalText reads an address without a prefix length.
func (a *IPv4) UnmarshalText(text []byte) error {
	if err := (*Address)(a).UnmarshalText(text); err != nil {
		return err
	}
	if !a.Is4() {
		return fmt.Errorf("%q is an IPv6 address: write an IPv4 address here", text)
	}
	return nil
}

// NodeIP is a node's IPv4 address. People copy it with its prefix length, which is then in Bits.
type NodeIP struct {
	netip.Addr
	Bits int
}

// UnmarshalText reads an address with or without a prefix length.
func (n *NodeIP) UnmarshalText(text []byte) error {
	if prefix, err := netip.ParsePrefix(string(text)); err == nil {
		text, n.Bits = []byte(prefix.Addr().String()), prefix.Bits()
	}
	var addr IPv4
	err := addr.UnmarshalText(text)
	n.Addr = addr.Addr
	return err
}

// FirstIP is where a pool's addresses start: a full address, or else an offset in the subnet.
type FirstIP struct {
	NodeIP
	Offset int
}

// UnmarshalText reads a number or an address.
func (f *FirstIP) UnmarshalText(text []byte) (err error) {
	if strings.ContainsAny(string(text), ".:") {
		return f.NodeIP.UnmarshalText(text)
	}
	f.Offset, err = parseInt(string(text))
	return err
}

func (f FirstIP) String() string {
	if f.IsValid() {
		return f.Addr.String()
	}
	return strconv.Itoa(f.Offset)
}

// Subnet is an address range.
type Subnet struct{ netip.Prefix }

// UnmarshalText reads CIDR notation. Host bits are dropped: 192.168.1.1/24 is 192.168.1.0/24.
func (s *Subnet) UnmarshalText(text []byte) error {
	prefix, err := netip.ParsePrefix(strings.Join(strings.Fields(string(text)), ""))
	if err != nil || prefix.Addr().Is4In6() {
		return fmt.Errorf(`%q is not a subnet: write an address and a prefix length, such as "192.168.1.0/24"`, text)
	}
	s.Prefix = prefix.Masked()
	return nil
}

// MAC is a NIC's address, in lower case with colons.
type MAC string

// UnmarshalText reads a MAC with colons, hyphens or dots.
func (m *MAC) UnmarshalText(text []byte) error {
	hw, err := net.ParseMAC(string(text))
	if err != nil || len(hw) != 6 {
		return fmt.Errorf(`%q is not a MAC address: write six pairs of hex digits, such as "02:00:5e:10:00:01"`, text)
	}
	if hw[0]&1 != 0 || [6]byte(hw) == [6]byte{} {
		return fmt.Errorf("%q is a multicast or empty address, which Proxmox refuses: begin it with 02", text)
	}
	*m = MAC(hw.String())
	return nil
}

// IPv6 is an IPv6 address.
type IPv6 struct{ Address }

// UnmarshalText reads an address without a prefix length.
func (a *IPv6) UnmarshalText(text []byte) error {
	if err := a.Address.UnmarshalText(text); err != nil || a.Is6() {
		return err
	}
	return fmt.Errorf("%q is an IPv4 address: write an IPv6 address here", text)
}

// MACPrefix is the first one to four bytes of a MAC, in lower case with colons.
type MACPrefix string

// UnmarshalText reads pairs of hex digits.
func (p *MACPrefix) UnmarshalText(text []byte) error {
	prefix := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(string(text)), "-", ":"), ":")
	size := strings.Count(prefix, ":") + 1
	hw, err := net.ParseMAC(prefix + strings.Repeat(":01", max(0, 6-size)))
	if err != nil || size > 4 || hw[0]&1 != 0 {
		return fmt.Errorf(`%q cannot begin a MAC address: write one to four bytes, the first of them even, as in "bc:24:11"`, text)
	}
	*p = MACPrefix(prefix)
	return nil
}

// AddressRange is a subnet, or else the addresses from First to Last.
type AddressRange struct {
	Subnet      netip.Prefix
	First, Last netip.Addr
}

// UnmarshalText reads a subnet, FIRST-LAST, or one address.
func (r *AddressRange) UnmarshalText(text []byte) error {
	var subnet Subnet
	if subnet.UnmarshalText(text) == nil {
		*r = AddressRange{subnet.Prefix, subnet.Addr(), subnet.Host(-1)}
		return nil
	}
	ends := strings.Split(string(text), "-")
	var first, last Address
	err := errors.Join(first.UnmarshalText([]byte(strings.TrimSpace(ends[0]))), last.UnmarshalText([]byte(strings.TrimSpace(ends[len(ends)-1]))))
	if *r = (AddressRange{First: first.Addr, Last: last.Addr}); err != nil || len(ends) > 2 || first.Is4() != last.Is4() || last.Less(first.Addr) {
		return fmt.Errorf(`%q is not a range of addresses: write a subnet, or two whole addresses as in "192.168.1.220-192.168.1.239"`, text)
	}
	return nil
}

// Contains reports whether addr is in the range.
func (r AddressRange) Contains(addr netip.Addr) bool {
	return addr.IsValid() && !addr.Less(r.First) && !r.Last.Less(addr)
}

func (r AddressRange) String() string {
	if r.Subnet.IsValid() {
		return r.Subnet.String()
	}
	return fmt.Sprintf("%s-%s", r.First, r.Last)
}
