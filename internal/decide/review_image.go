package decide

import (
	"cmp"
	"slices"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// The settings behind a cause of the kind ImageChanges.
const (
	SettingExtensions = "extensions"
	SettingKernelArgs = "kernel_args"
)

// image is a Talos image. A user's own may have no schematic.
type image struct{ version, schematic string }

func imageOf(installer string) image {
	return image{talos.TagOf(installer), talos.SchematicOf(installer)}
}

// isRunBy reports whether nothing that the node tells speaks against it.
func (i image) isRunBy(node *snapshot.Talos) bool {
	var version talos.Version
	sameVersion := version.UnmarshalText([]byte(i.version)) != nil || version == node.Version
	return sameVersion && (i.schematic == "" || node.Schematic == "" || i.schematic == node.Schematic)
}

// reviewImage decides on an upgrade by what the node runs, since its config only names an image.
func (c *Cluster) reviewImage(j *Job, n *Node, config *snapshot.ConfigChange) {
	was, is := imageOf(config.Before.Installer), imageOf(config.After.Installer)
	j.Upgrade = was != is
	if n.Talos.Config != nil {
		cannotCompare := is.schematic == "" || n.Talos.Schematic == ""
		j.Upgrade = !is.isRunBy(&n.Talos) || j.Upgrade && cannotCompare
	}
	if n.Talos.Config != nil && !is.isRunBy(&n.Talos) {
		was = image{n.Talos.Version.String(), cmp.Or(n.Talos.Schematic, was.schematic)}
	}
	effect := spec.Live
	if j.Upgrade {
		effect = spec.ImpactOf(spec.BlockCluster, "talos_version").Effect()
	}
	if was.version != is.version {
		j.add(Cause{Kind: SettingChanges, Block: spec.BlockCluster, Setting: "talos_version", Old: was.version, New: is.version, Effect: effect})
	}
	if was.schematic == is.schematic {
		return
	}
	before, knewBefore := c.FindSchematic(was.schematic)
	after, knowsAfter := c.FindSchematic(is.schematic)
	cause := Cause{Kind: ImageChanges, Block: spec.BlockMachine, Old: was.schematic, New: is.schematic, Effect: effect}
	otherArgs := !slices.Equal(before.KernelArgs, after.KernelArgs)
	if !knewBefore || !knowsAfter || !otherArgs || !slices.Equal(before.Extensions, after.Extensions) {
		cause.Setting = SettingExtensions
		j.add(cause)
	}
	if otherArgs {
		cause.Setting = SettingKernelArgs
		j.add(cause)
	}
}
