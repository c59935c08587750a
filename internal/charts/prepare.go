package charts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/parallel"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Charts are those of one run.
type Charts struct {
	Helm finder
	// Unchecked says of each chart that needs the cluster to render why it does not without.
	Unchecked []error

	releases []*release
}

// finder looks for Helm when that is first needed, which it is not for a run with nothing to do.
type finder func() (helm.Helm, error)

// noHelmError is a finder's.
type noHelmError struct{ error }

func (e noHelmError) Unwrap() error { return e.error }

// release is one of the spec, ready to install.
type release struct {
	snapshot.SpecRelease
	chart      helm.Release
	depth      int
	hasSecrets bool
	// objects are what it renders to, but for its hooks. They are nil if that takes the cluster.
	objects []snapshot.Ref
}

// New takes the path of Helm, or "" to look for it.
func New(ctx context.Context, path string) *Charts {
	return &Charts{Helm: sync.OnceValues(func() (helm.Helm, error) {
		h, err := helm.Find(ctx, path)
		if err != nil {
			return h, noHelmError{err}
		}
		return h, nil
	})}
}

func (c *Charts) release(id snapshot.ReleaseID) *release {
	if i := slices.IndexFunc(c.releases, func(r *release) bool { return r.ReleaseID == id }); i >= 0 {
		return c.releases[i]
	}
	return nil
}

// Releases are the spec's, as the rules read them.
func (c *Charts) Releases() (all []snapshot.SpecRelease) {
	for _, r := range c.releases {
		all = append(all, r.SpecRelease)
	}
	return all
}

// Prepare fetches each chart, checks its values, and pins it in the project's lock. A spec without releases needs
// no Helm, so its other charts are left for tofu to download.
func (c *Charts) Prepare(ctx context.Context, p *project.Project) error {
	addons := p.Configs.Addons
	for _, r := range addons.Releases {
		made := c.newRelease(r)
		values, err := p.Cluster.References.Fill(string(r.Values), p.Secrets)
		if err != nil {
			return err
		}
		made.chart.Values, made.hasSecrets = []byte(values), values != string(r.Values)
		c.releases = append(c.releases, made)
	}
	sources := map[string]addon.Source{}
	for _, r := range addons.Installed() {
		sources[r.Owner] = r.Source
	}
	if len(sources) == 0 {
		clear(p.Cluster.Pins)
		return nil
	}
	for _, m := range addons.Manifests {
		if m.Chart != nil {
			sources[m.Chart.Owner] = m.Chart.Source
		}
	}
	type result struct {
		archive
		err error
	}
	owners, pins := slices.Sorted(maps.Keys(sources)), map[string]cluster.Pin{}
	var failures []error
	for i, found := range parallel.Map(owners, func(owner string) (found result) {
		found.archive, found.err = fetch(ctx, c.Helm, p, owner, sources[owner])
		if i := slices.IndexFunc(c.releases, func(r *release) bool { return r.Owner == owner }); i >= 0 && found.err == nil {
			found.err = c.releases[i].check(ctx, c.Helm, found.archive, p.Cluster.KubernetesVersion.String())
		}
		return found
	}) {
		if _, lacksHelm := errors.AsType[noHelmError](found.err); lacksHelm {
			return fmt.Errorf("the spec has Helm releases, but %w", found.err)
		}
		block := "addon " + owners[i]
		if r := addons.Release(owners[i]); r != nil {
			block = r.Block
		}
		if pins[owners[i]] = found.Pin; errors.Is(found.err, errNeedsCluster) {
			c.Unchecked = append(c.Unchecked, fmt.Errorf("%s %w", block, found.err))
		} else if found.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", block, found.err))
		}
	}
	p.Cluster.Pins = pins
	return errors.Join(failures...)
}

// newRelease needs those that it comes after.
func (c *Charts) newRelease(r addon.Release) *release {
	made := &release{
		SpecRelease: snapshot.SpecRelease{
			ReleaseID: snapshot.ReleaseID{Namespace: r.Namespace, Name: r.Name},
			Owner:     r.Owner, Block: r.Block, Version: r.Version, After: r.After, Manage: r.Manage, IsAddon: r.IsAddon,
		},
		chart: helm.Release{Name: r.Name, Namespace: r.Namespace},
	}
	for _, earlier := range c.releases {
		if slices.Contains(r.After, earlier.Owner) {
			made.depth = max(made.depth, earlier.depth+1)
		}
	}
	return made
}

var errNeedsCluster = errors.New("asks the cluster what it has, and does not render without one")

// check renders the release, unless the cache shows that the same one has been before.
func (r *release) check(ctx context.Context, find finder, a archive, kubernetes string) error {
	const labelLength = 32
	r.chart.Archive, r.Version = a.path, a.Version
	r.Hash = digestOf(slices.Concat([]byte(a.Digest), r.chart.Values)).Hex()[:labelLength]
	path, err := cachePath(digestOf(fmt.Appendln(nil, r.Hash, r.Namespace, r.Name, kubernetes)).Hex() + ".json")
	if err != nil {
		return err
	}
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &r.objects) == nil {
		return nil
	}
	h, err := find()
	if err != nil {
		return err
	}
	manifest, err := h.Template(ctx, r.chart, kubernetes)
	if err != nil && templateFailure.MatchString(err.Error()) && asksCluster(a) {
		return fmt.Errorf("%w: %w", errNeedsCluster, err)
	} else if err != nil {
		return fmt.Errorf("%w\nCorrect its values, or choose another version", err)
	}
	objects, err := kube.ParseObjects(manifest)
	if err != nil {
		return fmt.Errorf("what it renders to cannot be used: %w", err)
	}
	r.objects = []snapshot.Ref{}
	for _, o := range objects {
		r.objects = append(r.objects, o.Ref(r.Namespace))
	}
	text, err := json.Marshal(r.objects)
	if err != nil {
		return err
	}
	return render.WriteFile(path, text)
}

var (
	templateFailure = regexp.MustCompile(`^execution error|error calling|nil pointer`)
	clusterQuestion = regexp.MustCompile(`\blookup +"|\.APIVersions\.Has`)
)

// asksCluster holds for a chart that may fail only because a CRD or an object is not there yet.
func asksCluster(a archive) bool {
	content, _ := os.ReadFile(a.path) // Helm has just read both
	files, _ := helm.Unpack(content)
	return slices.ContainsFunc(slices.Collect(maps.Values(files)), clusterQuestion.Match)
}

// mayBeUnowned holds for a release whose objects may be there without it.
func (r *release) mayBeUnowned() bool {
	return r.Manage == spec.Bootstrap || r.Manage == spec.Always && r.IsAddon
}
