package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/talosgen/talosgen/internal/component"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/talos"
)

// program is one that a config gives flags to.
type program struct {
	component.Program
	section string // its key in the config
	image   string
	args    args
	runs    bool
}

// args are a program's extraArgs.
type args map[string][]string

// last is the value that holds, or "".
func (a args) last(flag string) string {
	if values := a[flag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// items splits a flag such as --feature-gates=A=true,B=false.
func (a args) items(flag string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(a[flag], ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (n *Node) programs() []program {
	kubelet := n.Config.Machine().Kubelet()
	all := []program{{component.Kubelet, "kubelet", kubelet.Image(), kubelet.ExtraArgs(), true}}
	if !n.isControlPlane() {
		return all
	}
	c, own := n.Config.Cluster(), n.Config.Machine().Controlplane()
	// Without an image in the config, machinery would name its own release's etcd and not the node's.
	etcd := "etcd:v" + talos.EtcdOf(n.talosLine()).String()
	if raw := n.Config.RawV1Alpha1().ClusterConfig.EtcdConfig; raw != nil && raw.ContainerImage != "" {
		etcd = raw.ContainerImage
	}
	return append(all,
		program{component.APIServer, "apiServer", c.APIServer().Image(), c.APIServer().ExtraArgs(), true},
		program{component.ControllerManager, "controllerManager", c.ControllerManager().Image(), c.ControllerManager().ExtraArgs(), !own.ControllerManager().Disabled()},
		program{component.Scheduler, "scheduler", c.Scheduler().Image(), c.Scheduler().ExtraArgs(), !own.Scheduler().Disabled()},
		program{component.Proxy, "proxy", c.Proxy().Image(), c.Proxy().ExtraArgs(), c.Proxy().Enabled()},
		program{component.Etcd, "etcd", etcd, c.Etcd().ExtraArgs(), true})
}

var lineInTag = regexp.MustCompile(`^v?\d+\.\d+`)

// lineOf is zero for an image whose tag is no version.
func lineOf(image string) (line talos.Minor) {
	_ = line.UnmarshalText([]byte(lineInTag.FindString(talos.TagOf(image))))
	return line
}

// name is a word that a program must know in order to start.
type name struct {
	program
	noun, text string
	known      *component.Vocabulary
	clue       diag.Clue
}

// names lists the flags, feature gates, admission plugins and fields that the config gives to programs that run.
func (n *Node) names() (all []name) {
	for _, p := range n.programs() {
		if !p.runs {
			continue
		}
		add := func(noun, text string, known *component.Vocabulary, clue ...string) {
			all = append(all, name{p, noun, text, known, append([]string{p.section}, clue...)})
		}
		for _, flag := range slices.Sorted(maps.Keys(p.args)) {
			if !p.DeniedBy(n.talosLine(), flag) {
				add("flag", p.Canonical(flag), p.Flags(), flag)
			}
		}
		for _, item := range p.args.items("feature-gates") {
			// A gate may have its component before it, as in kube:NAME. etcd has gates of its own.
			gate, _, _ := strings.Cut(strings.TrimPrefix(item, "kube:"), "=")
			if gate = strings.TrimSpace(gate); p.Program != component.Etcd {
				add("feature gate", gate, component.FeatureGates, gate)
			}
		}
		for _, plugin := range append(p.args.items("enable-admission-plugins"), p.args.items("disable-admission-plugins")...) {
			add("admission plugin", plugin, component.AdmissionPlugins, plugin)
		}
		if p.Program != component.Kubelet {
			continue
		}
		fields := n.Config.Machine().Kubelet().ExtraConfig()
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			add("extraConfig field", field, component.KubeletFields, field)
		}
		gates, _ := fields["featureGates"].(map[string]any)
		for _, gate := range slices.Sorted(maps.Keys(gates)) {
			add("feature gate", gate, component.FeatureGates, gate)
		}
	}
	return all
}

var deniedFlag = Rule{
	Code: "denied-flag", Summary: "Flag that Talos keeps for itself", Level: Error,
	About: `Talos sets some flags of the kubelet, etcd and each control-plane component itself, and does not start the component when extraArgs has one of them. Remove the flag. Most of them have a field of their own in Talos's config.`,
	check: func(n *Node) (found []Finding) {
		for _, p := range n.programs() {
			// Talos works out kube-proxy's flags even when it is off, and then creates no manifest at all.
			if !p.runs && p.Program != component.Proxy {
				continue
			}
			for _, flag := range slices.Sorted(maps.Keys(p.args)) {
				if p.DeniedBy(n.talosLine(), flag) {
					found = append(found, errorf("Talos %s does not start %s when its extraArgs has %s. Remove that flag.", n.talosLine(), p.Program, flag).near(p.section, flag))
				}
			}
		}
		return found
	},
}

var removedFlag = Rule{
	Code: "removed-flag", Summary: "Removed flag or feature gate", Level: Error,
	About: `Kubernetes and etcd remove flags, feature gates and admission plugins over time, and each program exits when it is given one that is gone. Remove it before you upgrade. A gate is usually removed because its feature is always on.`,
	check: func(n *Node) (found []Finding) {
		for _, w := range n.names() {
			line := lineOf(w.image)
			if standing, since := w.known.Standing(w.text, line); standing == component.Removed {
				found = append(found, errorf("%s %s would exit, since the %s %s was removed by release %s. Remove it.", w.Program, line, w.noun, w.text, since).near(w.clue...))
			}
		}
		return found
	},
}

var unknownFlag = Rule{
	Code: "unknown-flag", Summary: "Unknown flag or feature gate", Level: Either,
	About: `Talos passes extraArgs on unread, and a program exits on a flag, feature gate or admission plugin that it does not know. An unknown field in the kubelet's extraConfig keeps that from starting too. Correct the name. This is a warning, since a patch release or another image may know more names than talosgen, but a flag written with its dashes is an error.`,
	check: func(n *Node) (found []Finding) {
		for _, w := range n.names() {
			line := lineOf(w.image)
			switch standing, since := w.known.Standing(w.text, line); {
			case w.noun == "flag" && strings.HasPrefix(w.text, "-"):
				found = append(found, errorf("Talos puts two dashes before each flag, so %s would exit on %s. Write %s.", w.Program, w.text, strings.TrimLeft(w.text, "-")).near(w.clue...))
			case !w.Knows(line):
			case standing == component.NotYet:
				found = append(found, warnf("The %s %s came with %s, so %s %s would not start. Remove it until you have upgraded.", w.noun, w.text, since, w.Program, line).near(w.clue...))
			case standing == component.Unknown:
				remedy := diag.Suggest(w.text, w.known.With(component.Taken, line), "Correct its name, or remove it.")
				found = append(found, warnf("%s %s has no %s %s, and would not start. %s", w.Program, line, w.noun, w.text, remedy).near(w.clue...))
			}
		}
		return found
	},
}

var kubeletLabel = Rule{
	Code: "kubelet-label", Summary: "Label that the kubelet refuses", Level: Error,
	About: `The kubelet exits when its flag node-labels has a malformed label, or one under kubernetes.io or k8s.io that is not on its short list. Use the labels setting. A worker can get a label such as node-role.kubernetes.io/worker only from kubectl.`,
	check: func(n *Node) (found []Finding) {
		for _, label := range args(n.Config.Machine().Kubelet().ExtraArgs()).items("node-labels") {
			key, value, hasValue := strings.Cut(label, "=")
			switch key, value = strings.TrimSpace(key), strings.TrimSpace(value); {
			case !talos.WorkerMayLabel(key):
				found = append(found, errorf("The kubelet exits when node-labels has %s. Remove it there, and set it with kubectl, or choose a key under node.kubernetes.io/.", key).near("node-labels", key))
			case !hasValue || len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0:
				found = append(found, errorf("The kubelet exits, since %q in node-labels is not a label. Write KEY=VALUE, with letters, digits, dots and hyphens.", label).near("node-labels"))
			}
		}
		return found
	},
}
