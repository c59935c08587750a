package spec

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

func TestSettingsAndRowsMatch(t *testing.T) {
	declared := map[[2]string]bool{}
	var walk func(block reflect.Type)
	walk = func(block reflect.Type) {
		for _, f := range fieldsOf(block) {
			declared[[2]string{f.Block, f.Name}] = true
			if f.Body != nil {
				walk(f.Body)
			} else if f.Block == "" {
				t.Errorf("%s.%s: its struct is not in blockNames", block.Name(), f.Name)
			} else if _, ok := findImpact(f.Block, f.Name); !ok {
				t.Errorf("%s.%s has no row in impacts.go", f.Block, f.Name)
			}
		}
	}
	walk(reflect.TypeFor[Spec]())
	for _, i := range impacts {
		key := [2]string{i.Block, i.Setting}
		if !declared[key] {
			t.Errorf("the row %s.%s is no setting's, or its second", i.Block, i.Setting)
		}
		delete(declared, key)
	}
}

func TestRowsAreSound(t *testing.T) {
	for _, i := range slices.Concat(impacts, withoutSetting) {
		name := fmt.Sprint(i.Block, ".", i.Setting, i.Attributes)
		if len(i.Effects) == 0 || !slices.IsSorted(i.Effects) {
			t.Fatalf("%s: want effects, least first, got %v", name, i.Effects)
		}
		if restarts := i.Effect() == Reboot || i.Effect() >= Replace; restarts && i.Pace != Drained && i.Block != BlockChart {
			t.Errorf("%s takes the node down without a drain", name)
		}
		if i.restartsVM && !slices.Contains(i.Effects, Reboot) {
			t.Fatalf("%s restarts the VM, and does not list a reboot", name)
		}
		// A plan sees only the attribute, so it must not find an effect that the setting cannot reach.
		for _, attribute := range i.Attributes {
			if found := ImpactOfAttribute(attribute); found.Effect() < i.Effect() || found.Effect() > slices.Max(i.Effects) {
				t.Errorf("%s is %s, but %s is %s", name, i.EffectNames(), attribute, found.Effect())
			}
		}
	}
}

func summary(i Impact) string { return fmt.Sprintf("%s: %s, %s", i.Setting, i.Effect(), i.Pace) }

func TestImpactOfAttribute(t *testing.T) {
	for path, want := range map[string]string{
		"memory.dedicated":                      "memory: reboot, drained",
		"disk.size":                             "disk: live, drained",
		"disk.cache":                            "disk_cache: reboot, drained",
		"disk.replicate":                        ": live, drained",
		"disk.discard":                          ": reboot, drained",
		"disk.import_from":                      ": none, together",
		"rule.security_group":                   "security_groups: live, in turn",
		"network_device.bridge":                 "bridge: live, in turn",
		"network_device.rate_limit":             ": live, in turn",
		"initialization.ip_config.ipv4.address": "ip: reboot, drained",
		"cdrom.file_id":                         ": live, together",
		"efi_disk.type":                         ": reboot, in turn",
		"named":                                 ": reboot, in turn",
	} {
		if got := summary(ImpactOfAttribute(path)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestImpactOfField(t *testing.T) {
	for path, want := range map[string]string{
		FieldInstaller:                       "talos_version: upgrade, drained",
		"machine.install.wipe":               ": live, together",
		"cluster.proxy.image":                "kubernetes_version: upgrade, in turn",
		FieldLabels + ".example.net/rack":    "labels: live, together",
		"cluster.inlineManifests":            "content: live, together",
		"UserVolumeConfig/data.provisioning": "mount: live, in turn",
		"machine.sysctls.a":                  "",
		"machine.installer":                  "",
	} {
		got := ""
		if i, ok := ImpactOfField(path); ok {
			got = summary(i)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestCovers(t *testing.T) {
	bios := ImpactOf(BlockMachine, "bios")
	for attribute, want := range map[string]bool{"bios": true, "efi_disk": true, "efi_disk.type": true, "efi_disks": false, "machine": false} {
		if got := bios.Covers(attribute); got != want {
			t.Errorf("%s: got %t", attribute, got)
		}
	}
}

func TestProviderValuesBecomeSettings(t *testing.T) {
	for _, c := range []struct{ block, setting, provider, spelled, literal string }{
		{BlockMachine, "memory", "8192", "8GiB", `"8GiB"`},
		{BlockMachine, "memory", "", "", "null"},
		{BlockMachine, "disk", "2048", "2TiB", `"2TiB"`},
		{BlockMachine, "cores", "4", "4", "4"},
		{BlockMachine, "description", "4", "4", `"4"`},
		{BlockMachine, "disk_bus", "virtio0", "virtio", `"virtio"`},
		{BlockMachine, "tpm", "v2.0", "true", "true"},
		{BlockMachine, "tpm", "", "false", "false"},
		{BlockMachine, "tags", "a, 1", "a, 1", `["a", "1"]`},
		{BlockMachine, "tags", "", "", "[]"},
		{BlockMachine, "labels", "true", "true", `"true"`},
		{BlockMachine, "labels", `""`, `""`, `""`},
		{BlockMachine, "pci", "gpu", "gpu", `"gpu"`},
		{BlockMachine, "startup_order", "0", "0", "0"},
		{BlockMachine, "startup_order", "-1", "", "null"},
		{BlockNetwork, "vlan", "0", "", "null"},
		{BlockNetwork, "cidr", "10.0.0.5/24", "10.0.0.0/24", `"10.0.0.0/24"`},
		{BlockNetwork, "dhcp", "dhcp", "true", "true"},
		{BlockNodeNetwork, "ip", "10.0.0.5/24", "10.0.0.5", `"10.0.0.5"`},
		{BlockNodeNetwork, "ip", "dhcp", "", "null"},
		{BlockNode, "mac", "BC:24:11:00:00:01", "bc:24:11:00:00:01", `"bc:24:11:00:00:01"`},
		{BlockProxmox, "snippets_datastore", "local:snippets/a.yaml", "local", `"local"`},
	} {
		i := ImpactOf(c.block, c.setting)
		spelled := i.Spell(c.provider)
		if literal := string(hclwrite.TokensForValue(i.Literal(spelled)).Bytes()); spelled != c.spelled || literal != c.literal {
			t.Errorf("%s = %q: got %q and %s, want %q and %s", c.setting, c.provider, spelled, literal, c.spelled, c.literal)
		}
	}
}
