package decide

import (
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// SettingDataDisk is the spec's block for a disk beside the system's.
const SettingDataDisk = "data_disk"

// SettingPower stands where a setting would, for a VM that is started or stopped.
const SettingPower = "power"

// reviewVM says how a VM that stays changes, and what that takes.
func (j *Job) reviewVM(n *Node, changes []snapshot.Change) {
	j.ChangeVM = n.Stray
	for i := range changes {
		switch c := &changes[i]; {
		case c.Key != string(n.Name) || !slices.Contains(snapshot.VMParts, c.Part):
			continue
		case c.Part == snapshot.PartVM:
			j.reviewAttributes(c)
		case c.Part == snapshot.PartFirewallRules || c.Part == snapshot.PartFirewallOptions:
			j.reviewFirewall(c)
		case c.Part == snapshot.PartHA:
			j.nameSetting(spec.BlockMachine, "ha", "", strconv.FormatBool(c.Verb == snapshot.Delete), strconv.FormatBool(c.Verb != snapshot.Delete))
		}
		j.ChangeVM = true
	}
	if n.VM.Running {
		if i := slices.IndexFunc(j.Causes, isMove); i >= 0 && n.VM.HasUSB { // Proxmox moves such a VM only while it is off
			j.Causes[i].Effect = spec.Reboot
		}
		j.PowerCycle = slices.ContainsFunc(j.Causes, func(c Cause) bool { return c.Effect == spec.Reboot })
	}
	if n.VM.Running && !j.PowerCycle && len(n.VM.Pending) > 0 {
		j.PowerCycle = true
		j.add(Cause{Kind: SettingsPending, Fields: n.VM.Pending, Effect: spec.Reboot})
	}
	if n.Stray {
		j.because(Unrecorded, spec.Create)
	}
}

func isMove(c Cause) bool { return c.Block == spec.BlockNode && c.Setting == "host" }

// reviewFirewall names the security groups as one list. The firewall's options come and go with them.
func (j *Job) reviewFirewall(c *snapshot.Change) {
	impact := spec.ImpactOf(spec.BlockMachine, "security_groups")
	j.Disturbs = j.Disturbs || impact.Pace >= spec.InTurn
	var was, is []string
	for _, a := range c.Attributes {
		if slices.Contains(impact.Attributes, a.Name) {
			was, is = append(was, a.Before), append(is, a.After)
		}
	}
	list := func(groups []string) string {
		return strings.Join(slices.DeleteFunc(groups, func(group string) bool { return group == "" }), ", ")
	}
	cause := Cause{Kind: SettingChanges, Block: impact.Block, Setting: impact.Setting, Old: list(was), New: list(is), Effect: impact.Effect()}
	named := slices.ContainsFunc(j.Causes, func(c Cause) bool { return c.Setting == impact.Setting })
	switch other := (Cause{Kind: AttributeChanges, Setting: "firewall", Effect: impact.Effect()}); {
	case cause.Old != cause.New:
		j.Causes = slices.DeleteFunc(j.Causes, func(c Cause) bool { return c.Kind == other.Kind && c.Setting == other.Setting })
		j.add(cause)
	case !named:
		j.add(other)
	}
}

// reviewAttributes adds a cause for each attribute of a VM that changes. It leaves out only what
// follows from a setting that is shown, such as the EFI disk from bios.
func (j *Job) reviewAttributes(vm *snapshot.Change) {
	var shown, unnamed []snapshot.Attribute
	for _, a := range vm.Attributes {
		if a.Before == a.After {
			continue
		}
		if a.Name == snapshot.AttributeStarted {
			j.add(powerCause(a))
			continue
		}
		impact := impactOf(a)
		j.Detaches = j.Detaches || a.Slot != "" || impact.Pace == spec.Drained && impact.Effect() == spec.Live
		j.Disturbs = j.Disturbs || impact.Pace >= spec.InTurn
		switch {
		case comesOrGoes(vm, a.Slot):
			if a.Name == snapshot.AttributeDiskSize {
				j.add(diskCause(a, impact))
			}
		case impact.Setting != "":
			shown = append(shown, a)
			j.addSetting(a, impact, vm.Verb)
		default:
			unnamed = append(unnamed, a)
		}
	}
	if vm.Verb == snapshot.Replace { // a new VM differs in all its defaults
		return
	}
	for _, a := range unnamed {
		if !slices.ContainsFunc(shown, func(named snapshot.Attribute) bool { return followsFrom(named, a) }) {
			j.add(Cause{Kind: AttributeChanges, Setting: a.Reference, Reference: a.Reference, Effect: spec.ImpactOfAttribute(a.Name).Effect()})
		}
	}
}

// followsFrom reports whether the module derives an attribute from the setting behind another. A whole
// block follows only as it comes or goes: in one that stays, somebody may have changed a value by hand.
func followsFrom(named, a snapshot.Attribute) bool {
	impact := impactOf(named)
	if slices.Contains(impact.Attributes, a.Name) || slices.Contains(impact.Implies, a.Name) {
		return true
	}
	block, _, _ := strings.Cut(a.Name, ".")
	isOfSameDevice := blockOf(named) == blockOf(a) && (named.Before == "" || named.After == "")
	return impact.Covers(a.Name) && (a.Reference == block || isOfSameDevice)
}

// blockOf gives a path without its last step, as in "hostpci.1".
func blockOf(a snapshot.Attribute) string { return a.Path[:max(0, strings.LastIndex(a.Path, "."))] }

// impactOf finds the setting that tells an attribute's two values apart. An address holds both the ip and the cidr.
func impactOf(a snapshot.Attribute) spec.Impact {
	differs := func(i spec.Impact) bool { return i.Spell(a.Before) != i.Spell(a.After) }
	first := spec.ImpactOfAttribute(a.Name)
	if differs(first) {
		return first
	}
	for _, other := range spec.Impacts() {
		if slices.Contains(other.Attributes, a.Name) && differs(other) {
			return other.OnVM()
		}
	}
	first.Setting = ""
	return first
}

func powerCause(a snapshot.Attribute) Cause {
	if a.After == "true" {
		return Cause{Kind: SettingChanges, Setting: SettingPower, Old: "stopped", New: "running", Effect: spec.Live}
	}
	return Cause{Kind: SettingChanges, Setting: SettingPower, Old: "running", New: "stopped", Effect: spec.Reboot}
}

// comesOrGoes reports whether the disk in a slot is added or taken away.
func comesOrGoes(vm *snapshot.Change, slot string) bool {
	return slot != "" && slices.ContainsFunc(vm.Attributes, func(a snapshot.Attribute) bool {
		return a.Slot == slot && a.Name == snapshot.AttributeDiskSize && (a.Before == "" || a.After == "")
	})
}

func diskCause(size snapshot.Attribute, impact spec.Impact) Cause {
	cause := Cause{Kind: SettingChanges, Setting: SettingDataDisk, Slot: size.Slot, Old: impact.Spell(size.Before), New: impact.Spell(size.After)}
	if cause.Effect = spec.EffectOfNewDisk(snapshot.BusOf(size.Slot)); size.After == "" {
		cause.Effect, cause.DiskOnly = spec.Destroy, true
	}
	return cause
}

// addSetting gives the effect of what tofu will do, which an override can make less than the setting's.
func (j *Job) addSetting(a snapshot.Attribute, impact spec.Impact, verb snapshot.Verb) {
	cause := Cause{
		Kind: SettingChanges, Block: impact.Block, Setting: impact.Setting, Reference: a.Reference,
		Old: impact.Spell(a.Before), New: impact.Spell(a.After), Effect: impact.Effect(),
	}
	switch {
	case verb == snapshot.Replace && slices.Contains(impact.Effects, spec.Replace):
		cause.Effect = spec.Replace
	case verb != snapshot.Replace && a.Name == snapshot.AttributeDiskBus: // the provider swaps the disk for a blank one
		cause.Effect, cause.DiskOnly = spec.Destroy, true
	case verb != snapshot.Replace:
		cause.Effect = min(cause.Effect, spec.Reboot)
	}
	isDataDisk := a.Slot != "" && a.Slot != snapshot.BusOf(a.Slot)+"0"
	asSystemDisk := slices.ContainsFunc(j.Causes, func(c Cause) bool {
		return c.Slot == "" && c.Setting == cause.Setting && c.Old == cause.Old && c.New == cause.New
	})
	switch {
	case isDataDisk && a.Name == snapshot.AttributeDiskSize:
		cause.Setting, cause.Slot = SettingDataDisk, a.Slot
	case asSystemDisk: // or as another NIC: one cause says it all
		return
	case isDataDisk:
		cause.Slot = a.Slot
	}
	j.add(cause)
}

// volumesOf lists the slots of the disks that the CSI driver or a person has attached. The provider
// hides them, and detaches them with any change to its own.
func volumesOf(n *Node, vm *snapshot.Change) (slots []string) {
	for _, disk := range n.VM.Disks {
		if isWanted := disk.Kept && n.Want != nil && snapshot.HasSlot(n.Want.Disks, disk.Slot); vm != nil && !slices.Contains(vm.Slots, disk.Slot) && !isWanted {
			slots = append(slots, disk.Slot)
		}
	}
	return slots
}
