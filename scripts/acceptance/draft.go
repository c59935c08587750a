package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// draft is the throwaway cluster's spec. It has another name than the user's, and so its own tag,
// images and keys.
type draft struct {
	*hclwrite.File
	given         *cluster.Cluster
	controlPlanes []*cluster.Node
}

// These could reach beyond the cluster's own VMs, or need files that stay behind.
var (
	droppedBlocks   = []string{"state", "addon", "manifest", "secret", "pci", "usb"}
	droppedSettings = []string{"patches", "check", "resource_pool", "snippets_datastore", "config_contract", "protection"}
)

func readDraft(paths project.Paths) (*draft, error) {
	var diags diag.List
	p, err := project.Load(paths, paths.Disk, &diags)
	if errors.Is(err, project.ErrInvalid) {
		return nil, errors.Join(err, diags.Print(os.Stderr, diag.Style{}))
	} else if err != nil {
		return nil, err
	}
	d := &draft{given: p.Cluster}
	d.controlPlanes = slices.DeleteFunc(slices.Clone(p.Cluster.Nodes), func(n *cluster.Node) bool { return n.Role != talos.ControlPlane })
	if len(d.controlPlanes) < 3 {
		return nil, fmt.Errorf("%s has %s, and one can be replaced without downtime only among three. Raise count", paths.Spec, diag.Count(len(d.controlPlanes), "control plane"))
	}
	if version := p.Cluster.TalosVersion.Val; version.Patch == 0 {
		return nil, fmt.Errorf("the cluster is built with the patch release before talos_version and then upgraded, and %s has none. Name a later release in %s", version, paths.Spec)
	}
	text, err := spec.ReadFile(paths.Spec)
	if err != nil {
		return nil, err
	}
	var problems hcl.Diagnostics
	if d.File, problems = hclwrite.ParseConfig(spec.PlainText(text), paths.Spec, hcl.InitialPos); problems.HasErrors() {
		return nil, problems
	}
	drop(d.Body(), droppedBlocks, droppedSettings)
	d.block("cluster").SetLabels([]string{d.name()})
	if p.Cluster.VIP.Stated() {
		d.block("cluster").Body().RemoveAttribute("endpoint") // a name may lead to the user's real cluster
	}
	return d, nil
}

func drop(body *hclwrite.Body, blocks, settings []string) {
	for _, name := range settings {
		body.RemoveAttribute(name)
	}
	for _, b := range body.Blocks() {
		if drop(b.Body(), blocks, settings); slices.Contains(blocks, b.Type()) {
			body.RemoveBlock(b)
		}
	}
}

func (d *draft) name() string { return fmt.Sprintf("%.30s-acceptance", d.given.Name) }

// block finds the first of a type that every valid spec has.
func (d *draft) block(kind string) *hclwrite.Block {
	blocks := d.Body().Blocks()
	return blocks[slices.IndexFunc(blocks, func(b *hclwrite.Block) bool { return b.Type() == kind })]
}

// setVersions goes some patch releases back from the user's, as far as there are any.
func (d *draft) setVersions(back int) {
	for setting, v := range map[string]talos.Version{"talos_version": d.given.TalosVersion.Val, "kubernetes_version": d.given.KubernetesVersion.Val} {
		v.Patch = max(0, v.Patch-back)
		d.block("cluster").Body().SetAttributeValue(setting, cty.StringVal(v.String()))
	}
}

// raiseMemory gives each control plane more than any has had.
func (d *draft) raiseMemory() {
	const stepMiB = 256
	most := 0
	for _, n := range d.controlPlanes {
		most = max(most, int(n.Memory.Val))
	}
	pool := d.block("control_plane").Body()
	drop(pool, nil, []string{"memory"})
	pool.SetAttributeValue("memory", cty.StringVal(fmt.Sprint(most+stepMiB, "MiB")))
}

// addressesAreFree keeps a second cluster off the addresses of one that runs. talosgen itself checks the IDs.
func (d *draft) addressesAreFree(ctx context.Context) error {
	const talosPort = 50000
	targets := []netip.AddrPort{netip.AddrPortFrom(d.given.VIP.Val.Addr, spec.APIPort)}
	for _, n := range d.given.Nodes {
		targets = append(targets, netip.AddrPortFrom(n.Address(), talosPort))
	}
	dialer := net.Dialer{Timeout: time.Second}
	for _, target := range slices.DeleteFunc(targets, func(t netip.AddrPort) bool { return !t.IsValid() }) {
		if conn, err := dialer.DialContext(ctx, "tcp", target.String()); err == nil {
			_ = conn.Close()
			return fmt.Errorf("something answers at %s already. Give the spec addresses and IDs that nothing uses", target)
		}
	}
	return nil
}
