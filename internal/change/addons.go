package change

import (
	"maps"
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
	other = compareReleases(a, b)
	sameNamespaces := slices.EqualFunc(manifestsOf(a, ""), manifestsOf(b, ""), sameManifest)
	for _, block := range spec.KeysOfBoth(a.Settings, b.Settings) {
		causes := blockCauses(block, a, b)
		hasOwnLine := slices.ContainsFunc(other, func(c Cause) bool { return c.Setting == block })
		isRelease := slices.ContainsFunc(slices.Concat(a.Releases, b.Releases), func(r addon.Release) bool { return r.Block == block })
		movesNamespace := isRelease && !sameNamespaces && !maps.Equal(a.Settings[block], b.Settings[block])
		switch {
		case a.Talos != b.Talos || movesNamespace || !slices.EqualFunc(manifestsOf(a, block), manifestsOf(b, block), sameManifest):
			if len(causes) == 0 && hasOwnLine {
				causes = []Cause{{Setting: block, Note: "leaves the machine config"}}
			}
			for _, cause := range causes {
				cause.Effect = spec.ImpactOf(spec.BlockFile, "addon").Effect()
				c.addons = append(c.addons, cause)
			}
		case !hasOwnLine:
			other = append(other, causes...)
		}
	}
	return other
}

func blockCauses(block string, before, after *addon.Set) (causes []Cause) {
	was, is := before.Settings[block], after.Settings[block]
	isChart := strings.HasPrefix(block, "chart ") // of which only the namespace is in the config
	isPruned := func(m addon.Manifest) bool { return !m.Frozen && !slices.Contains(after.HandedOver, m.Name) }
	switch {
	case was == nil && !isChart:
		return []Cause{{Setting: block, Note: "added"}}
	case is == nil && !isChart && slices.ContainsFunc(manifestsOf(before, block), isPruned):
		return []Cause{{Setting: block, Note: "removed, and its objects are deleted but for CRDs, namespaces and volumes"}}
	case is == nil && !isChart:
		return []Cause{{Setting: block, Note: "removed from the config"}}
	}
	for _, name := range spec.KeysOfBoth(was, is) {
		switch both := was[name] + is[name]; {
		case was[name] == is[name]:
		case strings.Contains(both, "\n") || len(both) > 160: // too long for a table
			causes = append(causes, Cause{Setting: block + " " + name, Note: "changed"})
		default:
			causes = append(causes, NewCause(block+" "+name, was[name], is[name], spec.None))
		}
	}
	return causes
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
