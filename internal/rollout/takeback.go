package rollout

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// What is unrecorded gets into the state in one of three ways. An import block is the first choice,
// since the state then changes only with the approved plan: see withImports. It does not do for a VM,
// whose record must be corrected before any update, nor in a plan that destroys, which ignores it.

// withImports has the module take back what is unrecorded while f plans. The file is marked as
// generated: a render removes what a kill leaves.
func (r *run) withImports(imports []adoption, f func() error) error {
	if len(imports) == 0 {
		return f()
	}
	const name = "repair.tf"
	file := hclwrite.NewEmptyFile()
	for _, a := range imports {
		to, problems := hclsyntax.ParseTraversalAbs([]byte(a.address), name, hcl.InitialPos)
		if problems.HasErrors() {
			return problems
		}
		block := file.Body().AppendNewBlock("import", nil).Body()
		block.SetAttributeTraversal("to", to)
		block.SetAttributeValue("id", cty.StringVal(a.id))
	}
	path := filepath.Join(r.module.Dir, "talosgen-"+name)
	if err := render.WritePrivate(path, render.Marked(filepath.Base(path), file.Bytes())); err != nil {
		return err
	}
	err := f()
	return errors.Join(err, os.Remove(path))
}

// importsVMs also holds after a run that was killed between an import and its completion.
func (r *run) importsVMs() bool {
	return slices.ContainsFunc(r.imports, adoption.isVM) || slices.ContainsFunc(r.nodes, func(n *node) bool {
		return r.records.vms[n.name].Reboots && r.planned(vmResource.Instance(n.name)) != nil
	})
}

// importVMs records the VMs that the state lacks. That is done outside any plan, whose update would
// act on what the provider has misread.
func (r *run) importVMs(ctx context.Context) error {
	if !r.importsVMs() {
		return nil
	}
	for _, n := range r.nodes {
		if i := slices.IndexFunc(r.imports, func(a adoption) bool { return a.address == vmResource.Instance(n.name) }); i >= 0 {
			r.ui.Step(n.name, "recording the VM")
			if err := r.module.Import(ctx, r.imports[i].address, r.imports[i].id); err != nil {
				return err
			}
		}
	}
	err := r.module.Edit(ctx, vmResource, r.completeImport)
	r.imports = slices.DeleteFunc(r.imports, adoption.isVM)
	return err
}

// takeBackStrays records the VMs and templates that destroy would miss, and plans it again.
func (r *run) takeBackStrays(ctx context.Context) (err error) {
	imported := false
	for _, a := range r.imports {
		if a != pastBootstrap {
			if err := r.module.Import(ctx, a.address, a.id); err != nil {
				return err
			}
			imported = true
		}
	}
	if imported {
		r.plan, err = r.module.Plan(ctx, tofu.Request{Destroy: true})
	}
	return err
}
