package render

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/machineconfig"
)

// Check reports what must not go into a module, which is committed: above all, secrets.
func Check(c *cluster.Cluster, configs *machineconfig.Configs, diags *diag.List) {
	seen := map[*machineconfig.Patch]bool{}
	for _, n := range c.Nodes {
		for _, arg := range n.KernelArgs.Items {
			if machineconfig.LooksSecret(string(arg.Val)) {
				diags.Errorf(arg.At, "Secret in the spec", "This kernel argument holds a secret, and would go into the module and to the Image Factory. Give the setting in a patch file instead.")
			}
		}
		for _, p := range configs.UserPatches(n) {
			if !seen[p] {
				seen[p] = true
				checkPatch(p, diags)
			}
		}
	}
}

func checkPatch(p *machineconfig.Patch, diags *diag.List) {
	source := p.User.Val
	i := strings.LastIndex("/"+source.Path, "/"+patchDir+"/")
	switch {
	case i >= 0 && isMarked(source.Path[i:], p.YAML):
		diags.Errorf(p.User.At, "Patch is a generated file", "talosgen wrote %s, and would remove it. Copy it out of the module without its first line, and name the copy here.", source.File)
	case p.Secret && source.Path == "":
		diags.Errorf(p.User.At, "Secret in the spec", "This patch holds a secret, and both the spec and the module are meant to be committed. Write secret_from_env or secret_from_sops in its place. Or move the patch to a file of its own and name that file here: the module reads such a file where it is.")
	case p.Secret && !source.UTF8:
		diags.Errorf(p.User.At, "Secret patch is not UTF-8", "%s holds a secret, so tofu will read it where it is, and tofu reads only UTF-8. Save it as that.", source.File)
	}
}

var clusterName = regexp.MustCompile(`(?m)^cluster = \{\s+name += "(.*)"`)

// OwnerOf names the cluster whose module is in a folder, or gives "".
func OwnerOf(dir string) string {
	vars, _ := os.ReadFile(filepath.Join(dir, tfvarsFile)) // Compare reports what is wrong with it
	if m := clusterName.FindSubmatch(vars); m != nil {
		return string(m[1])
	}
	return ""
}

// CheckOwner refuses a folder in which tofu has run for a cluster of another name.
func CheckOwner(dir, name string) error {
	owner := OwnerOf(dir)
	if owner == "" || owner == name {
		return nil
	}
	for _, trace := range []string{"terraform.tfstate", ".terraform"} {
		if _, err := os.Stat(filepath.Join(dir, trace)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is the module of the cluster %q, and may have its state: choose another folder for %q with -o", dir, owner, name)
		}
	}
	return nil
}
