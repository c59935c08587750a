package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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
		for _, gate := range slices.Sorted(maps.Keys(n.gates(p))) {
			if p.Program != component.Etcd { // which has gates of its own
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
	}
	return all
}

// gates has the values that a program is given for feature gates, as they are written.
func (n *Node) gates(p program) map[string]string {
	values := map[string]string{}
	if p.Program == component.Kubelet {
		inFile, _ := n.Config.Machine().Kubelet().ExtraConfig()["featureGates"].(map[string]any)
		for gate, value := range inFile {
			values[gate] = fmt.Sprint(value)
		}
	}
	for _, item := range p.args.items("feature-gates") {
		gate, value, _ := strings.Cut(strings.TrimPrefix(item, "kube:"), "=")
		values[strings.TrimSpace(gate)] = strings.TrimSpace(value)
	}
	return values
}
