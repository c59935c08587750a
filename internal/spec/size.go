package spec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Size is an amount of memory or disk in MiB. Every unit is binary, as in Proxmox.
type Size int

// GiB is the unit of disks.
const GiB Size = 1024

const (
	tiB     = 1024 * GiB
	maxSize = 256 * tiB // the provider's limit for memory
)

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?)[\s\p{Zs}]*(?:([kmgt])i?b?)?$`)

// UnmarshalText reads "8GiB", "8192 MiB", "8G" or "8gb".
func (s *Size) UnmarshalText(text []byte) error {
	m := sizeSyntax.FindStringSubmatch(strings.ToLower(string(text)))
	if m == nil {
		return fmt.Errorf(`%q is not a size: write a number and a unit, such as "8GiB" or "1536MiB"`, text)
	}
	if m[2] == "" {
		return fmt.Errorf(`%[1]s has no unit, and other tools disagree on what that means: write "%[1]sGiB" or "%[1]sMiB"`, m[1])
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	mib := number * map[string]float64{"k": 1.0 / 1024, "m": 1, "g": float64(GiB), "t": float64(tiB)}[m[2]]
	if mib > float64(maxSize) {
		return fmt.Errorf("%q is more than a VM can have: check the unit, and stay within %s", text, maxSize)
	}
	if mib != math.Trunc(mib) {
		return fmt.Errorf("%q is not a whole number of MiB: write %q", text, Size(math.Ceil(mib)))
	}
	*s = Size(mib)
	return nil
}

func (s Size) String() string {
	switch {
	case s > 0 && s%tiB == 0:
		return fmt.Sprintf("%dTiB", s/tiB)
	case s%GiB == 0:
		return fmt.Sprintf("%dGiB", s/GiB)
	}
	return fmt.Sprintf("%dMiB", int(s))
}

// DiskSize is the size of a disk in GiB, the provider's only unit.
type DiskSize int

// UnmarshalText reads a Size that is a whole number of GiB.
func (d *DiskSize) UnmarshalText(text []byte) error {
	var s Size
	if err := s.UnmarshalText(text); err != nil {
		return err
	}
	if s%GiB != 0 {
		return fmt.Errorf("%q is not a whole number of GiB, as a disk must be: write %q", text, (s/GiB+1)*GiB)
	}
	*d = DiskSize(s / GiB)
	return nil
}

func (d DiskSize) String() string { return (Size(d) * GiB).String() }
