//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

// withoutSpec removes the lab's spec, and gives the addresses of Proxmox and the factory.
func (s *site) withoutSpec() (endpoint, factory string) {
	urls := regexp.MustCompile(`https://[^"]+`).FindAllString(s.read("cluster.hcl"), 2)
	s.run("rm", "cluster.hcl")
	return urls[0], urls[1]
}

func TestLongInitGivesASpecThatBuilds(t *testing.T) {
	s := newSite(t)
	endpoint, factory := s.withoutSpec()
	s.check(s.lab.AddGuest(lab.Guest{ID: 850, Host: "pve-1", Name: "stranger"}))
	s.lab.SetContent("local-lvm", "rootdir")
	s.lab.SetOnline("pve-3", false)
	contains(t, s.talosgen(0, "init", "--endpoint", endpoint, "--control-planes=1", "--workers=1").stderr, "for your site: vip and first_ip.")
	contains(t, strings.Join(strings.Fields(s.read("cluster.hcl")), " "), `hosts = ["pve-1", "pve-2"]`, `cidr = "`+s.lab.Address(0)+`/24"`, "first_id = 901", `datastore = "shared"`)
	s.add(`image { factory_url = "` + factory + `" }`)
	s.grantPrinted()
	s.apply()
	s.equal("the nodes", []string{"cp-01", "worker-01"}, s.kubernetesNodes())
}

func TestInitLetsAPersonChoose(t *testing.T) {
	s := newSite(t)
	endpoint, _ := s.withoutSpec()
	s.check(s.lab.AddGuest(lab.Guest{ID: 811, Host: "pve-1", Name: "stranger"}))
	s.answering(": ", []string{"7", "3, PVE-1", "2 1", "vmbr1", "2", "shared", ""}, "init", "--endpoint", endpoint)
	contains(t, strings.Join(strings.Fields(s.read("cluster.hcl")), " "),
		`hosts = ["pve-3", "pve-1"]`, `bridge = "vmbr1"`, `image { datastore = "shared" shared = true }`, "first_id = 901", "first_id = 911")

	// A token that sees nothing still learns which IDs are taken.
	s.lab.SetACL(map[string][]string{})
	contains(t, s.talosgen(0, "init", "-f", "blind.hcl", "--endpoint", endpoint).stderr, "no bridge that all hosts have, and no datastore")
	contains(t, s.read("blind.hcl"), "first_id = 901")

	s.lab.SetOnline("pve-1", false)
	contains(t, s.talosgen(0, "init", "-f", "offline.hcl", "--endpoint", endpoint).stderr, "could not be asked", "only examples")
}
