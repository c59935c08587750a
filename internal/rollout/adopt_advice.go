package rollout

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// advice gives the settings that would make each difference go away, for groups of like nodes.
func (a *adopter) advice() (string, error) {
	var texts, ignored []string
	nodes := map[string][]string{}
	add := func(text, name string) {
		if text != "" && !slices.Contains(nodes[text], name) {
			if nodes[text] = append(nodes[text], name); len(nodes[text]) == 1 {
				texts = append(texts, text)
			}
		}
	}
	for _, changed := range a.report.Nodes {
		n := a.node(changed.Name)
		if n.guest == nil {
			continue
		}
		var lines, labels []string
		for _, c := range changed.Causes {
			key, isLabel := strings.CutPrefix(c.Setting, "labels.")
			if attribute := attributeOf(c); attribute != "" {
				ignored = append(ignored, attribute)
			} else if isLabel && c.Old != "" {
				labels = append(labels, spec.Quote(key)+" = "+spec.Quote(strings.Trim(c.Old, `"`)))
			} else if line := a.keeping(c); line != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
		if len(labels) > 0 {
			lines = append(lines, "labels = { "+strings.Join(labels, ", ")+" }")
		}
		add(strings.Join(lines, "\n"), n.name)
		before, after, err := a.configs(n)
		if err != nil || before == nil {
			continue
		}
		patch, err := machineconfig.PatchBack(after, before, namedFields)
		if err != nil {
			return "", fmt.Errorf("comparing the configs of %s: %w", n.name, err)
		}
		for i, text := range patch {
			patch[i] = "  <<-EOT\n    " + strings.ReplaceAll(strings.TrimSpace(hclText.Replace(text)), "\n", "\n    ") + "\n  EOT\n"
		}
		if len(patch) > 0 {
			add("patches = [\n"+strings.Join(patch, "  ,\n")+"]", n.name)
		}
	}
	if len(texts)+len(ignored) == 0 {
		return "", nil
	}
	var out strings.Builder
	out.WriteString("\nThese settings would keep things as they are. Take those that you want.\n")
	for _, text := range texts {
		fmt.Fprintf(&out, "\n# For %s:\n%s\n", change.Abridge(nodes[text]), text)
	}
	if slices.Sort(ignored); len(ignored) > 0 {
		fmt.Fprintf(&out, overrideAdvice, filepath.Join(a.project.Module, "vms_override.tf"), strings.Join(slices.Compact(ignored), ", "))
	}
	if strings.Contains(out.String(), machineconfig.Placeholder) {
		fmt.Fprintf(&out, "\n%s stands for a secret. Such a patch belongs in a file, with the real value.\n", machineconfig.Placeholder)
	}
	return out.String(), nil
}

// An override takes the place of the module's list, so the first two must be in it.
const overrideAdvice = `
# For what the spec has no setting, as the file %s:
resource "proxmox_virtual_environment_vm" "node" {
  lifecycle {
    ignore_changes = [disk[0].import_from, clone, %s]
  }
}
`

// attributeOf names the provider's attribute behind a cause that no setting can take away.
func attributeOf(c change.Cause) string {
	switch {
	case c.Note == providerNote || c.Setting == "machine" && c.Old == "":
		return c.Setting
	case strings.HasPrefix(c.Note, "disk[") && !strings.HasSuffix(c.Setting, " datastore"):
		return c.Note
	}
	return ""
}

var hclText = strings.NewReplacer("${", "$${", "%{", "%%{")

// keeping spells a cause's old value as a setting. It gives "" for what no setting is behind.
func (a *adopter) keeping(c change.Cause) string {
	list := func(text string, without ...string) string {
		var items []string
		for item := range strings.SplitSeq(text, ", ") {
			if item != "" && !slices.Contains(without, item) {
				items = append(items, spec.Quote(item))
			}
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	value := spec.Quote(c.Old)
	if _, err := strconv.Atoi(c.Old); err == nil || c.Old == "true" || c.Old == "false" {
		value = c.Old
	}
	name, key, _ := strings.Cut(strings.Replace(c.Setting, " ", ".", 1), ".")
	switch {
	case c.Old == c.New:
		return ""
	case name == "tags" && list(c.Old, a.cluster.Tag()) == list(c.New, a.cluster.Tag()):
		return "" // talosgen's own must be there
	case name == "extensions" && strings.HasPrefix(c.Old, "those of"):
		return "# extensions: " + c.Old + `, which "talosctl get extensions" lists`
	case slices.Contains([]string{"tags", "extensions", "kernel_args", "taints", "pod_cidrs", "service_cidrs"}, name):
		value = list(c.Old, a.cluster.Tag(), string(talos.GuestAgent))
	case name == "description":
		value = spec.Quote(c.Old)
	case name == "labels" && strings.HasPrefix(key, "topology.kubernetes.io/"):
		return "# leave out region, in the proxmox block"
	case name == "snippets_datastore":
		return "# leave out snippets_datastore, in the proxmox block"
	case name == "data_disk" && strings.HasSuffix(key, " datastore"):
		return fmt.Sprintf("# in the data_disk at %s = %s", strings.Replace(key, " ", ": ", 1), value)
	case name == "data_disk" && c.New == "":
		return fmt.Sprintf("data_disk %s {\n  size  = %s\n  mount = false\n}", spec.Quote(key), value)
	case name == "data_disk" && c.Old != "":
		return fmt.Sprintf("# in the data_disk at %s: size = %s", key, value)
	case name == "tpm":
		value = strconv.FormatBool(c.Old != "")
	case name == "pci" && c.Old != "":
		return fmt.Sprintf("pci %s {}", value)
	case c.Old == "":
		return "# leave out " + c.Setting
	}
	return fmt.Sprintf("%s = %s%s", name, value, settingBlocks[name])
}

// settingBlocks says where a setting goes that is no machine setting.
var settingBlocks = func() map[string]string {
	blocks := map[string]string{}
	for block, names := range map[string]string{
		"the cluster block": "talos_version kubernetes_version vip endpoint pod_cidrs service_cidrs dns_domain",
		"the network block": "bridge vlan mtu queues firewall cidr gateway gateway6",
		"the proxmox block": "resource_pool",
		"its node block":    "host vm_name vm_id ip ip6 mac",
	} {
		for name := range strings.FieldsSeq(names) {
			blocks[name] = " # in " + block
		}
	}
	return blocks
}()
