package spec

import (
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/talos"
)

func checkCluster(c *Cluster, diags *diag.List) {
	checkOIDC(&c.OIDC, diags)
	version, k8s, contract := &c.TalosVersion, c.KubernetesVersion, &c.ConfigContract
	if contract.Stated() && !contract.Val.Within(talos.OldestContract, talos.NewestContract) {
		diags.Errorf(contract.At, "Unsupported config contract", "The Talos provider generates contracts %s to %s, not %s. Write one of those, in quotes, or remove the setting.",
			talos.OldestContract, talos.NewestContract, contract.Val)
		contract.state = broken
	}
	if !version.Stated() {
		return
	}
	line := version.Val.Line()
	if line.Before(talos.Oldest) {
		diags.Errorf(version.At, "Talos version too old", "talosgen builds Talos %s and later, not %s. The newest that it knows is %s.", talos.Oldest, version.Val, talos.Newest)
		version.state = broken
		return
	}
	oldest, newest, known := talos.KubernetesRange(line)
	if !known {
		diags.Code(diag.NewerTalos).Warnf(version.At, "Talos version newer than talosgen knows", "talosgen knows Talos up to %s, so it cannot check the Kubernetes version, extensions and patches against %s. Check them in its release notes, or update talosgen.",
			talos.Newest.Line(), version.Val)
		// Later releases only ever drop old versions of Kubernetes.
		if oldest, _, _ = talos.KubernetesRange(talos.Newest.Line()); k8s.Stated() && k8s.Val.Line().Before(oldest) {
			diags.Errorf(k8s.At, "Kubernetes version not supported", "Talos %s runs no Kubernetes before %s. Choose a later one.", line, oldest)
		}
		return
	}
	if k8s.Stated() && !k8s.Val.Line().Within(oldest, newest) {
		diags.Errorf(k8s.At, "Kubernetes version not supported", "Talos %s runs Kubernetes %s to %s, not %s. Choose a version in that range, or change talos_version (%s).",
			line, oldest, newest, k8s.Val, diag.Line(version.At, k8s.At))
	}
}

func checkMachine(m *Machine, version Value[talos.Version], diags *diag.List) {
	for i := range m.Extensions.Items {
		e := &m.Extensions.Items[i]
		if name, isRenamed := e.Val.NewName(); isRenamed {
			diags.Code(diag.RenamedExtension).Warnf(e.At, "Extension has a new name", "%s is now called %s, and the image is built with that. Write %[2]q.", e.Val, name)
			e.Val = name
		}
		since, known := e.Val.Since()
		advice := diag.Suggest(string(e.Val), talos.ExtensionNames(), "The Image Factory lists the official ones.")
		release := version.Val
		release.Pre = "" // a release candidate has its release's extensions
		switch {
		case !known && version.Stated() && release.Compare(talos.Newest) > 0:
			diags.Code(diag.UnknownExtension).Warnf(e.At, "Unknown extension", "Talos %s, the newest that talosgen knows, has no extension %q; if %s has none either, the image will not build. %s", talos.Newest, e.Val, version.Val, advice)
		case !known:
			diags.Code(diag.UnknownExtension).Errorf(e.At, "Unknown extension", "Talos has no official extension %q. %s", e.Val, advice)
		case version.Stated() && release.Compare(since) < 0:
			diags.Errorf(e.At, "Extension too new", "%s came with Talos %s, and this cluster runs %s. Remove it, or raise talos_version.", e.Val, since, version.Val)
		}
	}
	// Talos keeps a control plane's taints in a map, so a key can have only one.
	seen := map[LabelKey]bool{}
	for _, taint := range m.Taints.Items {
		if seen[taint.Val.Key] {
			diags.Errorf(taint.At, "Taint used twice", "This list already has a taint with the key %q. Remove one.", taint.Val.Key)
		}
		seen[taint.Val.Key] = true
	}
}

func checkPool(p *Pool, diags *diag.List) {
	if !p.Count.Unset() {
		if p.NameFormat.Unset() {
			var format NameFormat
			if format.UnmarshalText([]byte(p.Name+"-%02d")) != nil {
				diags.Errorf(p.At, "Invalid name", "This pool's nodes would be called %s-01 and so on, which are not DNS names. Rename the pool with only letters, digits and hyphens, or set name_format.", p.Name)
				p.NameFormat.state = broken
			}
			p.NameFormat.Derive(format)
		}
		return
	}
	for name, setting := range map[string]Source{"skip": p.Skip.Source, "name_format": p.NameFormat.Source, "first_number": p.FirstNumber.Source} {
		if setting.Stated() {
			diags.Errorf(setting.At, "Setting needs count", "%s applies to counted nodes, and this pool's node blocks are its members. Remove it, or add count.", name)
		}
	}
	if len(p.Nodes) == 0 {
		diags.Errorf(p.At, "Empty pool", "This pool has neither count nor node blocks. Add count, or list its nodes.")
		p.Count.state = broken
	}
}
