package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/doctor"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// adoption is something that exists and that the state lacks. tofu saves its state only every
// 20 seconds, so a kill leaves work unrecorded.
type adoption struct {
	address tofu.Address
	id      string
}

// findUnrecorded lists the VMs to take back, and a bootstrap that has already happened: a second
// one would be refused for ten minutes or, on a blank node, start a second etcd.
func (r *run) findUnrecorded(ctx context.Context) error {
	for _, n := range r.nodes {
		if !n.stray {
			continue
		}
		address := vmResource.Instance(n.name)
		if _, stale := r.records.vms[n.name]; stale { // of the VM that this one replaced
			if _, err := r.backUp("before-repair"); err != nil {
				return err
			}
			r.ui.Notef("The state's VM of %s is gone, and an interrupted run made its successor. Forgetting the old one.", n.name)
			if err := r.module.Forget(ctx, address); err != nil {
				return err
			}
		}
		r.imports = append(r.imports, adoption{address, fmt.Sprintf("%s/%d", n.guest.Host, n.guest.ID)})
	}
	for _, t := range r.cluster.Templates {
		if _, tracked := r.records.templates[t.Key]; !tracked && !r.recordsOtherTemplate(t) && doctor.OwnsTemplate(r.cluster, t, r.guests[t.VMID]) {
			r.imports = append(r.imports, adoption{templateResource.Instance(t.Key), fmt.Sprintf("%s/%d", r.guests[t.VMID].Host, t.VMID)})
		}
	}
	if !r.records.bootstrapped && r.exists() {
		r.imports = append(r.imports, adoption{bootstrapResource.Address(), "bootstrapped"})
	}
	return nil
}

// withImports has the module take back what is unrecorded while f plans, so that the state changes
// only with the approved plan. The file is marked as generated: a render removes what a kill leaves.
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
