package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type listedNode struct{ Name string }

func TestTalosctlAcceptsEachConfig(t *testing.T) {
	talosctl := tool(t, "talosctl")
	forEachCase(t, func(t *testing.T, sh *shell) {
		args := []string{"validate", "--config", "node.yaml", "--strict", "--mode"}
		if strings.Contains(t.Name(), "warnings") {
			args[3] = "--strict=false" // it has a patch that Talos warns of, on purpose
		}
		for _, node := range decode[[]listedNode](t, sh.run(talosgen(t), "nodes", "--json").stdout) {
			sh.write("node.yaml", sh.run(talosgen(t), "config", node.Name).stdout)
			sh.run(talosctl, append(args, "cloud")...)
			sh.run(talosctl, append(args, "metal")...)
		}
	})
}

// TestConfigIsWhatTofuWouldApply has the provider merge the module's files with real secrets.
func TestConfigIsWhatTofuWouldApply(t *testing.T) {
	t.Parallel()
	tofu, talosctl, sh := tool(t, "tofu"), tool(t, "talosctl"), goldenCase(t, "pools")
	module := offline(sh, tofu)
	module.run(tofu, "apply", "-auto-approve", "-target=talos_machine_secrets.this")
	configs := planned[struct {
		Config string `json:"machine_configuration"`
	}](t, plan(module, tofu), "talos_machine_configuration_apply.initial")
	if len(configs) != 9 {
		t.Fatalf("planned %d configs, want 9", len(configs))
	}
	noise := regexp.MustCompile(`(?m)\b(token|crt|key|id|secret|secretboxEncryptionSecret): .*$|\s+`)
	for name, applied := range configs {
		shown := sh.run(talosgen(t), "config", name).stdout
		if noise.ReplaceAllString(shown, "") != noise.ReplaceAllString(applied.Config, "") {
			t.Errorf("%s: talosgen shows\n%s\nand tofu would apply\n%s", name, shown, applied.Config)
		}
		sh.write("node.yaml", applied.Config)
		sh.run(talosctl, "validate", "--config", "node.yaml", "--strict", "--mode", "cloud")
	}
}

// sameVerdict gives a patch to a Talos 1.12.6 control plane through talosctl and through talosgen.
func sameVerdict(t *testing.T, patch string) {
	t.Helper()
	talosctl, sh := tool(t, "talosctl"), goldenCase(t, "single")
	sh.write("patch.yaml", patch)
	sh.edit("sockets ", "patches = [\"patch.yaml\"]\nsockets ")

	theirs := sh.try(talosctl, "gen", "config", "c", "https://127.0.0.1:6443", "--talos-version", "v1.12.6",
		"--output-types", "controlplane", "--output", "node.yaml", "--config-patch", "@patch.yaml")
	if theirs.code == 0 {
		theirs = sh.try(talosctl, "validate", "--config", "node.yaml", "--mode", "cloud")
	}
	ours := sh.try(talosgen(t), "validate")
	theyWarn := theirs.code == 0 && strings.Count(strings.TrimSpace(theirs.String()), "\n") > 0
	if ours.code != theirs.code || theyWarn != strings.Contains(ours.stderr, "[talos-warning]") {
		t.Errorf("talosctl, exit code %d:\n%s\ntalosgen, exit code %d:\n%s", theirs.code, theirs, ours.code, ours)
	}
	if ours.stderr != "" && !strings.Contains(ours.stderr, "on patch.yaml line") {
		t.Errorf("the message does not name the patch:\n%s", ours)
	}
}

func TestPatchVerdicts(t *testing.T) {
	for name, patch := range map[string]string{
		"valid":   "machine: {sysctls: {a.b: '1'}}",
		"warning": "cluster: {network: {cni: {name: custom}}}",
		"invalid": "cluster: {network: {cni: {name: other}}}",
		"1.13":    "{apiVersion: v1alpha1, kind: EnvironmentConfig, variables: {A: b}}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sameVerdict(t, patch)
		})
	}
}

func TestOtherPeoplesPatchVerdicts(t *testing.T) {
	for _, path := range must(filepath.Glob(filepath.Join(shared(t, "inputs/patches"), "*"))) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			sameVerdict(t, string(must(os.ReadFile(path))))
		})
	}
}
