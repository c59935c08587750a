package machineconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/talos"
)

// component is a program of Kubernetes, as a config runs it.
type component struct {
	name, image string
	args        map[string][]string
	// flags is the kind of its own. gates are those that it is given in a file.
	flags talos.Removable
	gates []string
}

func componentsOf(cfg config.Provider) []component {
	kubelet, c := cfg.Machine().Kubelet(), cfg.Cluster()
	gates, _ := kubelet.ExtraConfig()["featureGates"].(map[string]any)
	all := []component{{"the kubelet", kubelet.Image(), kubelet.ExtraArgs(), talos.KubeletFlag, slices.Sorted(maps.Keys(gates))}}
	if !cfg.Machine().Type().IsControlPlane() {
		return all
	}
	const noneRemoved talos.Removable = -1
	return append(all,
		component{"kube-apiserver", c.APIServer().Image(), c.APIServer().ExtraArgs(), talos.APIServerFlag, nil},
		component{"kube-controller-manager", c.ControllerManager().Image(), c.ControllerManager().ExtraArgs(), talos.ControllerManagerFlag, nil},
		component{"kube-scheduler", c.Scheduler().Image(), c.Scheduler().ExtraArgs(), noneRemoved, nil},
		component{"kube-proxy", c.Proxy().Image(), c.Proxy().ExtraArgs(), noneRemoved, nil})
}

// listed gives the names in a flag such as --feature-gates=A=true,B=false.
func (c component) listed(flag string) (names []string) {
	for item := range strings.SplitSeq(strings.Join(c.args[flag], ","), ",") {
		name, _, _ := strings.Cut(item, "=")
		names = append(names, strings.TrimSpace(name))
	}
	return names
}

// removedFindings are the flags, feature gates and admission plugins with which a component of the
// config's own version would not start.
func removedFindings(cfg config.Provider) (all []finding) {
	for _, c := range componentsOf(cfg) {
		var version talos.Version
		if len(c.args)+len(c.gates) == 0 || version.UnmarshalText([]byte(talos.TagOf(c.image))) != nil {
			continue
		}
		check := func(kind talos.Removable, noun string, names []string) {
			for _, name := range names {
				if line, isRemoved := talos.RemovedIn(kind, name); isRemoved && !version.Line().Before(line) {
					all = append(all, finding{text: fmt.Sprintf("%s would not start, since Kubernetes %s has removed the %s %s", c.name, line, noun, name)})
				}
			}
		}
		check(c.flags, "flag", slices.Sorted(maps.Keys(c.args)))
		check(talos.FeatureGate, "feature gate", append(c.listed("feature-gates"), c.gates...))
		check(talos.AdmissionPlugin, "admission plugin", append(c.listed("enable-admission-plugins"), c.listed("disable-admission-plugins")...))
	}
	return all
}
