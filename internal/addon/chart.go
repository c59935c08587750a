package addon

import (
	"cmp"
	"maps"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// Chart is a Helm chart that the module renders.
type Chart struct {
	Name, Namespace string
	Repository      spec.URL
	Version         spec.ChartVersion
	Values          []byte
	// Hooks is set when the chart's hooks are needed, and work as plain objects.
	Hooks bool
}

// release is an add-on's chart as talosgen pins it, with the objects that go beside it.
type release struct {
	addon string
	Chart
	values  tree
	objects []tree
}

func (b *builder) install(r release, user spec.Chart) {
	block := "addon " + r.addon
	r.Version, r.Repository = cmp.Or(user.Version.Val, r.Version), cmp.Or(user.Repository.Val, r.Repository)
	b.Settings[block]["version"] = string(r.Version)
	b.needInstall(user, user.Version.At, user.Repository.At)
	if r.addon != "cilium" { // whose values also decide about Talos's kube-proxy
		b.needInstall(user, user.Values.At)
	}
	if user.Manage.Val == spec.Never {
		return
	}
	b.namespace(r.Namespace)
	frozen := user.Manage.Val == spec.Bootstrap
	r.Values = b.encode(merge(r.values, valuesOf(user)))
	b.Manifests = append(b.Manifests, Manifest{Name: string(chartStage) + r.addon, Block: block, Frozen: frozen, Chart: &r.Chart})
	if len(r.objects) > 0 {
		b.Manifests = append(b.Manifests, Manifest{Name: string(configStage) + r.addon, Block: block, Frozen: frozen, YAML: b.encode(r.objects...)})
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
