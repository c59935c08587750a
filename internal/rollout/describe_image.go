package rollout

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

// image is a Talos image. A user's own may have no schematic.
type image struct{ version, schematic string }

var schematicID = regexp.MustCompile(`/([0-9a-f]{64})[:@]`)

func imageOf(installer string) image {
	found := image{version: tagOf(installer)}
	if m := schematicID.FindStringSubmatch(installer); m != nil {
		found.schematic = m[1]
	}
	return found
}

// isRunBy reports whether nothing that the node tells speaks against it.
func (i image) isRunBy(status talosapi.Status) bool {
	var version talos.Version
	return (version.UnmarshalText([]byte(i.version)) != nil || version == status.Version) &&
		(i.schematic == "" || status.Schematic == "" || i.schematic == status.Schematic)
}

// describeImage decides on an upgrade by what the node runs, since its config only names an image.
func (r *run) describeImage(n *node, before, after config.Provider, name func(setting, was, is string, effect spec.Effect)) {
	n.installer = after.Machine().Install().Image()
	was, is, effect := imageOf(before.Machine().Install().Image()), imageOf(n.installer), spec.Live
	if n.upgrade = was != is; n.status.Config != nil {
		n.upgrade = !is.isRunBy(n.status) || n.upgrade && (is.schematic == "" || n.status.Schematic == "")
	}
	if n.upgrade {
		effect = spec.Upgrade
	}
	if n.upgrade && n.status.Config != nil {
		was = image{n.status.Version.String(), cmp.Or(n.status.Schematic, was.schematic)}
	}
	oldExtensions, oldArgs := r.contentsOf(was)
	newExtensions, newArgs := r.contentsOf(is)
	name("talos_version", was.version, is.version, effect)
	name("extensions", oldExtensions, newExtensions, effect)
	name("kernel_args", oldArgs, newArgs, effect)
}

// contentsOf puts an image's schematic into the spec's words.
func (r *run) contentsOf(i image) (extensions, kernelArgs string) {
	var known []talos.Schematic
	for _, s := range r.records.schematics {
		known = append(known, talos.Schematic{ID: s.ID, YAML: s.Schematic})
	}
	for _, n := range r.cluster.Nodes {
		known = append(known, n.Schematic)
	}
	if at := slices.IndexFunc(known, func(s talos.Schematic) bool { return s.ID == i.schematic }); at >= 0 {
		extensions, kernelArgs := known[at].Contents()
		return strings.Join(extensions, ", "), strings.Join(kernelArgs, ", ")
	} else if i.schematic == "" {
		return "those of your own installer", ""
	}
	return "those of the schematic " + i.schematic[:min(12, len(i.schematic))], ""
}

// tagOf gives the version of a container image.
func tagOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return strings.TrimPrefix(image[strings.LastIndex(image, ":")+1:], "v")
}

func kubernetesOf(cfg config.Provider) string { return tagOf(cfg.Machine().Kubelet().Image()) }
