package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/talosgen/talosgen/internal/diag"
)

// The CPU types that the pinned provider accepts, by whether they reach x86-64-v2 as Talos needs.
var (
	cpuTypes = strings.Fields(`x86-64-v2-AES x86-64-v2 x86-64-v3 x86-64-v4 host max
		Broadwell Broadwell-IBRS Broadwell-noTSX Broadwell-noTSX-IBRS Cascadelake-Server
		Cascadelake-Server-noTSX Cascadelake-Server-v2 Cascadelake-Server-v4 Cascadelake-Server-v5
		Cooperlake Cooperlake-v2 EPYC EPYC-Genoa EPYC-IBPB EPYC-Milan EPYC-Rome EPYC-Rome-v2
		EPYC-Rome-v3 EPYC-Rome-v4 EPYC-v3 EPYC-v4 Haswell Haswell-IBRS Haswell-noTSX Haswell-noTSX-IBRS
		Icelake-Client Icelake-Client-noTSX Icelake-Server Icelake-Server-noTSX Icelake-Server-v3
		Icelake-Server-v4 Icelake-Server-v5 Icelake-Server-v6 IvyBridge IvyBridge-IBRS KnightsMill
		Nehalem Nehalem-IBRS Opteron_G4 Opteron_G5 SandyBridge SandyBridge-IBRS SapphireRapids
		Skylake-Client Skylake-Client-IBRS Skylake-Client-noTSX-IBRS Skylake-Client-v4 Skylake-Server
		Skylake-Server-IBRS Skylake-Server-noTSX-IBRS Skylake-Server-v4 Skylake-Server-v5 Westmere
		Westmere-IBRS`)
	oldCPUTypes = strings.Fields(`486 athlon conroe core2duo coreduo kvm32 kvm64 opteron_g1 opteron_g2
		opteron_g3 penryn pentium pentium2 pentium3 phenom qemu32 qemu64`)

	customCPUSyntax = regexp.MustCompile(`^custom-[\w.-]+$`)
	machineSyntax   = regexp.MustCompile(`^(pc|q35(,viommu=(intel|virtio))?|pc(-i440fx|-q35)?-\d+(\.\d+)+(\+pve\d+)?)$`)
)

// CPUType is an emulated CPU that can boot Talos.
type CPUType string

// UnmarshalText reads a type in any letter case.
func (c *CPUType) UnmarshalText(text []byte) error {
	if slices.Contains(oldCPUTypes, strings.ToLower(string(text))) {
		return fmt.Errorf(`%q lacks the x86-64-v2 instructions, so Talos would reboot for ever: use "x86-64-v2-AES" or "host"`, text)
	}
	if customCPUSyntax.Match(text) {
		*c = CPUType(text)
		return nil
	}
	name, err := parseChoice(string(text), cpuTypes)
	if err != nil {
		return fmt.Errorf("the Proxmox provider has no CPU type %q. %s", text, diag.Suggest(string(text), cpuTypes, `Use "x86-64-v2-AES" or "host"`))
	}
	*c = CPUType(name)
	return nil
}

// MachineType is a QEMU machine type.
type MachineType string

// UnmarshalText reads a type in any letter case. The Proxmox interface calls pc "i440fx".
func (m *MachineType) UnmarshalText(text []byte) error {
	if *m = MachineType(strings.ToLower(string(text))); *m == "i440fx" {
		*m = "pc"
	}
	if !machineSyntax.MatchString(string(*m)) {
		return fmt.Errorf(`%q is not a machine type: write "q35", "pc", or a version such as "pc-q35-9.0"`, text)
	}
	return nil
}

// KernelArg is one argument of the kernel's command line.
type KernelArg string

// UnmarshalText reads one argument.
func (k *KernelArg) UnmarshalText(text []byte) error {
	if *k = KernelArg(text); len(text) == 0 || strings.ContainsFunc(string(text), unicode.IsSpace) {
		return fmt.Errorf("%q is not one kernel argument: make each argument an item of the list", text)
	}
	return nil
}
