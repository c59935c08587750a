// Package tools finds the programs and providers that "make tools" puts in the repository's
// .tools folder.
package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Root is the repository that this code was built from.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Find returns the path of a program: the pinned one, or else one on the PATH.
func Find(name string) (string, error) {
	for _, candidate := range []string{filepath.Join(Root(), ".tools", "conda", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", missing(name)
}

// FindIn returns a program of one of the other environments that scripts/tools.sh makes.
func FindIn(environment, name string) (string, error) {
	path, err := exec.LookPath(filepath.Join(Root(), ".tools", environment, "bin", name))
	if err != nil {
		return "", missing(environment + "/" + name)
	}
	return path, nil
}

func missing(what string) error {
	return fmt.Errorf(`%s is missing: "make tools" fetches it where micromamba is installed`, what)
}

// MirrorVariable names a filesystem mirror whose providers take the place of the lab's own.
const MirrorVariable = "TALOSGEN_TEST_PROVIDER_MIRROR"

var providers = []string{"bpg/proxmox", "siderolabs/talos", helm}

// helm renders charts, so only a module with charts misses it.
const helm = "hashicorp/helm"

// WriteCLIConfig writes a file for TF_CLI_CONFIG_FILE under which tofu and Terraform install
// providers from local folders only.
func WriteCLIConfig(path string) error {
	mirrors := []string{filepath.Join(Root(), ".tools", "providers")}
	if dir := os.Getenv(MirrorVariable); dir != "" {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(Root(), dir)
		}
		if _, err := os.Stat(dir); err != nil {
			return fmt.Errorf("%s: %w", MirrorVariable, err)
		}
		mirrors = append([]string{dir}, mirrors...)
	}
	var config strings.Builder
	config.WriteString("disable_checkpoint = true\n\nprovider_installation {\n")
	for _, registry := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		for _, provider := range providers {
			address := registry + "/" + provider
			mirror, ok := firstWith(mirrors, address)
			if !ok && provider == helm {
				continue
			}
			if !ok {
				return fmt.Errorf(`the provider %s is missing: "make tools" builds it`, address)
			}
			fmt.Fprintf(&config, "  filesystem_mirror {\n    path    = %q\n    include = [%q]\n  }\n", mirror, address)
		}
	}
	return os.WriteFile(path, []byte(config.String()+"}\n"), 0o644)
}

func firstWith(mirrors []string, address string) (string, bool) {
	for _, mirror := range mirrors {
		if _, err := os.Stat(filepath.Join(mirror, address)); err == nil {
			return mirror, true
		}
	}
	return "", false
}

// BuildTalosgen builds the product into dir, as a release is built.
func BuildTalosgen(dir string) (string, error) {
	path := filepath.Join(dir, "talosgen")
	build := exec.Command("go", "build", "-o", path, "./cmd/talosgen")
	build.Dir, build.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building talosgen: %w\n%s", err, out)
	}
	return path, nil
}
