package change

import (
	"reflect"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/spec"
)

// compareAddons notes the changes of add-ons, manifests and secrets that reach the machine
// configs, and returns those that do not.
func (c *comparison) compareAddons() (other []Cause) {
	a, b := c.before.Configs.Addons, c.after.Configs.Addons
	for _, block := range spec.KeysOfBoth(a.Settings, b.Settings) {
		var causes []Cause
		was, is := a.Settings[block], b.Settings[block]
		switch {
		case was == nil:
			causes = []Cause{{Setting: block, Note: "added"}}
		case is == nil:
			causes = []Cause{{Setting: block, Note: "removed from the config; its objects stay in Kubernetes"}}
		default:
			for _, name := range spec.KeysOfBoth(was, is) {
				switch both := was[name] + is[name]; {
				case was[name] == is[name]:
				case strings.Contains(both, "\n") || len(both) > 160: // too long for a table
					causes = append(causes, Cause{Setting: block + " " + name, Note: "changed"})
				default:
					causes = append(causes, NewCause(block+" "+name, was[name], is[name], spec.None))
				}
			}
		}
		if a.Talos == b.Talos && slices.EqualFunc(manifestsOf(a, block), manifestsOf(b, block), sameManifest) {
			other = append(other, causes...)
			continue
		}
		for _, cause := range causes {
			cause.Effect = spec.ImpactOf(spec.BlockFile, "addon").Effect()
			c.addons = append(c.addons, cause)
		}
	}
	return other
}

func manifestsOf(set *addon.Set, block string) []addon.Manifest {
	return slices.DeleteFunc(slices.Clone(set.Manifests), func(m addon.Manifest) bool { return m.Block != block })
}

// sameManifest holds for one that is frozen on both sides, whatever the spec now says of it.
func sameManifest(a, b addon.Manifest) bool {
	if a.Frozen && b.Frozen {
		return a.Name == b.Name
	}
	a.Frozen = b.Frozen
	return reflect.DeepEqual(a, b)
}

// reachesAddons holds for the settings that are in the Secret of an add-on which calls Proxmox.
func (c *comparison) reachesAddons(d spec.Difference) bool {
	was, is := c.before.Cluster.Proxmox, c.after.Cluster.Proxmox
	inSecret := d.Name == "proxmox.endpoint" || d.Name == "proxmox.insecure" && was.Insecure.Val != is.Insecure.Val
	return inSecret && len(c.before.Configs.Addons.Access) > 0 && len(c.after.Configs.Addons.Access) > 0
}
