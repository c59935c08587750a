package addon

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// Source is where a chart comes from: a repository, or else a path from the spec.
type Source struct {
	Repository spec.URL
	Path       spec.FilePath
	Chart      string
	Version    string
}

func (s Source) String() string {
	if s.Path != "" {
		return string(s.Path)
	}
	return strings.TrimRight(string(s.Repository), "/") + "/" + s.Chart
}

// Release is a Helm release, of a chart block or an add-on.
type Release struct {
	// Owner is the block's label, and Block names it as Settings does.
	Owner, Block    string
	Name, Namespace string
	Source
	Values []byte
	// After are the owners that must be ready first.
	After  []string
	Manage spec.Manage
	// IsAddon is set for one whose objects Talos may have made.
	IsAddon bool
}

// Installed lists the releases that talosgen may install, each after those that it needs.
func (s *Set) Installed() []Release {
	return slices.DeleteFunc(slices.Clone(s.Releases), func(r Release) bool { return r.Manage == spec.Never })
}

// Release finds one by its owner, or gives nil.
func (s *Set) Release(owner string) *Release {
	if i := slices.IndexFunc(s.Releases, func(r Release) bool { return r.Owner == owner }); i >= 0 {
		return &s.Releases[i]
	}
	return nil
}

// charts adds the chart blocks in the order of their names, unless after says otherwise. The add-ons' releases
// come last, since their values may use a chart's CRDs.
func (b *builder) charts() {
	blocks := map[string]*spec.Release{}
	for i := range b.cluster.Addons.Charts {
		blocks[b.cluster.Addons.Charts[i].Name] = &b.cluster.Addons.Charts[i]
	}
	addons, added := b.cluster.Addons.ByName(), map[string]bool{}
	ofAddons := b.Releases
	b.Releases = nil
	addAddon := func(name string) {
		if i := slices.IndexFunc(ofAddons, func(r Release) bool { return r.Owner == name }); i >= 0 && b.Release(name) == nil {
			b.Releases = append(b.Releases, ofAddons[i])
		}
	}
	var add func(r *spec.Release, waiting []string)
	add = func(r *spec.Release, waiting []string) {
		if added[r.Name] {
			return
		}
		added[r.Name], waiting = true, append(waiting, r.Name)
		for _, item := range r.After.Items {
			switch name := item.String(); {
			case slices.Contains(waiting, name):
				b.diags.Errorf(item.At, "Charts wait for each other", "%s. Remove one of these from after.", strings.Join(append(waiting[slices.Index(waiting, name):], name), " comes after "))
			case blocks[name] != nil:
				add(blocks[name], slices.Clone(waiting))
			case addons[name] == nil:
				known := slices.Concat(slices.Sorted(maps.Keys(blocks)), slices.Sorted(maps.Keys(addons)))
				b.diags.Errorf(item.At, "Unknown chart", "There is no chart or add-on %q. %s", name, diag.Suggest(name, known, "Add it, or remove it from after."))
			default:
				addAddon(name)
			}
		}
		b.chart(r, addons[r.Name] != nil || slices.ContainsFunc(ofAddons, func(o Release) bool { return o.Name == r.Name && o.Namespace == r.Namespace.String() }))
	}
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		add(blocks[name], nil)
	}
	for _, r := range ofAddons {
		addAddon(r.Owner)
	}
}

func (b *builder) chart(r *spec.Release, namesAddon bool) {
	block, namespace := "chart "+r.Name, r.Namespace.String()
	switch {
	case namesAddon:
		b.diags.Errorf(r.At, "Name used twice", "An add-on is installed as %q already. Remove one of the two, or rename the chart.", r.Name)
	case b.cluster.Node(r.Name) != nil:
		b.diags.Errorf(r.At, "Name used twice", "A node is called %q, and --allow-destroy could not tell the two apart. Rename the chart.", r.Name)
	}
	if r.PodSecurity.Stated() && r.Manage.Val != spec.Never {
		labels := b.namespace(namespace)
		if level, set := labels[podSecurityLabel]; set && level != r.PodSecurity.Val {
			b.diags.Errorf(r.PodSecurity.At, "Two levels for one namespace", "The namespace %s is %s already. Use that level, or another namespace.", namespace, level)
		}
		labels[podSecurityLabel] = r.PodSecurity.Val
		b.Settings[block] = map[string]string{"pod_security": r.PodSecurity.Val + " in " + namespace}
	}
	values := tree{}
	for _, object := range append(slices.Clone(r.FileValues), r.Values.Val) {
		layer := tree{}
		object.Decode(&layer)
		values = merge(values, layer)
	}
	source := Source{r.Repository.Val, r.Path.Val, r.Chart.String(), r.Version.String()}
	if r.Path.Unset() {
		source.Chart = cmp.Or(source.Chart, r.Name)
	}
	b.Releases = append(b.Releases, Release{
		Owner: r.Name, Block: block, Name: r.Name, Namespace: namespace, Source: source,
		Values: b.encode(values), After: r.After.Strings(), Manage: r.Manage.Val,
	})
}
