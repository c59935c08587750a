package tfmodule

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/talosgen/talosgen/internal/snapshot"
)

var digests = regexp.MustCompile(`\(hidden \w+\)`)

// differences spells the attributes whose values change.
func differences(c *snapshot.Change) (lines []string) {
	for _, a := range c.Attributes {
		if a.Before != a.After {
			lines = append(lines, digests.ReplaceAllString(strings.TrimSpace(fmt.Sprintf("%s %s>%s %s", a.Path, a.Before, a.After, a.Reference)), "#"))
		}
	}
	return lines
}

func TestReadChanges(t *testing.T) {
	seen := snapshot.New(snapshot.Spec{Nodes: []snapshot.SpecNode{{Name: worker, Address: netip.MustParseAddr("127.0.0.1")}}})
	seen.VMs[811] = snapshot.Seen[snapshot.VM]{Value: snapshot.VM{Exists: true, Guest: snapshot.Guest{ID: 811}}}
	for _, c := range []struct {
		plan     string
		part     snapshot.Part
		verb     snapshot.Verb
		has, not []string
	}{
		{"create", snapshot.PartVM, snapshot.Create, []string{"vm_id >811", "disk.scsi1.size >10", "started >true"}, []string{"timeout_", "import_from"}},
		{"create", snapshot.PartConfig, snapshot.Create, []string{"config_patches >#"}, []string{"machine_configuration_input"}},
		{"update", snapshot.PartVM, snapshot.Update, []string{
			"memory.0.dedicated 8192>6144 memory[0].dedicated", "disk.scsi1.size 10>20 disk[1].size", "disk.scsi2.size >5 disk[2].size", "kvm_arguments ># kvm_arguments",
		}, []string{"disk.scsi0", "ipv4_addresses"}},
		{"update", snapshot.PartConfig, snapshot.Update, []string{"config_patches #># config_patches"}, []string{"machine_configuration_input"}},
		{"replace", snapshot.PartVM, snapshot.Replace, []string{"disk.virtio1.interface scsi1>virtio1"}, []string{".size"}},
		{"replace", snapshot.PartIdentity, snapshot.Replace, []string{"triggers_replace worker scsi"}, nil},
		{"replace", snapshot.PartFirstConfig, snapshot.Replace, nil, []string{">"}},
		{"import", snapshot.PartVM, snapshot.Update, nil, []string{"disk.", "agent.", "reboot_after_update"}},
	} {
		t.Run(c.plan+" "+string(c.part), func(t *testing.T) {
			changes := ReadChanges(recordedPlan(t, c.plan), nil, seen)
			expectNoSecret(t, changes)
			change := snapshot.FindChange(changes, c.part.Of(worker))
			if change.Verb != c.verb || change.Importing != (c.plan == "import") {
				t.Errorf("the verb is %s, importing: %t", change.Verb, change.Importing)
			}
			text := strings.Join(differences(change), "\n")
			for _, want := range c.has {
				if !strings.Contains(text, want) {
					t.Errorf("%q is not in:\n%s", want, text)
				}
			}
			for _, unwanted := range c.not {
				if strings.Contains(text, unwanted) {
					t.Errorf("%q is in:\n%s", unwanted, text)
				}
			}
		})
	}
}

func TestAnUpdateNamesTheDisksThatTheProviderKnows(t *testing.T) {
	changes := ReadChanges(recordedPlan(t, "update"), nil, snapshot.New(snapshot.Spec{}))
	if got := snapshot.FindChange(changes, snapshot.PartVM.Of(worker)).Slots; !slices.Equal(got, []string{"scsi0", "scsi1"}) {
		t.Errorf("the slots are %v", got)
	}
}

func TestPlannedConfigs(t *testing.T) {
	if got := PlannedConfigs(recordedPlan(t, "create"))[worker]; got != "" {
		t.Errorf("before there are keys, the config is %.40q", got)
	}
	if got := PlannedConfigs(recordedPlan(t, "update"))[worker]; !strings.Contains(got, "a: b") {
		t.Error("the config lacks the new label")
	}
}

func TestASensitiveValueIsHidden(t *testing.T) {
	planned := []*tfjson.ResourceChange{{Address: string(Spell(snapshot.PartVM.Of(worker))), Change: &tfjson.Change{
		Actions: tfjson.Actions{tfjson.ActionUpdate},
		Before:  map[string]any{"name": "one", "bios": "seabios"}, After: map[string]any{"name": "two", "bios": "ovmf"},
		AfterSensitive: map[string]any{"name": true},
	}}}
	got := differences(&ReadChanges(planned, nil, snapshot.New(snapshot.Spec{}))[0])
	if want := []string{"bios seabios>ovmf bios", "name #># name"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
