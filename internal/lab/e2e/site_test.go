package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/talosgen/talosgen/internal/lab"
)

// site is a lab, and a shell in the folder of its spec.
type site struct {
	*shell
	lab *lab.Lab
	// secrets must be in no output.
	secrets []string
	seen    int // events that expect has dealt with
	// quorumLosses are those that the test itself has caused.
	quorumLosses int
}

func newSite(t testing.TB) *site {
	t.Helper()
	return siteOn(t, 0)
}

// siteOn waits for a subnet, or takes any if that is 0.
func siteOn(t testing.TB, subnet byte) *site {
	t.Helper()
	need(t, configOnce)
	for _, name := range []string{"tofu", "etcd", "kube-apiserver"} {
		tool(t, name)
	}
	if parallel, ok := t.(*testing.T); ok {
		parallel.Parallel()
	}
	sh := newShell(t)
	l, err := lab.Start(lab.Options{Dir: sh.dir, Subnet: subnet})
	for ; subnet != 0 && errors.Is(err, syscall.EADDRINUSE); l, err = lab.Start(lab.Options{Dir: sh.dir, Subnet: subnet}) {
		time.Sleep(time.Second)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	_, token, _ := strings.Cut(l.Token(), "=")
	_, password := l.Login()
	return &site{shell: sh.with(l.Env()...), lab: l, secrets: []string{token, password}}
}

// smallSite has one control plane and one worker, for tests that build more than one cluster.
func smallSite(t testing.TB) *site {
	t.Helper()
	s := newSite(t)
	s.edit("count    = 3", "count    = 1", "count    = 4", "count    = 1 # workers")
	return s
}

// privateKey matches a PEM key, also in base64.
var privateKey = regexp.MustCompile(`PRIVATE KEY|LS0tLS1CRUdJTi`)

func (s *site) checkSecrets(where, text string) {
	s.t.Helper()
	if privateKey.MatchString(text) || slices.ContainsFunc(s.secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		s.t.Errorf("there is a secret in %s:\n%s", where, text)
	}
}

// talosgen runs the product, which must end with this exit code and print no secret.
func (s *site) talosgen(code int, args ...string) result {
	s.t.Helper()
	r := s.try(talosgen(s.t), args...)
	if s.checkSecrets("the output", r.String()); r.code != code {
		s.t.Fatalf("talosgen %s: exit code %d, want %d\n%s", strings.Join(args, " "), r.code, code, r)
	}
	return r
}

func (s *site) apply(args ...string) result {
	s.t.Helper()
	return s.talosgen(0, append([]string{"apply", "--auto-approve", "--timeout=2m"}, args...)...)
}

// refused applies, which must fail with these words and leave the nodes and the files as they are.
func (s *site) refused(words ...string) {
	s.t.Helper()
	files := func() map[string]string {
		contents := map[string]string{}
		for _, name := range []string{"cluster.lock.hcl", "tofu/terraform.tfvars"} {
			if content, err := os.ReadFile(s.path(name)); err == nil {
				contents[name] = string(content)
			}
		}
		return contents
	}
	before, guests := files(), s.lab.Guests()
	s.seen = len(s.lab.Events())
	contains(s.t, s.talosgen(1, "apply", "--auto-approve").String(), words...)
	s.expect()
	after := files()
	if len(before) == 0 {
		delete(after, "tofu/terraform.tfvars") // a first module may stay
	}
	if diff := cmp.Diff(before, after) + cmp.Diff(guests, s.lab.Guests()); diff != "" {
		s.t.Errorf("a refused apply changed something:\n%s", diff)
	}
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in:\n%s", word, text)
		}
	}
}

// expect holds the events since the last call to these, as "NODE EVENT" in any order.
func (s *site) expect(want ...string) {
	s.t.Helper()
	var got []string
	events := s.lab.Events()
	for _, e := range events[s.seen:] {
		got = append(got, e.Node+" "+e.Event)
	}
	s.seen = len(events)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		s.t.Errorf("events:\n got %q\nwant %q", got, want)
	}
}

// joining are the events of new nodes.
func joining(nodes ...string) []string {
	var events []string
	for _, node := range nodes {
		events = append(events, node+" created", node+" up", node+" configured")
	}
	return events
}

// count counts the events of a kind that expect has not dealt with.
func (s *site) count(event string) int {
	return len(slices.DeleteFunc(slices.Clone(s.lab.Events()[s.seen:]), func(e lab.Event) bool { return e.Event != event }))
}

// kubernetesNodes asks the real API server, with the kubeconfig that talosgen gives.
func (s *site) kubernetesNodes() []string {
	s.t.Helper()
	s.write("admin.kubeconfig", s.run(talosgen(s.t), "kubeconfig").stdout)
	return strings.Fields(s.run(tool(s.t, "kubectl"), "--kubeconfig=admin.kubeconfig", "--cache-dir=kube-cache", "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}").stdout)
}

// awaitLost waits until Kubernetes has noticed that some nodes are silent.
func (s *site) awaitLost(nodes ...string) {
	s.t.Helper()
	s.kubectl(append([]string{"wait", "--for=condition=Ready=Unknown", "--timeout=1m", "node"}, nodes...)...)
}

func (s *site) expectEmptyPlan(args ...string) {
	s.t.Helper()
	s.talosgen(0, append([]string{"plan", "--detailed-exitcode"}, args...)...)
}

// expectPrivate finds each file with a secret, which must be a state that only its owner can read.
func (s *site) expectPrivate(dirs ...string) {
	s.t.Helper()
	for _, dir := range dirs {
		err := filepath.WalkDir(s.path(dir), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			if !strings.Contains(entry.Name(), ".tfstate") {
				s.checkSecrets(path, string(must(os.ReadFile(path))))
			} else if mode := must(entry.Info()).Mode().Perm(); mode&0o077 != 0 {
				s.t.Errorf("%s has the mode %v", path, mode)
			}
			return nil
		})
		if err != nil {
			s.t.Fatal(err)
		}
	}
}
