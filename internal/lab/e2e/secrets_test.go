package e2e

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/siderolabs/talos/pkg/machinery/config/configloader"
)

// awkward gives a value that YAML, HCL, a shell and Helm's --set would each misread, with a core that no output may have.
func awkward(core string) string { return `{*&!%@ "` + core + `" 'a': #b, \n ${c} $0 <ü>` + "\nd: e" }

// guard makes every later check look for a value.
func (s *site) guard(core string) string {
	value := awkward(core)
	s.secrets = append(s.secrets, core, url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)))
	return value
}

// keyring encrypts files with the real sops.
type keyring struct {
	*shell
	key *age.X25519Identity
}

func newKeyring(sh *shell) keyring { return keyring{sh, must(age.GenerateX25519Identity())} }

func (k keyring) encrypt(name, text string) {
	k.t.Helper()
	k.write(name, text)
	k.run(toolIn(k.t, "desk", "sops"), "encrypt", "--in-place", "--age", k.key.Recipient().String(), name)
}

// withSOPS puts sops, and nothing else, before a PATH.
func (k keyring) withSOPS(path string) string {
	dir := k.t.TempDir()
	if err := os.Symlink(toolIn(k.t, "desk", "sops"), filepath.Join(dir, "sops")); err != nil {
		k.t.Fatal(err)
	}
	return "PATH=" + dir + string(os.PathListSeparator) + path
}

func (k keyring) unlocked(sh *shell) *shell {
	return sh.with(k.withSOPS(sh.run("sh", "-c", `printf %s "$PATH"`).stdout), "SOPS_AGE_KEY="+k.key.String())
}

const secretsEverywhere = `
defaults {
  patches = [
    { machine = { registries = { config = { "ghcr.io" = { auth = {
      username = "robot"
      password = secret_from_sops("secrets.sops.yaml", "registry.ghcr.io")
    } } } } } },
    templatefile("files.yaml", { note = secret_from_env("NOTE") }),
    { machine = { env = { SETTINGS = jsonencode({ note = secret_from_env("NOTE") }), LOGIN = base64encode("robot:${secret_from_env("NOTE")}") } } },
    "mirror.sops.yaml",
    "limits.json",
  ]
}
secret "login" {
  data = { user = "robot", password = secret_from_sops("secrets.sops.yaml", "registry.ghcr.io"), url = "db://robot:${urlencode(secret_from_env("NOTE"))}@db" }
}
manifest "note" {
  content = <<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: note}
    data:
      note: ${secret_from_env("NOTE")}
  YAML
}
addon "talos-ccm" {
  values = { note = secret_from_env("NOTE") }
}
addon "metrics-server" {
  values = { deep = { note = secret_from_env("NOTE") } }
}`

func secretSite(t *testing.T) (*site, keyring) {
	t.Helper()
	s := smallSite(t)
	tool(t, "helm")
	keys := newKeyring(s.shell)
	s.add(secretsEverywhere)
	s.write("files.yaml", "machine:\n  env:\n    PLAIN: ${note}\n    WITHIN: 'a ${note} z' # ${note}\n")
	keys.encrypt("secrets.sops.yaml", fmt.Sprintf("registry:\n  ghcr.io: %q\n", s.guard("first-password")))
	keys.encrypt("mirror.sops.yaml", fmt.Sprintf("# a comment\nmachine:\n  env:\n    SEALED: %q\n---\napiVersion: v1alpha1\nkind: TimeSyncConfig\nenabled: true\n", s.guard("sealed-value")))
	keys.encrypt("limits.json", `{"machine": {"sysctls": {"fs.inotify.max_user_watches": 1048576}}}`)
	s.shell = s.mirrorCharts()
	return s, keys
}

// expectSecrets asks the worker and Kubernetes for each value.
func (s *site) expectSecrets(password, note string) {
	s.t.Helper()
	text := decode[struct{ Spec string }](s.t, s.talosctl(111, "get", "machineconfig", "v1alpha1", "-o", "json")).Spec
	cfg := must(configloader.NewFromBytes([]byte(text)))
	s.equal("the registry's password", password, cfg.RegistryAuthConfigs()["ghcr.io"].Password())
	s.equal("a number from JSON", "1048576", cfg.Machine().Sysctls()["fs.inotify.max_user_watches"])
	env := cfg.Machine().Env()
	s.equal("the variables", []string{note, "a " + note + " z", note, base64.StdEncoding.EncodeToString([]byte("robot:" + note)), awkward("sealed-value")},
		[]string{env["PLAIN"], env["WITHIN"], decode[struct{ Note string }](s.t, env["SETTINGS"]).Note, env["LOGIN"], env["SEALED"]})
	data := func(args ...string) string { return s.kubectl(append(args, "-o", "jsonpath={.data}")...) }
	s.equal("the Secret", map[string][]byte{"user": []byte("robot"), "password": []byte(password), "url": []byte("db://robot:" + url.QueryEscape(note) + "@db")},
		decode[map[string][]byte](s.t, data("get", "secret", "login")))
	s.equal("the manifest", note, decode[struct{ Note string }](s.t, data("get", "configmap", "note")).Note)
	type values struct {
		Note string
		Deep struct{ Note string }
	}
	of := func(chart string) values {
		return decode[values](s.t, decode[struct{ Values string }](s.t, data("-n", "kube-system", "get", "configmap", chart)).Values)
	}
	s.equal("the charts' values", []string{note, note}, []string{of("talos-cloud-controller-manager").Note, of("metrics-server").Deep.Note})
}

