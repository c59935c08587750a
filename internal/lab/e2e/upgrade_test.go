//go:build linux

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

func TestLongAKubernetesUpgradeIsCareful(t *testing.T) {
	s := stageSite(t, 3, 1)
	s.edit(`"1.36.3"`, `"1.35.2"`)
	s.build()
	fleet := s.lab.Nodes()
	s.play("an image that cannot be had stops it before any node", func(s *scene) {
		fleet.SetMissingImage("kube-scheduler:v1.36")
		defer fleet.SetMissingImage("")
		s.edit(`"1.35.2"`, `"1.36.3"`)
		contains(s.t, s.talosgen(1, "apply", "--auto-approve").stderr, "cannot pull", "kube-scheduler:v1.36.3")
		s.expect()
		s.undo()
	})
	s.play("an installer that cannot be had costs no pod", func(s *scene) {
		fleet.SetMissingImage("v1.13.8")
		defer fleet.SetMissingImage("")
		s.edit(`"1.13.9"`, `"1.13.8"`)
		output := s.talosgen(1, "apply", "--auto-approve").stderr
		if contains(s.t, output, "cannot pull"); strings.Contains(output, "draining") {
			s.t.Errorf("a node was drained:\n%s", output)
		}
		s.expect()
		s.undo()
	})
	s.play("each API server serves before the next restarts", func(s *scene) {
		fleet.SetAPIServerStart(25 * time.Second)
		fleet.FewestAPIServers()
		s.edit(`"1.35.2"`, `"1.36.3"`)
		s.rolls(1, nil)
		s.equal("the fewest API servers", 2, fleet.FewestAPIServers())
		fleet.SetAPIServerStart(time.Second / 5)
	})
	s.play("a new DNS domain reaches CoreDNS", func(s *scene) {
		s.edit("vip ", "dns_domain = \"c.local\"\nvip ")
		s.refused("The DNS domain changes", "--allow-downtime")
		s.apply("--allow-downtime")
		contains(s.t, s.admin("-n", "kube-system", "get", "configmap", "coredns", "-o", "jsonpath={.data}"), "kubernetes c.local ")
	})
}

func TestLongTalos114(t *testing.T) {
	s := stageSite(t, 3, 1).build()
	all := append(slices.Clone(controlPlanes), "worker-01")
	deprecated := s.lab.Inject(lab.Fault{Call: "^talos (Upgrade|ImagePull)$"})
	defer deprecated.Release()
	s.play("up", func(s *scene) {
		s.edit(`"1.13.9"`, `"1.14.1"`, `"1.36.3"`, `"1.37.0"`)
		s.equal("the upgrades", times(1, all...), s.rolls(1, times(1, all...))["upgraded"])
		contains(s.t, s.read("tofu/terraform.tfvars"), `config_contract    = "1.13"`)
		s.settled()
	})
	s.play("a config that is in force at once still gets its reboot, after a kill too", func(s *scene) {
		s.set("worker", `patches = [{ machine = { files = [{ path = "/var/a", op = "create", permissions = 420, content = "b" }] } }]`)
		s.killedOnceConfigured("worker-01")
		s.rolls(1, times(1, "worker-01"))
		contains(s.t, s.lab.Conditions()["worker-01"].Booted, "/var/a")
	})
	s.play("not down across etcd", func(s *scene) {
		s.edit(`"1.14.1"`, `"1.13.9"`, `"1.37.0"`, `"1.36.3"`)
		s.refused("cannot go back to Talos 1.13.9", "talosctl etcd downgrade")
		s.undo()
	})
}

func TestLongAReleaseThatBreaksTheAPICanBeUndone(t *testing.T) {
	for line, r := range releases {
		t.Run(line, func(t *testing.T) {
			s := stageSite(t, 1, 1)
			s.edit(`"1.13.9"`, `"`+r.talos+`"`, `"1.36.3"`, `"`+r.kubernetes+`"`)
			s.build().lab.Nodes().SetReleaseWithoutAPI("v" + r.nextTalos)
			s.edit(r.talos, r.nextTalos)
			s.impatient()
			s.talosgen(1, "apply", "--auto-approve", "--allow-downtime")

			// etcd is well meanwhile, and says so to whoever asks the node itself.
			s.equal("the quorum", true, s.status().Etcd.Quorum)
			s.talosgen(0, "backup", "backup.tar.gz")

			s.edit(r.nextTalos, r.talos, `"8s"`, `"2m"`)
			s.apply("--allow-downtime")
			s.quorumLosses = s.lab.QuorumLosses()
			s.settled()
		})
	}
}

func TestLongWhatTalosReadsAtBoot(t *testing.T) {
	s := stageSite(t, 1, 1)
	s.edit("vip ", "config_contract = \"1.11\"\nvip ")
	s.set("worker", `kernel_args = ["quiet"]`)
	s.build()
	s.play("kernel arguments outlast an upgrade under GRUB", func(s *scene) {
		s.set("worker", `extensions = ["btrfs"]`)
		s.rolls(1, times(1, "worker-01"))
		s.equal("the arguments", []string{"quiet"}, s.lab.Conditions()["worker-01"].KernelArgs)
	})
	s.play("a flag of etcd takes a reboot", func(s *scene) {
		s.set("cp", `patches = [{ cluster = { etcd = { extraArgs = { log-level = "warn" } } } }]`)
		s.refused("--allow-downtime")
		s.rolls(1, times(1, "cp-01"), "--allow-downtime")
		contains(s.t, s.lab.Conditions()["cp-01"].Booted, "log-level")
	})
	s.play("the only API server restarts with a warning", func(s *scene) {
		s.edit(`"1.36.3"`, `"1.36.4"`)
		contains(s.t, s.apply().String(), "The only API server restarts")
	})
	s.play("another firmware takes a new VM", func(s *scene) {
		s.set("worker", `bios = "ovmf"`)
		s.refused("--allow-destroy worker-01")
		s.apply("--allow-destroy=worker-01")
		s.expectInService("worker-01")
	})
}
