//go:build linux

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// stageSite is a site for scenes, not yet built. Like a runningSite, it has places to set lines in.
// Its check can be paused, and each checkout of it has the same state.
func stageSite(t *testing.T, controlPlanes, workers int) *site {
	t.Helper()
	s := newSite(t)
	s.edit("count    = 3", fmt.Sprint("count = ", controlPlanes, " # control planes"), "count    = 4", fmt.Sprint("count = ", workers, " # workers"),
		"first_ip = 101", "first_ip = 101\n#cp#", "first_ip = 111", "first_ip = 111\n#worker#")
	s.add("rollout {\nnode_timeout = \"2m\"\n" + pausingCheck + "\n#rollout#\n}")
	s.add(fmt.Sprintf("state {\nbackend \"local\" { path = %q }\n}", s.path(stateFile)))
	return s
}

const stateFile = "tofu/terraform.tfstate"

// build applies for the first time, and leaves a kubeconfig for admin.
func (s *site) build() *site {
	s.t.Helper()
	s.apply("--parallelism=8")
	s.kubernetesNodes()
	return s
}

// scene is a subtest on a cluster that others use before and after it. It must leave that cluster
// as its spec says, but for VMs that are off.
type scene struct {
	*site
	// These are the files as the scene found them.
	spec, lock, state string
}

// play runs a scene. After one that fails it mends the cluster, so that the next may still tell something.
func (s *site) play(name string, test func(s *scene)) {
	s.t.Helper()
	s.seen, s.quorumLosses = len(s.lab.Events()), s.lab.QuorumLosses()
	before := &scene{s, s.read("cluster.hcl"), s.read("cluster.lock.hcl"), s.read(stateFile)}
	passed := s.t.(*testing.T).Run(name, func(t *testing.T) {
		own := *s
		own.shell = &shell{t, s.dir, s.env}
		test(&scene{&own, before.spec, before.lock, before.state})
	})
	s.startAll()
	if !passed {
		before.undo()
		var names []string
		for _, g := range s.lab.Guests() {
			names = append(names, g.Name)
		}
		r := s.try(talosgen(s.t), "apply", "--auto-approve", "--timeout=1m", "--allow-downtime", "--allow-destroy="+strings.Join(names, ","))
		if r.code != 0 {
			s.t.Fatalf("the cluster is of no use to the scenes after %q:\n%s", name, r)
		}
	}
}

// undo takes back the scene's edits, as git would.
func (s *scene) undo() {
	s.write("cluster.hcl", s.spec)
	s.write("cluster.lock.hcl", s.lock)
}

// unsave puts the earlier state back, which is what a kill leaves before tofu has saved.
func (s *scene) unsave() { s.write(stateFile, s.state) }

// checkout is a colleague's copy of the spec and the lock, in another folder.
func (s *site) checkout() *site {
	s.t.Helper()
	other := *s
	other.shell = &shell{s.t, s.t.TempDir(), s.env}
	for _, name := range []string{"cluster.hcl", "cluster.lock.hcl"} {
		other.write(name, s.read(name))
	}
	return &other
}

// colleague is a checkout with its module, which all commands but plan and apply need.
func (s *site) colleague() *site {
	s.t.Helper()
	other := s.checkout()
	other.talosgen(0, "render")
	return other
}

// impatient has the run give up soon on a node that is down.
func (s *site) impatient() { s.edit(`node_timeout = "2m"`, `node_timeout = "8s"`) }

var workersMemory = regexp.MustCompile(`memory   = "(\d+)GiB"`)

// raiseMemory gives the workers another GiB, and returns their new memory as Proxmox writes it.
func (s *site) raiseMemory() string {
	m := workersMemory.FindStringSubmatch(s.read("cluster.hcl"))
	gib := must(strconv.Atoi(m[1])) + 1
	s.edit(m[0], fmt.Sprintf(`memory   = "%dGiB"`, gib))
	return strconv.Itoa(gib << 10)
}

// admin runs kubectl with the kubeconfig that build has left, and so works while a run holds the folder.
func (s *site) admin(args ...string) string {
	s.t.Helper()
	return s.run(tool(s.t, "kubectl"), append([]string{"--kubeconfig=admin.kubeconfig", "--cache-dir=kube-cache"}, args...)...).stdout
}

func (s *site) isCordoned(node string) bool {
	s.t.Helper()
	return s.admin("get", "node", node, "-o", "jsonpath={.spec.unschedulable}") == "true"
}

// isUp goes by the lab's record.
func (s *site) isUp(node string) bool {
	for _, e := range slices.Backward(s.lab.Events()) {
		if e.Node == node && (e.Event == "up" || e.Event == "down") {
			return e.Event == "up"
		}
	}
	return false
}

// expectInService holds a node to being up and uncordoned.
func (s *site) expectInService(node string) {
	s.t.Helper()
	if !s.isUp(node) {
		s.t.Errorf("%s was left down", node)
	} else if s.isCordoned(node) {
		s.t.Errorf("%s was left cordoned", node)
	}
}

// expectNone holds the record since the scene began to having no event of these kinds.
func (s *site) expectNone(kinds ...string) {
	s.t.Helper()
	for _, e := range s.lab.Events()[s.seen:] {
		if slices.Contains(kinds, e.Event) {
			s.t.Errorf("there is the event %q of %s", e.Event, e.Node)
		}
	}
}
