//go:build linux

package e2e

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

var keyInState = regexp.MustCompile(`"(?:key|client_key|token|secret|secretbox_encryption_secret)": ?"([^"]{20,})"`)

// keysInState are the cluster's keys and tokens, as its state writes them.
func (s *site) keysInState() (keys []string) {
	s.t.Helper()
	for _, m := range keyInState.FindAllStringSubmatch(s.read(stateFile), -1) {
		keys = append(keys, m[1])
	}
	if len(keys) < 9 {
		s.t.Fatalf("found only %d keys in the state", len(keys))
	}
	return keys
}

// keepSecret has the site look for a value, also in base64.
func (s *site) keepSecret(value string) string {
	s.secrets = append(s.secrets, value, base64.StdEncoding.EncodeToString([]byte(value)))
	return value
}

// secretiveSite is not yet built, and has a secret of each kind: a patch's, a secret block's and an add-on's token.
func secretiveSite(t *testing.T) *site {
	t.Helper()
	s := smallSite(t)
	s.setRegistryPassword("the-first-password")
	s.edit("first_ip = 111", "first_ip = 111\npatches = [\"registry.yaml\"]")
	s.add(`addon "proxmox-ccm" {
  values = { extraVolumeMounts = [{ name = "ca", mountPath = "/etc/ssl/certs" }] }
}
secret "age" {
  namespace = "default"
  from_env  = { key = "AGE_KEY" }
}`)
	s.shell = s.mirrorCharts().with("AGE_KEY=" + s.keepSecret("the first value of a secret"))
	return s
}

func (s *site) setRegistryPassword(password string) {
	s.write("registry.yaml", "machine: {registries: {config: {r.example.net: {auth: {username: u, password: "+s.keepSecret(password)+"}}}}}")
}

var addonToken = regexp.MustCompile(`@pve![a-z]+=([0-9a-f-]{36})`)

func TestLongSecretsStayInTalosgen(t *testing.T) {
	s := secretiveSite(t).build()
	s.secrets = append(s.secrets, s.keysInState()...)
	s.keepSecret(addonToken.FindStringSubmatch(s.read(stateFile))[1])

	s.play("the check gets the environment that the run began with", func(s *scene) {
		// talosgen trims the token for the provider, and passes the secret on in a variable of tofu's.
		s.shell = s.with("PROXMOX_VE_API_TOKEN="+s.lab.Token()+" ", "TF_VAR_mine=kept")
		s.add(`rollout { check = ["sh", "-c", "cat /proc/$$/environ >environment && test -s $KUBECONFIG && test -s $TALOSCONFIG"] }`)
		s.raiseMemory()
		s.apply()
		want, got := variables(s.env), variables(strings.Split(strings.TrimSuffix(s.read("environment"), "\x00"), "\x00"))
		s.equal("the nodes", "worker-01", got["TALOSGEN_NODES"])
		// Only names are compared, since a value may be a secret of whoever runs the test.
		var differing []string
		for _, name := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
			if want[name] != got[name] && name != "PWD" {
				differing = append(differing, name)
			}
		}
		slices.Sort(differing)
		s.equal("the variables that differ", []string{"KUBECONFIG", "TALOSCONFIG", "TALOSGEN_NODES"}, slices.Compact(differing))
	})
	s.play("a plan is replayed from a file that has none", func(s *scene) {
		s.setRegistryPassword("the-second-password")
		s.shell = s.with("AGE_KEY=" + s.keepSecret("the second value of a secret"))
		s.raiseMemory()

		// The reader of a bug report has the spec, and neither a state nor credentials.
		reader := s.checkout()
		reader.env = newShell(s.t).with("XDG_STATE_HOME=" + reader.path("state")).env
		reader.write("registry.yaml", s.read("registry.yaml"))
		for _, flags := range [][]string{nil, {"--only=worker", "--replace=worker-01", "--allow-destroy=worker-01"}} {
			plan := s.talosgen(0, append([]string{"plan", "--debug"}, flags...)...).stdout
			contains(s.t, plan, "worker-01")
			s.run("rm", "-f", "report.json")
			s.talosgen(0, append([]string{"inspect", "report.json"}, flags...)...)
			s.checkSecrets("the file", s.read("report.json"))

			reader.write("report.json", s.read("report.json"))
			anyCall := s.lab.Inject(lab.Fault{Call: "."})
			replayed := reader.try(talosgen(s.t), "plan", "--replay=report.json")
			anyCall.Release()
			s.equal("the replay", withoutConfigDiffs(plan), withoutConfigDiffs(replayed.stdout))
			s.equal("its exit code, after "+replayed.stderr, 0, replayed.code)
			s.equal("it has called a server", false, isClosed(anyCall.Reached()))
		}
		s.expect()

		whole := reader.read("report.json")
		reader.write("half.json", whole[:len(whole)/2])
		contains(s.t, reader.talosgen(1, "plan", "--replay=half.json").stderr, "half.json")
	})
}

// withoutConfigDiffs cuts a plan before the part that a replay may lack, since its file holds no config.
func withoutConfigDiffs(plan string) string {
	before, _, _ := strings.Cut(plan, "\nMachine config of ")
	return before
}

// variables reads an environment, in which the last value of a name counts.
func variables(env []string) map[string]string {
	values := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

func TestADamagedReplayFileIsNamed(t *testing.T) {
	t.Parallel()
	sh := goldenCase(t, "minimal")
	files := map[string]string{"empty.json": "", "text.json": "a plan", "list.json": "[]", "bare.json": "{}", "null.json": "null", "binary.json": "\x1f\x8b\x00\xff"}
	for name, content := range files {
		sh.write(name, content)
	}
	for _, name := range append(slices.Sorted(maps.Keys(files)), "missing.json") {
		if r := sh.try(talosgen(t), "plan", "--replay", name); r.code != 1 || r.stdout != "" || !strings.Contains(r.stderr, name) {
			t.Errorf("%s: exit code %d\n%s", name, r.code, r)
		}
	}
}
