package render

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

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

// CheckChild reports the settings that only a root module, or talosgen when it runs one, can honour.
func CheckChild(c *cluster.Cluster, diags *diag.List) {
	const orRoot = ` "talosgen render --child=false" writes a root module.`
	if c.State.Backend.Exists() {
		diags.Errorf(c.State.Backend.At, "Backend in a child module", "A child module is part of its root's state, wherever that is kept. Move this block to your root's terraform block."+orRoot)
	}
	if c.State.Encrypt.Val {
		diags.Errorf(c.State.Encrypt.At, "Encryption in a child module", "Only a root module can encrypt the state. Remove this, and give your root an encryption block."+orRoot)
	}
	noEffect := diags.Code(diag.SettingHasNoEffect)
	if c.Rollout.Exists() {
		noEffect.Warnf(c.Rollout.At, "Setting has no effect", "talosgen does not apply a child module, and tofu neither drains nodes nor runs these commands. Remove the block.")
	}
	leftToRoot := func(isStated bool, at hcl.Range, provider, what string) {
		if isStated {
			noEffect.Warnf(at, "Setting is left to the root module", "A child module cannot configure a provider, so give your root's provider %q %s. The module's README shows how.", provider, what)
		}
	}
	leftToRoot(c.Proxmox.Endpoint.Stated(), c.Proxmox.Endpoint.At, "proxmox", "this endpoint")
	leftToRoot(c.Proxmox.Insecure.Stated(), c.Proxmox.Insecure.At, "proxmox", "the same value for insecure")
	leftToRoot(c.Image.FactoryURL.Stated(), c.Image.FactoryURL.At, "talos", "this URL as image_factory_url")
	leftToRoot(c.Proxmox.SnippetsDatastore.Stated(), c.Proxmox.SnippetsDatastore.At, "proxmox", "an ssh block for the uploads, with each host's ssh_address")
}

// clusterName finds it in a root's terraform.tfvars, or in the default of a child's variable.
var clusterName = regexp.MustCompile(`(?ms)^(?:cluster|variable "cluster" \{.*?^  default) += \{\s+name += "([^\n]*)"`)

// OwnerOf names the cluster whose module is in a folder, or gives "".
func OwnerOf(dir string) string {
	data := map[Kind]string{Root: tfvarsFile, Child: "variables.tf"}[KindOf(dir)]
	vars, _ := os.ReadFile(filepath.Join(dir, data)) // Compare reports what is wrong with it
	if m := clusterName.FindSubmatch(vars); m != nil {
		return string(m[1])
	}
	return ""
}

// CheckOwner refuses a folder in which tofu may have run for a cluster of another name.
func CheckOwner(dir, name string) error {
	owner := OwnerOf(dir)
	if owner == "" || owner == name {
		return nil
	}
	if KindOf(dir) == Child { // whose root leaves no trace here
		return fmt.Errorf("%s is the child module of the cluster %q, which its root would rebuild as %q: choose another folder with -o", dir, owner, name)
	}
	for _, trace := range []string{stateFile, ".terraform"} {
		if _, err := os.Stat(filepath.Join(dir, trace)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is the module of the cluster %q, and may have its state: choose another folder for %q with -o", dir, owner, name)
		}
	}
	return nil
}
