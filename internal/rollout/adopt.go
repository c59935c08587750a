package rollout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/origin"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// adopter is a run that takes over a cluster which something else has built.
type adopter struct {
	*run
	origin *origin.Origin
	// found are the spec's nodes that run, by name.
	found map[string]*foundNode
}

// Adopt records a running cluster in the lock and in a new state. It changes no VM and no node.
func Adopt(ctx context.Context, p *project.Project, files render.Files, opts Options, ui UI, from *origin.Origin) (err error) {
	a := &adopter{run: newRun(p, files, opts, ui), origin: from}
	a.itemises = true
	defer func() { err = errors.Join(err, a.close()) }()
	if a.keys, err = newKeys(from.Secrets.Certs); err != nil {
		return err
	}
	for _, phase := range []func(context.Context) error{a.listGuests, a.findNodes, a.writeLock, a.open, a.checkEmpty, a.preview, a.approve, a.record} {
		if err := phase(ctx); err != nil {
			return a.explain(err)
		}
	}
	ui.Show(fmt.Sprintf("\n%s is adopted, and nothing in it has changed. Commit %s, and run \"talosgen apply\".\nDo not apply or destroy the old module again: it has the same VMs.\n", a.cluster.Name, a.project.Lock))
	return nil
}

// checkEmpty lets only the first part of an interrupted adoption stand.
func (a *adopter) checkEmpty(ctx context.Context) error {
	if err := a.readState(ctx); err != nil {
		return err
	}
	if a.records.hasSecrets() {
		return fmt.Errorf("the state of %s has a cluster already. If that is the old module's, give talosgen a folder of its own with -o, or another backend", a.project.Module)
	}
	for _, r := range a.state.Resources {
		if name := r.Resource(); r.IsManaged() && (r.Module != "" || !slices.Contains([]tofu.Resource{vmResource, identityResource, contractResource, bootstrapResource}, name)) {
			return fmt.Errorf("the state of %s has %s, which is another module's and would be destroyed. Give talosgen a folder of its own with -o, or another backend", a.project.Module, name)
		}
	}
	return nil
}

// withSecrets gives f the path of a file that the provider can import.
func (a *adopter) withSecrets(f func(path string) error) error {
	text, err := yaml.Marshal(a.origin.Secrets)
	if err != nil {
		return err
	}
	path := filepath.Join(a.module.Work, "secrets.yaml")
	if err := render.WritePrivate(path, text); err != nil {
		return err
	}
	return errors.Join(f(path), os.Remove(path))
}

// preview plans the next apply, as if all were imported.
func (a *adopter) preview(ctx context.Context) error {
	if err := a.forgetEarlierTry(ctx); err != nil {
		return err
	}
	a.records.vms, a.records.contract = map[string]vmRecord{}, ""
	a.records.secrets.Machine.Certs.OS.Cert = a.origin.Secrets.Certs.OS.Crt
	for _, want := range a.cluster.Nodes {
		if f := a.found[want.Name]; f != nil {
			a.records.vms[want.Name] = f.record()
			a.imports = append(a.imports, guestAs(vmResource.Instance(want.Name), *f.guest))
		}
	}
	a.imports = append(a.imports, pastBootstrap)
	a.learnSchematics(ctx, a.schematics())
	if err := a.survey(ctx); err != nil {
		return err
	}
	a.checkAddresses(ctx)
	if err := errors.Join(a.checkIDs(ctx), a.withSecrets(func(path string) (err error) {
		a.plan, err = a.planWith(ctx, tofu.Request{}, append(slices.Clone(a.imports), adoption{secretsResource.Address(), path}))
		return err
	})); err != nil {
		return err
	}
	// The next plan finds these in the state.
	a.plan.Changes = slices.DeleteFunc(a.plan.Changes, func(c *tfjson.ResourceChange) bool { return c.Change.Actions.NoOp() })
	for _, c := range a.plan.Changes {
		c.Change.Importing = nil
	}
	return a.describe(ctx)
}

// forgetEarlierTry empties the state again, since the spec may have changed since.
func (a *adopter) forgetEarlierTry(ctx context.Context) error {
	for _, r := range a.state.Resources {
		if r.IsManaged() && len(r.Instances) > 0 {
			if err := a.module.Forget(ctx, r.Resource().Address()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *adopter) approve(ctx context.Context) error {
	a.ui.Show(a.matches() + "\nThe next apply would do this.\n\n" + a.report.Text())
	advice, err := a.advice()
	if err != nil {
		return err
	}
	a.ui.Show(advice)
	a.AllowDestroy = names(a.nodes) // guardAdoption refuses every loss, so the guard must not offer a flag for it
	if err := errors.Join(a.guard(ctx), a.guardAdoption()); err != nil {
		return err
	}
	for _, reason := range a.refusal.Withheld {
		a.ui.Warnf("apply will ask for more. %s", reason)
	}
	a.refusal.Withheld = nil
	if err := a.refusal.orNil(); err != nil {
		return err
	}
	if err := a.ui.Confirm(ctx, "Adopt the cluster? That writes only the lock and the new state.", "yes"); err != nil {
		return err
	}
	return a.keepFiles(ctx)
}

// record imports outside any plan, which would apply its changes too. The secrets go last: until
// they are there, apply refuses the state and adopt starts it over.
func (a *adopter) record(ctx context.Context) error {
	if err := a.importVMs(ctx); err != nil {
		return err
	}
	if err := a.module.Import(ctx, pastBootstrap.address, pastBootstrap.id); err != nil {
		return err
	}
	// These two only remember what a rebuild alone can change, and the contract.
	plan, err := a.module.Plan(ctx, tofu.Request{Targets: []tofu.Address{identityResource.Address(), contractResource.Address()}, Brief: true})
	if err != nil {
		return err
	}
	for address := range plan.Actions {
		if resource := address.Resource(); resource != identityResource && resource != contractResource {
			return fmt.Errorf("an override file makes %s depend on %s: take that out until the cluster is adopted", identityResource, address)
		}
	}
	if _, err := a.module.Apply(ctx, plan, 10, nil); err != nil {
		return err
	}
	if err := a.withSecrets(func(path string) error { return a.module.Import(ctx, secretsResource.Address(), path) }); err != nil {
		return err
	}
	_, err = a.backUpAnew(ctx, "after-adopt")
	return err
}
