// Package charts fetches and checks the spec's Helm charts, and keeps their releases up to date.
package charts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/helm"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
)

// cachePath is that of a file which can be made again. Its name is a hash of its content, or of what that is made from.
func cachePath(name string) (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "talosgen", "charts", name), err
}

func digestOf(content []byte) cluster.Digest {
	sum := sha256.Sum256(content)
	return cluster.DigestOf(sum[:])
}

// archive is a chart in the cache.
type archive struct {
	cluster.Pin
	path string
}

// cached finds the archive that the lock has for a chart of a repository.
func cached(source addon.Source, pin cluster.Pin) (_ archive, found bool) {
	path, err := cachePath(pin.Digest.Hex() + ".tgz")
	if err != nil || !isPinned(source, pin) {
		return archive{}, false
	}
	content, err := os.ReadFile(path)
	return archive{pin, path}, err == nil && digestOf(content) == pin.Digest
}

func isPinned(source addon.Source, pin cluster.Pin) bool {
	return pin.Source == source.String() && pin.Version == source.Version
}

// InlineArchives gives the cached charts of those that tofu renders, by the name of their manifest.
func InlineArchives(p *project.Project) map[string]string {
	paths := map[string]string{}
	for _, m := range p.Configs.Addons.Manifests {
		if m.Chart == nil {
			continue
		}
		if a, found := cached(m.Chart.Source, p.Cluster.Pins[m.Chart.Owner]); found {
			paths[m.Name] = a.path
		}
	}
	return paths
}

// fetch brings a chart into the cache.
func fetch(ctx context.Context, find finder, p *project.Project, owner string, source addon.Source) (archive, error) {
	pin := p.Cluster.Pins[owner]
	if a, found := cached(source, pin); found && source.Path == "" {
		return a, nil
	}
	h, err := find()
	if err != nil {
		return archive{}, err
	}
	if source.Path != "" {
		return pack(ctx, h, filepath.Join(filepath.Dir(p.Spec), filepath.FromSlash(string(source.Path))), source)
	}
	content, err := h.Pull(ctx, string(source.Repository), source.Chart, source.Version)
	if err != nil {
		return archive{}, fmt.Errorf("cannot fetch version %s of %s: %w\nCheck the repository, the chart's name and its version", source.Version, source, err)
	}
	digest := digestOf(content)
	if isPinned(source, pin) && digest != pin.Digest {
		return archive{}, fmt.Errorf("version %s of %s has changed since it was last applied: its digest is %s, and the lock has %s.\nAsk its makers why. To trust the new archive, delete the block chart %q from %s",
			source.Version, source, digest, pin.Digest, owner, p.Lock)
	}
	return store(cluster.Pin{Source: source.String(), Version: source.Version, Digest: digest}, content)
}

// pack is for a chart of the user's own, whose changes are upgrades. Its digest is that of its files, since an archive has their times too.
func pack(ctx context.Context, h helm.Helm, path string, source addon.Source) (archive, error) {
	content, err := readLocal(ctx, h, path)
	if err != nil {
		return archive{}, fmt.Errorf("cannot read the chart at %s: %w\nCheck the path. A chart with dependencies needs \"helm dependency build\" first", path, err)
	}
	files, _ := helm.Unpack(content) // what is no archive has no Chart.yaml
	var metadata struct{ Name, Version string }
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, inner, _ := strings.Cut(name, "/"); inner == "Chart.yaml" {
			_ = yaml.Unmarshal(files[name], &metadata) // nor has one without a version
		}
		sums = fmt.Appendf(sums, "%s %q\n", digestOf(files[name]), name)
	}
	switch {
	case metadata.Version == "":
		return archive{}, fmt.Errorf(`%s is not a chart's archive: name the chart's folder, or what "helm package" makes of it`, path)
	case source.Chart != "" && source.Chart != metadata.Name:
		return archive{}, fmt.Errorf("the chart at %s is %s, and not %s: correct name, or remove it", path, metadata.Name, source.Chart)
	case source.Version != "" && strings.TrimPrefix(source.Version, "v") != strings.TrimPrefix(metadata.Version, "v"):
		return archive{}, fmt.Errorf("the chart at %s has version %s, and not %s: correct version, or remove it", path, metadata.Version, source.Version)
	}
	return store(cluster.Pin{Source: source.String(), Version: metadata.Version, Digest: digestOf(sums)}, content)
}

func readLocal(ctx context.Context, h helm.Helm, path string) ([]byte, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return h.Package(ctx, path)
	}
	return os.ReadFile(path)
}

func store(pin cluster.Pin, content []byte) (archive, error) {
	path, err := cachePath(pin.Digest.Hex() + ".tgz")
	if err == nil {
		err = render.WriteFile(path, content)
	}
	if err != nil {
		return archive{}, fmt.Errorf("cannot write to the cache of charts: %w", err)
	}
	return archive{pin, path}, nil
}
