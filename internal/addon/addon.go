// Package addon turns a spec's add-ons, manifests and secrets into what Talos creates in
// Kubernetes, and says what they need of Talos and Proxmox. Each add-on has a file.
package addon

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// Set is all that a cluster puts into Kubernetes.
type Set struct {
	// Manifests are in the order of their names, which is the order in which Talos applies them.
	Manifests []Manifest
	Talos     Needs
	// Access has the Proxmox privileges of each program that gets a token.
	Access map[string][]string
	// Settings has each block's settings in their canonical spelling, by block, for comparing.
	Settings map[string]map[string]string
	// InstallsCNI is set when a network plugin comes with the cluster in place of Talos's own.
	InstallsCNI bool
}

// Needs are the add-ons' demands on the machine config.
type Needs struct {
	NoCNI, NoProxy, NoDNSForwarding         bool
	ExternalCloud, ServingCerts, APIForPods bool
}

// Manifest is one of URL, YAML, Chart and Secret.
type Manifest struct {
	Name string
	// Block is the one that it comes from, as Settings names it.
	Block string
	// Frozen is set for one that keeps its first content.
	Frozen bool

	URL    spec.URL
	YAML   []byte
	Chart  *Chart
	Secret *Secret
}

// Chart is a Helm chart that the module renders.
type Chart struct {
	Name, Namespace string
	Repository      spec.URL
	Version         spec.ChartVersion
	Values          []byte
	// Hooks is set when the chart's hooks are needed, and work as plain objects.
	Hooks bool
}

// tree is free-form YAML: chart values, or a Kubernetes object.
type tree = map[string]any

// stage begins a manifest's name. Talos sorts inline manifests together with the URLs of the
// others, and "talosgen" comes after "http".
type stage string

const (
	namespaceStage stage = "talosgen-0-"
	manifestStage  stage = "talosgen-1-"
	secretStage    stage = "talosgen-2-"
	chartStage     stage = "talosgen-3-"
	configStage    stage = "talosgen-4-"
)

type builder struct {
	*Set
	cluster    *cluster.Cluster
	diags      *diag.List
	secrets    map[string]*Secret // of the spec, by name
	namespaces map[string]tree    // their labels, by name
}

// Build works out a cluster's add-ons, and reports what is wrong with them.
func Build(c *cluster.Cluster, diags *diag.List) *Set {
	b := &builder{
		Set:     &Set{Access: map[string][]string{}, Settings: map[string]map[string]string{}},
		cluster: c, diags: diags, secrets: map[string]*Secret{}, namespaces: map[string]tree{},
	}
	for _, step := range []func(){b.manifests, b.readSecrets, b.cilium, b.talosCCM, b.proxmoxCCM, b.proxmoxCSI, b.metricsServer, b.argoCD, b.flux, b.placeSecrets, b.createNamespaces} {
		step()
	}
	slices.SortFunc(b.Manifests, func(x, y Manifest) int { return cmp.Compare(x.Name, y.Name) })
	return b.Set
}

// note records a block's settings under a name, those of inner blocks with a prefix.
func note[T any](b *builder, block, prefix string, settings *T) {
	if b.Settings[block] == nil {
		b.Settings[block] = map[string]string{}
	}
	for _, d := range spec.Differences(new(T), settings) {
		b.Settings[block][prefix+d.Name] = d.New
	}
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
			b.diags.Warnf(at, "Setting has no effect", `With manage = "never" nothing is installed that would read it. Remove it, or use "bootstrap".`)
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

func (b *builder) encode(documents ...tree) []byte {
	parts := make([][]byte, len(documents))
	for i, document := range documents {
		var err error
		if parts[i], err = spec.EncodeYAML(document); err != nil {
			b.diags.Errorf(b.cluster.At, "Cannot write an add-on", "%s", diag.Sentence(err))
		}
	}
	return bytes.Join(parts, []byte("---\n"))
}

func object(apiVersion, kind string, metadata, body tree) tree {
	return tree{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": body}
}

// namespace has a namespace created, and returns its labels. An object whose namespace is missing
// would keep Talos from creating any later one.
func (b *builder) namespace(name string) tree {
	if b.namespaces[name] == nil {
		b.namespaces[name] = tree{}
	}
	return b.namespaces[name]
}

func (b *builder) createNamespaces() {
	var objects []tree
	for _, name := range slices.Sorted(maps.Keys(b.namespaces)) {
		metadata := tree{"name": name}
		if labels := b.namespaces[name]; len(labels) > 0 {
			metadata["labels"] = labels
		}
		if name != "default" && name != "kube-system" {
			objects = append(objects, tree{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
		}
	}
	if len(objects) > 0 {
		b.Manifests = append(b.Manifests, Manifest{Name: string(namespaceStage) + "namespaces", YAML: b.encode(objects...)})
	}
}
