package spec

import (
	"math/big"
	"net/netip"
)

// Host is cidrhost, except that it goes past the ends of the subnet, so that a message can name
// the address that does not fit.
func (s Subnet) Host(offset int) netip.Addr {
	n := big.NewInt(int64(offset))
	if offset < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), uint(s.Addr().BitLen()-s.Bits())))
	}
	return add(s.Addr(), n)
}

// Part is cidrsubnet. The result is not valid if there is no such part.
func (s Subnet) Part(bits, index int) Subnet {
	rest := s.Addr().BitLen() - s.Bits() - bits
	if !s.IsValid() || rest < 0 || index < 0 || index >= 1<<bits {
		return Subnet{}
	}
	first := add(s.Addr(), new(big.Int).Lsh(big.NewInt(int64(index)), uint(rest)))
	return Subnet{netip.PrefixFrom(first, s.Bits()+bits)}
}

// HoldsNodes reports whether the subnet is of a Family and has room for a node beside its gateway.
func (s Subnet) HoldsNodes(family string) bool {
	return Family(s.Addr()) == family && s.Bits() <= s.Addr().BitLen()-2
}

// Unusable says why no machine in the subnet can have addr, or "" when one can.
func (s Subnet) Unusable(addr netip.Addr) string {
	switch {
	case !s.Contains(addr):
		return "outside the subnet " + s.String()
	case addr == s.Addr():
		return "the network address of " + s.String()
	case addr.Is4() && !s.Contains(addr.Next()):
		return "the broadcast address of " + s.String()
	}
	return ""
}

// After is where a pool would start if it began that many slots later.
func (f FirstIP) After(slots int) FirstIP {
	switch {
	case f.IsValid():
		f.Addr = add(f.Addr, big.NewInt(int64(slots)))
	case f.Offset < 0:
		f.Offset -= slots
	default:
		f.Offset += slots
	}
	return f
}

// OffsetIn is the offset that a full address has in a subnet which contains it.
func (f FirstIP) OffsetIn(s Subnet) FirstIP {
	if !f.IsValid() {
		return f
	}
	offset := new(big.Int).Sub(new(big.Int).SetBytes(f.AsSlice()), new(big.Int).SetBytes(s.Addr().AsSlice()))
	return FirstIP{Offset: int(offset.Int64())}
}

// In is the address that f stands for in a subnet.
func (f FirstIP) In(s Subnet) netip.Addr {
	if f.IsValid() {
		return f.Addr
	}
	return s.Host(f.Offset)
}

// add wraps around at the ends of the address space.
func add(addr netip.Addr, n *big.Int) netip.Addr {
	raw := addr.AsSlice()
	sum := new(big.Int).Add(new(big.Int).SetBytes(raw), n)
	sum.Mod(sum, new(big.Int).Lsh(big.NewInt(1), uint(addr.BitLen())))
	result, _ := netip.AddrFromSlice(sum.FillBytes(raw))
	return result
}
