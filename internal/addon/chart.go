package addon

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// Chart is a Helm chart that the module renders.
type Chart struct {
	Owner, Namespace string
	Source
	Values []byte
	// Hooks is set when the chart's hooks are needed, and work as plain objects.
	Hooks bool
	// APIVersions are what the chart may count on, since it is rendered without a cluster.
	APIVersions []string
}

// pinned is an add-on's chart as talosgen pins it, with the objects that go beside it.
type pinned struct {
	Chart
	values  tree
	objects []tree
}

func (b *builder) install(p pinned, user spec.Chart) {
	block, config := "addon "+p.Owner, string(configStage)+p.Owner
	p.Version, p.Repository = cmp.Or(string(user.Version.Val), p.Version), cmp.Or(user.Repository.Val, p.Repository)
	p.Values = b.encode(merge(p.values, valuesOf(user)))
	b.Settings[block]["version"] = p.Version
	b.needInstall(user, user.Version.At, user.Repository.At)
	if p.Owner != "cilium" { // whose values also decide about Talos's kube-proxy
		b.needInstall(user, user.Values.At)
	}
	isRelease := slices.Contains(spec.ReleasedAddons, p.Owner) && !slices.Contains(b.cluster.InlineAddons, p.Owner)
	if isRelease {
		// Under the chart's name, as when it was inline: that name is in selectors, which cannot change.
		b.Releases = append(b.Releases, Release{
			Owner: p.Owner, Block: block, Name: p.Chart.Chart, Namespace: p.Namespace, Source: p.Source, Values: p.Values, Manage: user.Manage.Val, IsAddon: true,
		})
		b.HandedOver = append(b.HandedOver, ChartManifest(p.Owner))
	}
	if user.Manage.Val == spec.Never {
		b.HandedOver = append(b.HandedOver, ChartManifest(p.Owner), config)
		return
	}
	b.namespace(p.Namespace)
	frozen := user.Manage.Val == spec.Bootstrap
	if !isRelease {
		p.APIVersions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.APIVersions, b.apiVersions))))
		b.Manifests = append(b.Manifests, Manifest{Name: ChartManifest(p.Owner), Block: block, Frozen: frozen, Chart: &p.Chart})
	}
	if len(p.objects) > 0 {
		b.Manifests = append(b.Manifests, Manifest{Name: config, Block: block, Frozen: frozen, YAML: b.encode(p.objects...)})
	}
}

// needInstall warns of the settings and blocks at these places when nothing is installed to read them.
func (b *builder) needInstall(user spec.Chart, places ...hcl.Range) {
	for _, at := range places {
		if user.Manage.Val == spec.Never && !at.Empty() {
			b.diags.Code(diag.SettingHasNoEffect).Warnf(at, "Setting has no effect", `With manage = "never" nothing is installed that would read it. Remove it, or use "bootstrap".`)
		}
	}
}

func valuesOf(user spec.Chart) tree {
	values := tree{}
	user.Values.Val.Decode(&values)
	return values
}

// merge lays values over others as Helm does: objects merge, and all else replaces.
func merge(under, over tree) tree {
	merged := tree{}
	maps.Copy(merged, under)
	for key, value := range over {
		a, aIsTree := merged[key].(tree)
		if b, bIsTree := value.(tree); aIsTree && bIsTree {
			value = merge(a, b)
		}
		merged[key] = value
	}
	return merged
}
