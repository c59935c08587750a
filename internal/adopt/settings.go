package adopt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// settingsThatKeep spells a node's old values as lines of the spec. It also gives the provider's
// attributes that no setting can keep.
func settingsThatKeep(causes []decide.Cause, s *snapshot.Snapshot) (text string, attributes []string) {
	var lines, labels []string
	for _, c := range causes {
		var line string
		switch {
		case onlyOverrideKeeps(c):
			attributes = append(attributes, c.Reference)
		case c.Kind == decide.ImageChanges:
			line = imageSetting(c, s)
		case c.Kind != decide.SettingChanges:
		case c.Slot != "":
			line = dataDiskSetting(c)
		case c.Key != "" && c.Old != "":
			labels = append(labels, spec.Quote(c.Key)+" = "+literal(spec.ImpactOf(c.Block, c.Setting).Literal(c.Old)))
		case c.Block != "":
			line = setting(c, s.Spec.Tag)
		}
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(labels) > 0 {
		lines = append(lines, "labels = { "+strings.Join(labels, ", ")+" }")
	}
	return strings.Join(lines, "\n"), attributes
}

// onlyOverrideKeeps holds for an attribute without a setting, for the default machine type, which the
// spec cannot name, and for what a data disk has to share with the system disk.
func onlyOverrideKeeps(c decide.Cause) bool {
	isOfDataDisk := c.Slot != "" && c.Setting != decide.SettingDataDisk && c.Setting != "datastore"
	return c.Reference != "" && (c.Kind == decide.AttributeChanges || c.Setting == "machine" && c.Old == "" || isOfDataDisk)
}

func literal(value cty.Value) string { return string(hclwrite.TokensForValue(value).Bytes()) }

// listWithout spells a list without the item that talosgen always adds.
func listWithout(items []string, added string) string {
	var values []cty.Value
	for _, item := range items {
		if item != "" && item != added {
			values = append(values, cty.StringVal(item))
		}
	}
	return literal(cty.TupleVal(values))
}

func imageSetting(c decide.Cause, s *snapshot.Snapshot) string {
	switch old, known := s.FindSchematic(c.Old); {
	case c.Setting == decide.SettingKernelArgs:
		return c.Setting + " = " + listWithout(old.KernelArgs, "")
	case known:
		return c.Setting + " = " + listWithout(old.Extensions, string(talos.GuestAgent))
	}
	return `# extensions: those that "talosctl get extensions" lists`
}

func dataDiskSetting(c decide.Cause) string {
	switch {
	case c.Old == "":
		return "# leave out data_disk " + c.Slot
	case c.Setting != decide.SettingDataDisk:
		return fmt.Sprintf("# in the data_disk at %s: %s = %s", c.Slot, c.Setting, spec.Quote(c.Old))
	case c.New == "":
		return fmt.Sprintf("data_disk %s {\n  size  = %s\n  mount = false\n}", spec.Quote(c.Slot), spec.Quote(c.Old))
	}
	return fmt.Sprintf("# in the data_disk at %s: size = %s", c.Slot, spec.Quote(c.Old))
}

// places say where a setting goes that is no machine setting.
var places = map[string]string{
	spec.BlockCluster: " # in the cluster block", spec.BlockNetwork: " # in the network block", spec.BlockProxmox: " # in the proxmox block",
	spec.BlockNode: " # in its node block", spec.BlockNodeNetwork: " # in its node block", spec.BlockPCI: " # in its pci block",
	spec.BlockUSB: " # in its usb block",
}

func setting(c decide.Cause, clusterTag string) string {
	value := spec.ImpactOf(c.Block, c.Setting).Literal(c.Old)
	switch {
	case c.Setting == "tags":
		if old := listWithout(strings.Split(c.Old, ", "), clusterTag); old != listWithout(strings.Split(c.New, ", "), clusterTag) {
			return "tags = " + old
		}
		return ""
	case c.Setting == "description":
		value = cty.StringVal(c.Old)
	case strings.HasPrefix(c.Key, "topology.kubernetes.io/"):
		return "# leave out region, in the proxmox block"
	case c.Key != "":
		return "# leave out " + c.Setting + "." + c.Key
	case c.Setting == "snippets_datastore":
		return "# leave out snippets_datastore, in the proxmox block"
	case value.IsNull():
		return "# leave out " + c.Setting
	case c.Setting == "pci" || c.Setting == "usb":
		return c.Setting + " " + literal(value) + " {}"
	}
	return c.Setting + " = " + literal(value) + places[c.Block]
}
