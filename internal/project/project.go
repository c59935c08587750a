// Package project ties a spec to its lock and its module's folder, and runs the stages from one
// to the others.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/rules"
	"github.com/talosgen/talosgen/internal/secret"
	"github.com/talosgen/talosgen/internal/spec"
)

// DefaultSpec is the spec's name unless another is given.
const DefaultSpec = "cluster.hcl"

// Paths says where a project's parts are.
type Paths struct{ Spec, Lock, Module string }

// Locate derives the lock's and the module's place from the spec's. specPath may name the spec's
// folder, and module may be empty.
func Locate(specPath, module string) Paths {
	if info, err := os.Stat(specPath); err == nil && info.IsDir() {
		specPath = filepath.Join(specPath, DefaultSpec)
	}
	dir, name := filepath.Split(specPath)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if module == "" {
		if module = filepath.Join(dir, "tofu-"+stem); strings.EqualFold(name, DefaultSpec) {
			module = filepath.Join(dir, "tofu")
		}
	}
	return Paths{filepath.Clean(specPath), filepath.Join(dir, stem+".lock.hcl"), filepath.Clean(module)}
}

// Disk reads the files as they are now.
func (p Paths) Disk(name string) ([]byte, error) {
	return spec.ReadFile(filepath.Join(filepath.Dir(p.Spec), filepath.FromSlash(name)))
}

// Project is a spec that has been expanded and validated.
type Project struct {
	Paths
	Cluster *cluster.Cluster
	Configs *machineconfig.Configs
	// Secrets are nil until ReadSecrets.
	Secrets secret.Values

	kind render.Kind // of the module that was rendered
}

// ErrInvalid means that the diagnostics say what is wrong.
var ErrInvalid = errors.New("the spec has errors")

// ErrNoSpec means that the spec's file does not exist.
var ErrNoSpec = errors.New("there is no spec")

// Load reads the spec and its lock through read, and builds every node's config.
func Load(paths Paths, read spec.ReadFunc, diags *diag.List) (*Project, error) {
	p, err := expand(paths, read, diags)
	if err == nil && diags.HasErrors() {
		return nil, ErrInvalid
	}
	return p, err
}

// Render is Load, and then makes the module in memory. That is of the kind that its folder has.
func Render(paths Paths, read spec.ReadFunc, diags *diag.List) (*Project, render.Files, error) {
	return RenderAs(render.KindOf(paths.Module), paths, read, diags)
}

// RenderAs is Render for a kind of module.
func RenderAs(kind render.Kind, paths Paths, read spec.ReadFunc, diags *diag.List) (*Project, render.Files, error) {
	p, err := expand(paths, read, diags)
	if err != nil {
		return nil, nil, err
	}
	if p.kind = kind; kind == render.Child {
		render.CheckChild(p.Cluster, diags)
	}
	if render.Check(p.Cluster, p.Configs, diags); diags.HasErrors() {
		return nil, nil, ErrInvalid
	}
	files, err := p.module()
	return p, files, err
}

func (p *Project) module() (render.Files, error) {
	toSpec, toErr := relative(p.Module, filepath.Dir(p.Spec))
	fromSpec, fromErr := relative(filepath.Dir(p.Spec), p.Module)
	if err := cmp.Or(toErr, fromErr); err != nil {
		return nil, err
	}
	return render.Module(p.Cluster, p.Configs, render.Target{Kind: p.kind, ToSpec: toSpec, FromSpec: fromSpec})
}

// MoveAddons takes out of the machine config the add-ons that can be Helm releases, and makes the module anew.
func (p *Project) MoveAddons() (render.Files, error) {
	p.Cluster.MoveAddons()
	p.Configs.Addons = addon.Build(p.Cluster, new(diag.List)) // which has had its messages; no patch depends on where a chart is
	return p.module()
}

func expand(paths Paths, read spec.ReadFunc, diags *diag.List) (*Project, error) {
	data, err := read(filepath.Base(paths.Spec))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`%w at %s: name one with -f, or start one with "talosgen init"`, ErrNoSpec, paths.Spec)
	} else if err != nil {
		return nil, fmt.Errorf("reading the spec: %w", err)
	}
	s := spec.Load(filepath.ToSlash(paths.Spec), data, read, diags)

	lock := new(cluster.Lock)
	if data, err := read(filepath.Base(paths.Lock)); err == nil {
		lock = cluster.ReadLock(filepath.ToSlash(paths.Lock), data, diags)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the lock: %w", err)
	}
	if s == nil {
		return nil, ErrInvalid
	}
	c := cluster.Expand(s, lock, diags)
	configs := machineconfig.Build(c, paths.hasOverride(), diags)
	rules.Ignore(c.IgnoreWarnings, diags)
	return &Project{Paths: paths, Cluster: c, Configs: configs}, nil
}

func relative(from, to string) (string, error) {
	from, fromErr := physical(from)
	to, toErr := physical(to)
	rel, err := filepath.Rel(from, to)
	if err != nil { // another drive
		rel = to
	}
	return filepath.ToSlash(rel), errors.Join(fromErr, toErr)
}

// physical resolves links, since ".." leaves a link's target and not the link. The folder itself
// need not exist yet.
func physical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil || dir == filepath.Dir(dir) {
		return resolved, err
	}
	parent, err := physical(filepath.Dir(dir))
	return filepath.Join(parent, filepath.Base(dir)), err
}

// Edits lists what would change on disk for the lock and the module to be current. The lock comes
// first: a module without the lock that it was made from could not be made again.
func (p *Project) Edits(files render.Files) ([]render.Edit, error) {
	if err := render.CheckOwner(p.Module, p.Cluster.Name); err != nil {
		return nil, err
	}
	if err := render.CheckSwitch(p.Module, p.kind); err != nil {
		return nil, err
	}
	lock := p.Cluster.Lock()
	if len(lock) > spec.MaxHCL {
		return nil, fmt.Errorf("%s would be larger than the %d MiB that talosgen reads: use fewer nodes, networks or data disks", p.Lock, spec.MaxHCL>>20)
	}
	edits, err := render.CompareFile(p.Lock, lock)
	if err != nil {
		return nil, err
	}
	for i := range edits {
		edits[i].Precious = true
	}
	module, err := render.Compare(p.Module, files)
	return append(edits, module...), err
}

// Write makes the lock and the module current, and returns what that took.
func (p *Project) Write(files render.Files) (edits []render.Edit, err error) {
	folder, err := render.Open(p.Module)
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", p.Module, err)
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	if edits, err = p.Edits(files); err == nil {
		err = folder.Apply(edits)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the module: %w", err)
	}
	return edits, nil
}
