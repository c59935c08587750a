package change

import (
	"reflect"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/talos"
)

// ReadAtBoot gives those of some changed fields that a node accepts as live, and acts on only at its next boot.
func ReadAtBoot(paths []string, before, after config.Provider, line talos.Minor) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		section, rest, _ := strings.Cut(path, ".")
		kind, _, _ := strings.Cut(section, "/")
		switch {
		case strings.HasPrefix(path, "cluster.etcd."): // a controller follows the addresses that it advertises
			return path == "cluster.etcd.advertisedSubnets"
		case kind == "RegistryAuthConfig", strings.HasPrefix(path, "machine.registries.config.") && strings.Contains(path, ".auth."):
			return !line.Before(talos.NeverReboots) // which restarts containerd for them
		case path == "machine.kernel.modules":
			return keepsModules(before, after)
		case strings.HasSuffix(kind, "VolumeConfig"): // a new volume is made with its keys
			return !strings.Contains(rest, "encryption.keys") || slices.Contains(paths, section+".kind")
		}
		return kind != "EnvironmentConfig"
	})
}

// keepsModules holds if modules are only added. Talos unloads none.
func keepsModules(before, after config.Provider) bool {
	loaded := func(cfg config.Provider) map[string][]string {
		parameters := map[string][]string{}
		for _, module := range cfg.Machine().Kernel().Modules() {
			parameters[module.Name()] = append([]string{}, module.Parameters()...)
		}
		return parameters
	}
	wanted := loaded(after)
	for name, parameters := range loaded(before) {
		if !reflect.DeepEqual(parameters, wanted[name]) {
			return false
		}
	}
	return true
}