func TestLongSecrets(t *testing.T) {
	s, keys := secretSite(t)
	s.talosgen(0, "validate")
	s.talosgen(0, "render")
	s.talosgen(0, "render", "--check")
	s.commitAll()
	contains(t, s.talosgen(0, "diff").stdout, "No node changes")

	offline := s.shell
	s.refused("NOTE, which is not set", "cannot decrypt secrets.sops.yaml: the sops program is not on the PATH")
	unlocked := keys.unlocked(offline)
	s.shell = unlocked.with("SOPS_AGE_KEY=" + newKeyring(offline).key.String())
	s.refused("cannot decrypt mirror.sops.yaml: sops has no key for it")

	s.shell = unlocked.with("NOTE=" + s.guard("first-note"))
	s.apply("--debug")
	s.expectSecrets(awkward("first-password"), awkward("first-note"))
	s.expectEmptyPlan()
	s.talosgen(0, "status", "--check")

	keys.encrypt("secrets.sops.yaml", fmt.Sprintf("registry:\n  ghcr.io: %q\n", s.guard("second-password")))
	contains(t, offline.run(talosgen(t), "diff").stdout, "a secret in machine.registries", "secret login")
	s.shell, s.seen = unlocked.with("NOTE="+s.guard("second-note")), len(s.lab.Events())
	s.talosgen(0, "plan", "--json", "--allow-downtime")
	contains(t, s.apply("--allow-downtime").stdout, "machine.registries", "addon metrics-server")
	s.expectSecrets(awkward("second-password"), awkward("second-note"))
	s.judge(1)
	s.expectPrivate("tofu")

	keys.encrypt("mirror.sops.yaml", fmt.Sprintf("machine:\n  network:\n    interfaces: [{interface: eth7, addresses: [%q]}]\n", s.guard("no-address")))
	s.refused("mirror.sops.yaml:1, with its secrets filled in: Patch makes the config invalid")

	// A secret that the spec has dropped is not shown as the old value.
	whole := s.read("cluster.hcl")
	s.write("cluster.hcl", regexp.MustCompile(`secret_from_(env\("NOTE"\)|sops\(.*?\))`).ReplaceAllString(strings.NewReplacer(
		`"mirror.sops.yaml",`, "", "password =", "identityToken =", `username = "robot"`, "", `, url = "db://robot:${urlencode(secret_from_env("NOTE"))}@db"`, "").Replace(whole), `""`))
	contains(t, s.talosgen(0, "plan", "--allow-downtime").stdout, "machine.env", "deep.note")

	s.write("cluster.hcl", whole)
	s.shell = offline
	s.talosgen(0, "destroy", "--auto-approve")
}

func TestLongSecretsUnderPlainTofu(t *testing.T) {
	for _, binary := range []string{"tofu", "terraform"} {
		t.Run(binary, func(t *testing.T) {
			s, keys := secretSite(t)
			s.talosgen(0, "render")
			// Each variable's description says how to get its value.
			module := keys.unlocked(s.shell).in("tofu")
			for _, m := range regexp.MustCompile(`set (TF_VAR_\w+) to the output of: (.*)"`).FindAllStringSubmatch(s.read("tofu/environment.tf"), -1) {
				module = module.with(m[1] + "=" + module.run("sh", "-c", strings.ReplaceAll(m[2], `\"`, `"`)).stdout)
			}
			tofu := toolIn(t, "oldest", binary)
			module.run(tofu, "init")
			contains(t, module.with("TF_VAR_env_NOTE=").try(tofu, "plan").stderr, "TF_VAR_env_NOTE is empty")
			for _, core := range []string{"first-note", "second-note"} {
				module = module.with("TF_VAR_env_NOTE=" + s.guard(core))
				s.checkSecrets("the output", module.run(tofu, "apply", "-auto-approve").String())
				s.write("tofu/kubeconfig", module.run(tofu, "output", "-raw", "kubeconfig").stdout)
				s.eventually(func() bool {
					return s.try(tool(t, "kubectl"), "--kubeconfig=tofu/kubeconfig", "get", "configmap/note", "node/worker-01").code == 0
				})
				charts := module.in("charts")
				charts.run(tofu, "init")
				if s.checkSecrets("the output", charts.run(tofu, "apply", "-auto-approve").String()); core == "first-note" {
					s.expectSecrets(awkward("first-password"), awkward(core))
				}
			}

			s.edit(`deep = { note = secret_from_env("NOTE") }`, `deep = [secret_from_env("NOTE")]`)
			s.talosgen(0, "render")
			refusal := module.in("charts").try(tofu, "plan").String()
			s.checkSecrets("the output", refusal)
			contains(t, refusal, "would print the secret at deep.0")
		})
	}
}
