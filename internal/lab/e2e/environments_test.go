package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualsEnvironments has the base and the staging spec of the manual, and a production spec like that.
func manualsEnvironments(sh *shell, fillings ...string) {
	files, fill := examples("docs/environments.md")["hcl"], strings.NewReplacer(fillings...).Replace
	sh.write("base.hcl", fill(files[0]))
	sh.write("staging/cluster.hcl", fill(files[1]))
	sh.write("production/cluster.hcl", strings.NewReplacer("staging", "production", `.20"`, `.40"`, "= 21", "= 41", "= 31", "= 51").Replace(fill(files[1])))
}

func TestManualsEnvironments(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	manualsEnvironments(sh)
	shows(t, "docs/environments.md", "text", sh.run("sh", "-c", "find * -type f | sort").stdout)
	shows(t, "docs/environments.md", "console", "$ talosgen explain worker-01.memory -f staging\n"+sh.run(talosgen(t), "explain", "worker-01.memory", "-f", "staging").stdout)
}

func TestLongTwoEnvironmentsInOneLab(t *testing.T) {
	s := newSite(t)
	own := func(pattern string) string { return regexp.MustCompile(pattern).FindString(s.read("cluster.hcl")) }
	manualsEnvironments(s.shell, `endpoint = "192.168.1.10"`, own(`endpoint = .*`), "192.168.1.", strings.TrimSuffix(s.lab.Address(1), "1"), "defaults {", own(`image \{[^}]*\}`)+"\ndefaults {")
	particular := regexp.MustCompile(`(vm_id|macs) .*|127\.0\.\d+\.\d+|LS0t\S+`)
	var seen []string
	for _, name := range []string{"staging", "production"} {
		s.equal("the lines of a spec", 15, strings.Count(s.read(name+"/cluster.hcl"), "\n"))
		s.apply("-f", name)
		found := particular.FindAllString(s.read(name+"/cluster.lock.hcl")+s.run(talosgen(t), "kubeconfig", "-f", name).stdout+s.run(talosgen(t), "talosconfig", "-f", name).stdout, -1)
		if len(found) < 10 || slices.ContainsFunc(found, func(value string) bool { return slices.Contains(seen, value) }) {
			t.Errorf("%s has too few IDs, addresses and keys of its own:\n%s", name, s.read(name+"/cluster.lock.hcl"))
		}
		seen = found
	}
	s.equal("the VMs", 4, len(s.lab.Guests()))
	s.talosgen(0, "destroy", "--auto-approve", "-f", "staging")
	s.equal("the VMs", 2, len(s.lab.Guests()))
	s.talosgen(0, "status", "--check", "-f", "production")
	s.expectEmptyPlan("-f", "production")
}
