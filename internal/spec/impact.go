package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Pace is how a change goes from worker to worker. A greater pace is a more careful one.
type Pace int

// The paces, mildest first.
const (
	Together Pace = iota
	InTurn
	Drained
)

func (p Pace) String() string {
	return []string{Together: "together", InTurn: "in turn", Drained: "drained"}[p]
}

// Meaning says what the pace is, in a few words.
func (p Pace) Meaning() string {
	return []string{
		Together: "all workers may get the change at once",
		InTurn:   "one batch of nodes at a time, while the cluster is healthy",
		Drained:  "in turn, and each node is drained first",
	}[p]
}

// Impact is what a change of one setting does to a node: a row of the table in impacts.go.
type Impact struct {
	// Block is one of the Block constants. Setting is a setting of that block, or an inner block,
	// whose row is about its coming and going. Both are "" for what no setting is behind.
	Block, Setting string
	// Effects are what a change may take, least first.
	Effects []Effect
	// Pace goes with the least effect. A node that restarts is drained whatever this says.
	Pace Pace
	// Attributes are the provider's that hold the setting, as dotted paths without indices. A path
	// stands for all that is under it, here and in Implies and Fields.
	Attributes []string
	// Implies are the attributes that the module derives from the setting, and that change with it.
	Implies []string
	// Fields are the paths that the setting sets in a machine config.
	Fields []string
	// ControlPlanesOnly is set when no worker's config has the setting.
	ControlPlanesOnly bool

	// restartsVM is set when the least effect holds only while the attributes stay as they are.
	restartsVM bool
	// spell is nil when the provider and the spec spell a value alike.
	spell func(providerValue string) string
}

// Effect is the least that a change takes.
func (i Impact) Effect() Effect { return i.Effects[0] }

// EffectNames lists what a change can do.
func (i Impact) EffectNames() string {
	names := make([]string, len(i.Effects))
	for at, e := range i.Effects {
		names[at] = e.String()
	}
	return strings.Join(names, ", ")
}

// HasPace reports whether the least effect changes nodes that exist, so that the pace is worth showing.
func (i Impact) HasPace() bool { return i.Effect() >= Live }

// Covers reports whether an attribute holds the setting or follows from it.
func (i Impact) Covers(attribute string) bool {
	return max(longestMatch(i.Attributes, attribute), longestMatch(i.Implies, attribute)) > 0
}

// ReachesVM reports whether the setting changes a node even if a patch keeps its config as it is.
func (i Impact) ReachesVM() bool {
	return len(i.Attributes)+len(i.Implies) > 0 || i.Effect() >= Replace
}

// OnVM is the impact of a change that is known to alter the attributes. An address, for example,
// is live as a DHCP reservation, but takes a reboot on the cloud-init drive.
func (i Impact) OnVM() Impact {
	if i.restartsVM {
		i.Effects, i.Pace = i.Effects[slices.Index(i.Effects, Reboot):], Drained
	}
	return i
}

// Impacts lists the rows of all settings.
func Impacts() []Impact { return slices.Clone(impacts) }

// ImpactOf gives a setting's row. The names come from code, so it panics when there is none.
func ImpactOf(block, setting string) Impact {
	i, ok := findImpact(block, setting)
	if !ok {
		panic(fmt.Sprintf("no row in impacts.go has the block %q and the setting %q", block, setting))
	}
	return i
}

func findImpact(block, setting string) (Impact, bool) {
	for _, i := range impacts {
		if i.Block == block && i.Setting == setting {
			return i, true
		}
	}
	return Impact{}, false
}

// ImpactOfAttribute gives what a change of a provider's attribute takes. One that no row names
// counts as a reboot.
func ImpactOfAttribute(path string) Impact {
	if i, ok := closest(path, func(i Impact) []string { return i.Attributes }); ok {
		return i.OnVM()
	}
	return Impact{Effects: []Effect{Reboot}, Pace: InTurn}
}

// ImpactOfField gives the least that a change of a machine config's field takes, if a row names it.
// Whether it also takes a reboot is for talos.NeedsReboot and the node to say.
func ImpactOfField(path string) (Impact, bool) {
	return closest(path, func(i Impact) []string { return i.Fields })
}

// closest finds the row that names the most of a path. Of several, the first wins.
func closest(path string, pathsOf func(Impact) []string) (found Impact, ok bool) {
	longest := 0
	for _, table := range [][]Impact{impacts, withoutSetting} {
		for _, i := range table {
			if length := longestMatch(pathsOf(i), path); length > longest {
				found, longest = i, length
			}
		}
	}
	return found, longest > 0
}

// longestMatch gives the length of the longest section that is path or holds it, or 0. A slash
// follows the kind of a config's named document.
func longestMatch(sections []string, path string) (length int) {
	for _, section := range sections {
		if rest, ok := strings.CutPrefix(path, section); ok && (rest == "" || rest[0] == '.' || rest[0] == '/') {
			length = max(length, len(section))
		}
	}
	return length
}

// EffectOfNewDisk is what adding a data disk takes. Proxmox cannot plug a SATA disk into a running VM.
func EffectOfNewDisk(bus string) Effect {
	if bus == "sata" {
		return Reboot
	}
	return ImpactOf(BlockMachine, "data_disk").Effect()
}
