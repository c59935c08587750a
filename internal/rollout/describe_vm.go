package rollout

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/tofu"
)

// vmSetting is the spec's name for one of the VM resource's attributes.
type vmSetting struct {
	name   string
	effect spec.Effect
}

func of(block string) func(name string) vmSetting {
	return func(name string) vmSetting { return vmSetting{name, spec.ImpactOf(block, name).Effect()} }
}

// vmSettings is keyed by an attribute's path without its indices.
func vmSettings() map[string]vmSetting {
	machine, node, network := of(spec.BlockMachine), of(spec.BlockNode), of(spec.BlockNetwork)
	return map[string]vmSetting{
		"name": node("vm_name"), "node_name": node("host"), "vm_id": node("vm_id"),
		"description": machine("description"), "tags": machine("tags"), "on_boot": machine("on_boot"), "startup.order": machine("startup_order"),
		"cpu.cores": machine("cores"), "cpu.sockets": machine("sockets"), "cpu.type": machine("cpu_type"), "cpu.numa": machine("numa"),
		"memory.dedicated": machine("memory"), "machine": machine("machine"), "bios": machine("bios"),
		"scsi_hardware": machine("scsi_hardware"), "vga.type": machine("vga"),
		"disk.size": machine("disk"), "disk.datastore_id": machine("datastore"), "disk.interface": machine("disk_bus"),
		"disk.cache": machine("disk_cache"), "disk.file_format": machine("disk_format"), "disk.backup": machine("disk_backup"),
		"network_device.bridge": network("bridge"), "network_device.mac_address": node("mac"),
		"initialization.ip_config.ipv4.address": {"ip", spec.Reboot}, "initialization.ip_config.ipv4.gateway": network("gateway"),
		"initialization.ip_config.ipv6.address": of(spec.BlockNodeNetwork)("ip6"), "initialization.ip_config.ipv6.gateway": network("gateway6"),
		"network_device.vlan_id": network("vlan"), "network_device.mtu": network("mtu"), "network_device.queues": network("queues"),
		"network_device.firewall": network("firewall"), "tpm_state.version": machine("tpm"), "hostpci.mapping": {"pci", spec.Reboot},
		"pool_id": of(spec.BlockProxmox)("resource_pool"), "initialization.meta_data_file_id": of(spec.BlockProxmox)("snippets_datastore"),
	}
}

// liveAttributes are the others that change while a VM runs. Any that is not here counts as a reboot.
var liveAttributes = strings.Fields(`cdrom disk hook_script_file_id hotplug network_device pool_id protection smbios startup`)

// providerAttributes never reach Proxmox, or only report on it.
var providerAttributes = regexp.MustCompile(`^(id|migrate|reboot|reboot_after_update|stop_on_destroy|purge_on_destroy|delete_unreferenced_disks_on_destroy|timeout_.*|ipv[46]_addresses|mac_addresses|network_interface_names|agent\.wait_for_ip\..*|disk\.(import_from|path_in_datastore))$`)

var (
	index    = regexp.MustCompile(`\.(\d+|(scsi|virtio|sata)\d+)\b`)
	dataDisk = regexp.MustCompile(`^disk\.((?:scsi|virtio|sata)[1-9]\d*)\.`)
)

const providerNote = "the provider's attribute changes"

// describeVM says how a VM that stays changes, and what that takes.
func (r *run) describeVM(n *node) (causes []change.Cause) {
	n.vm = n.stray || slices.ContainsFunc(vmParts, func(part tofu.Resource) bool { return r.planned(part.Instance(n.name)) != nil })
	if vm := r.planned(vmResource.Instance(n.name)); vm != nil {
		causes = r.vmCauses(n, vm)
		before, after := flatten(vm.Change.Before), flatten(vm.Change.After)
		n.detaches = differ(before, after, "disk.") || differ(before, after, "node_name")
		n.disturbs = n.detaches || differ(before, after, "network_device.")
	}
	if !n.running {
		return causes
	}
	n.powerCycle = slices.ContainsFunc(causes, func(c change.Cause) bool { return c.Effect == spec.Reboot })
	if !n.powerCycle && len(n.config.Pending) > 0 {
		n.powerCycle = true
		causes = append(causes, note("VM", "settings wait for a stop and start: "+strings.Join(n.config.Pending, ", "), spec.Reboot)...)
	}
	return causes
}

// differ reports whether anything that reaches Proxmox changes under a path.
func differ(before, after map[string]string, prefix string) bool {
	for path := range merged(before, after) {
		if strings.HasPrefix(path, prefix) && before[path] != after[path] && !providerAttributes.MatchString(index.ReplaceAllString(path, "")) {
			return true
		}
	}
	return false
}

