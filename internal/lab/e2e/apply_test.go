package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
)

var sevenNodes = []string{"cp-01", "cp-02", "cp-03", "worker-01", "worker-02", "worker-03", "worker-04"}

func TestLifeOfACluster(t *testing.T) {
	s := newSite(t)
	s.talosgen(0, "doctor")
	contains(t, s.talosgen(2, "plan", "--detailed-exitcode").stdout, "7 to create")
	contains(t, s.talosgen(1, "apply").stderr, "--auto-approve")
	if _, err := os.Stat(s.path("cluster.lock.hcl")); err == nil {
		t.Error("there is a lock, though nothing was approved")
	}
	s.expect()

	contains(t, s.apply().String(), "worker-04: creating the VM", "cp-01: healthy", "homelab is healthy", "talosgen kubeconfig")
	s.expect(append(joining(sevenNodes...), "cp-01 bootstrapped")...)
	if got := s.kubernetesNodes(); !slices.Equal(got, sevenNodes) {
		t.Errorf("kubectl lists %v", got)
	}
	s.run(talosgen(t), "talosconfig", "admin.talosconfig")
	contains(t, s.run(tool(t, "talosctl"), "--talosconfig=admin.talosconfig", "--nodes", s.lab.Address(101), "version").stdout, "v1.13.9")
	s.expectEmptyPlan()
	s.talosgen(0, "render", "--check")
	s.expectPrivate("tofu", "state")

	s.edit("count    = 4", "count    = 5")
	contains(t, s.apply().stdout, "1 to create, 7 unchanged")
	s.expect(joining("worker-05")...)

	s.edit("first_ip = 101", "first_ip = 101\nlabels = { rack = \"a\" }\ntags = [\"new\"]")
	contains(t, s.apply().stdout, "labels.rack: none → a", "tags: talosgen-homelab → new, talosgen-homelab")
	s.expect("cp-01 configured", "cp-02 configured", "cp-03 configured")

	s.edit("count    = 5", "count    = 4")
	s.refused("--allow-destroy worker-05")
	s.apply("--allow-destroy", "worker-05")
	s.expect("worker-05 down", "worker-05 deleted")
	if got := s.kubernetesNodes(); !slices.Equal(got, sevenNodes) {
		t.Errorf("kubectl lists %v", got)
	}

	destroy := func(answer string) error {
		cmd := s.command(talosgen(t), "destroy")
		cmd.Stdin = strings.NewReader(answer + "\n")
		return cmd.Run()
	}
	if destroy("yes") == nil || len(s.lab.Guests()) != 7 {
		t.Fatal("destroy went on without the cluster's name")
	}
	if err := destroy("homelab"); err != nil || len(s.lab.Guests())+len(s.lab.Volumes()) > 0 {
		t.Fatalf("destroy: %v; it left %v and %v", err, s.lab.Guests(), s.lab.Volumes())
	}
	contains(t, s.run("sh", "-c", "cat state/talosgen/backups/*/*before-destroy*").stdout, "talos_machine_secrets")

	s.apply()
	if got := s.kubernetesNodes(); !slices.Equal(got, sevenNodes) {
		t.Errorf("kubectl lists %v", got)
	}
}

func TestLongCreation(t *testing.T) {
	built := func(s *site) {
		s.t.Helper()
		s.expect(append(joining("cp-01", "worker-01"), "cp-01 bootstrapped")...)
		if got := s.kubernetesNodes(); len(got) != 2 {
			s.t.Errorf("kubectl lists %v", got)
		}
	}
	t.Run("Terraform", func(t *testing.T) {
		s, binary := smallSite(t), "--binary="+tool(t, "terraform")
		s.apply(binary)
		built(s)
		s.expectEmptyPlan(binary)
	})
	t.Run("Talos 1.9 with a password", func(t *testing.T) {
		s := smallSite(t)
		username, password := s.lab.Login()
		s.shell = s.with("PROXMOX_VE_API_TOKEN=", "PROXMOX_VE_USERNAME="+username, "PROXMOX_VE_PASSWORD="+password)
		s.edit(`"1.13.9"`, `"1.9.4"`, `"1.36.3"`, `"1.32.2"`)
		s.apply()
		built(s)
		s.expectEmptyPlan()
		s.expectPrivate("tofu")
	})
	t.Run("Talos 1.12 with other hardware", func(t *testing.T) {
		s := smallSite(t)
		s.edit(`"1.13.9"`, `"1.12.6"`, `"1.36.3"`, `"1.35.2"`,
			"first_ip = 111", "first_ip = 111\nbios = \"ovmf\"\ndisk_bus = \"virtio\"\nvga = \"serial0\"\nstartup_order = 2\nextensions = [\"btrfs\"]")
		s.apply()
		built(s)
		s.expectEmptyPlan()
	})
	t.Run("plain tofu", func(t *testing.T) {
		s, tofu := smallSite(t), tool(t, "tofu")
		s.talosgen(0, "render")
		module := s.in("tofu")
		module.run(tofu, "init")
		module.run(tofu, "apply", "-auto-approve", "-var=health_check=true")
		s.apply() // waits for Kubernetes, and has nothing else to do
		built(s)

		// Even without the guard, no VM is replaced or restarted.
		s.edit(`"1.13.9"`, `"1.13.8"`, `"8GiB"`, "\"16GiB\"\npatches = [{ machine = { env = { A = \"b\" } } }]")
		s.talosgen(0, "render")
		module.run(tofu, "apply", "-auto-approve")
		if s.count("down")+s.count("deleted") > 0 {
			t.Errorf("events: %v", s.lab.Events())
		}
		contains(t, s.talosgen(0, "status").stdout, "1.13.9 → 1.13.8", "a stop and start, for memory", "a config that is not in force: machine.env")

		// apply finds what waits, though tofu has nothing left to do.
		s.seen = len(s.lab.Events())
		s.rolls(1, map[string]int{"cp-01": 1, "worker-01": 2}, "--allow-downtime")
		s.expectEmptyPlan()
	})
}

func TestLongNoSecretInAnArgumentList(t *testing.T) {
	s := smallSite(t)
	s.write("spy", "#!/bin/sh\necho \"$@\" >>'"+s.path("arguments")+"'\nexec '"+tool(t, "tofu")+"' \"$@\"\n")
	s.run("chmod", "+x", "spy")
	s.secrets = append(s.secrets, "a passphrase for the test", "private.tfstate")
	s.shell = s.with("TALOSGEN_STATE_PASSPHRASE=a passphrase for the test")
	s.write("cluster.hcl", s.read("cluster.hcl")+"state {\n encrypt = true\n backend \"local\" {}\n}\n")
	s.apply("--binary=./spy", "--backend-config=path=private.tfstate")
	contains(t, s.read("arguments"), "init", "plan", "apply")
	s.checkSecrets("tofu's arguments", s.read("arguments"))
	s.checkSecrets("the state and its backups", s.run("sh", "-c", "cat tofu/private.tfstate state/talosgen/backups/*/*").stdout)
}