// vmCauses says how an existing VM changes.
func (r *run) vmCauses(n *node, vm *tfjson.ResourceChange) []change.Cause {
	before, after, unknown := flatten(vm.Change.Before), flatten(vm.Change.After), flatten(vm.Change.AfterUnknown)
	// On another bus they are still the same disks, and one cause says it all.
	if was, is := busOf(before), busOf(after); was != is && was != "" && is != "" {
		for path, value := range maps.Clone(before) {
			if rest, ok := strings.CutPrefix(path, "disk."+was); ok {
				delete(before, path)
				before["disk."+is+rest] = value
			}
		}
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	settings := vmSettings()
	var causes, others []change.Cause
	for _, path := range slices.Compact(paths) {
		attribute, was, is := index.ReplaceAllString(path, ""), before[path], after[path]
		top, _, _ := strings.Cut(path, ".")
		if was == is || unknown[path] == "true" || is == "" && unknown[index.ReplaceAllString(path, ".0")] == "true" && attribute != "disk.size" || unknown[top] == "true" || providerAttributes.MatchString(attribute) {
			continue
		}
		setting, named := settings[attribute]
		disk := dataDisk.FindStringSubmatch(path)
		switch {
		case disk != nil && (before["disk."+disk[1]+".size"] == "" || after["disk."+disk[1]+".size"] == ""):
			if attribute == "disk.size" {
				cause := setting.cause(was, is)
				if cause.Setting = "data_disk " + disk[1]; is == "" {
					cause.Effect, cause.DiskOnly = spec.Destroy, true
				}
				causes = append(causes, cause)
			}
		case disk != nil && attribute == "disk.size":
			cause := setting.cause(was, is)
			cause.Setting = "data_disk " + disk[1]
			causes = append(causes, cause)
		case attribute == "started":
			effect := spec.Reboot
			if is == "true" {
				effect = spec.Live
			}
			causes = append(causes, change.NewCause("power", power(was), power(is), effect))
		case named:
			cause := setting.cause(was, is)
			if disk != nil && !slices.Contains(causes, cause) { // unlike the system disk, which comes first
				cause.Setting, cause.Note = "data_disk "+disk[1]+" "+cause.Setting, addressOf(path, after)
			}
			if cause.Setting == "ip" && vm.Change.Actions.Replace() {
				cause.Effect = spec.Replace
			}
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		default:
			name := top
			if r.itemises && hasBlock(before, top) && hasBlock(after, top) {
				name = addressOf(path, after)
			}
			effect := spec.Reboot
			if slices.Contains(liveAttributes, top) && attribute != "disk.aio" && attribute != "disk.queues" {
				effect = spec.Live
			}
			if !slices.ContainsFunc(others, func(c change.Cause) bool { return c.Setting == name }) {
				others = append(others, change.Cause{Setting: name, Effect: effect, Note: providerNote})
			}
		}
	}
	// An import knows no argument that only the provider keeps, and a new VM differs in all defaults.
	if n.stray || vm.Change.Actions.Replace() {
		return causes
	}
	// What follows from a named setting, such as the EFI disk from bios, would only repeat it.
	worst := change.Node{Causes: causes}.Effect()
	if r.itemises {
		worst = spec.None
	}
	return append(causes, slices.DeleteFunc(others, func(c change.Cause) bool { return c.Effect <= worst })...)
}

func power(started string) string {
	if started == "true" {
		return "running"
	}
	return "stopped"
}

// cause spells the provider's values as the spec does.
func (s vmSetting) cause(was, is string) change.Cause {
	spell := func(value string) string { return value }
	switch s.name {
	case "memory":
		spell = func(value string) string { n, _ := strconv.Atoi(value); return spec.Size(n).String() }
	case "disk":
		spell = func(value string) string { n, _ := strconv.Atoi(value); return spec.DiskSize(n).String() }
	case "disk_bus":
		spell = func(value string) string { return strings.TrimRight(value, "0123456789") }
	case "mac":
		spell = strings.ToLower
	case "ip":
		address := func(value string) string { addr, _, _ := strings.Cut(value, "/"); return addr }
		if spell = address; address(was) == address(is) {
			return change.NewCause("cidr", was, is, spec.Reboot)
		}
	}
	spellIf := func(value string) string {
		if value == "" {
			return ""
		}
		return spell(value)
	}
	return change.NewCause(s.name, spellIf(was), spellIf(is), s.effect)
}
