package e2e

import (
	"os"
	"strings"
	"testing"

	"filippo.io/age"
)

func TestLongBackupAndRestore(t *testing.T) {
	for line, r := range releases {
		t.Run(line, func(t *testing.T) {
			s := runningSite(t, r, 1)
			key := must(age.GenerateX25519Identity())
			s.secrets = append(s.secrets, key.String())
			s.write("age.key", "\ufeff# saved on Windows\r\n "+key.String()+"\r\n")
			s.kubectl("create", "configmap", "before")
			s.talosgen(0, "backup", "sealed", "--recipient", key.Recipient().String())
			s.checkSecrets("the encrypted backup", s.read("sealed"))
			contains(t, s.talosgen(1, "backup", "sealed").stderr, "exists")
			contains(t, s.talosgen(0, "backup", "plain.tar.gz").stderr, "not encrypted")
			s.run("tar", "xzf", "plain.tar.gz", "secrets.yaml")
			s.run(tool(t, "talosctl"), "gen", "config", "homelab", "https://127.0.0.1:6443", "--with-secrets=secrets.yaml", "--output=generated")
			s.kubectl("create", "configmap", "after")
			s.edit("1 # workers", "2")
			s.apply() // neither the backup's state nor its Kubernetes has this worker
			s.seen = len(s.lab.Events())
			restore := func(code int, args ...string) result {
				t.Helper()
				return s.talosgen(code, append([]string{"restore", "sealed", "--identity=age.key", "--auto-approve"}, args...)...)
			}
			restored := func() {
				t.Helper()
				s.equal("the objects", "configmap/before\n", s.kubectl("get", "configmaps", "-o", "name"))
				s.apply()
				s.quorumLosses = s.lab.QuorumLosses()
				s.settled()
			}

			contains(t, s.talosgen(1, "restore", "sealed").stderr, "--identity")
			contains(t, restore(1).stderr, "the state is not lost")
			contains(t, restore(1, "--etcd").stderr, "etcd is healthy", "--allow-destroy cp-01,cp-02,cp-03")

			// The state alone: from the latest copy, over a damaged file.
			s.write("tofu/terraform.tfstate", `{"version": 4, "resou`)
			s.talosgen(0, "restore")
			s.expectEmptyPlan()
			s.expect()

			// All control planes are wiped, each in its own way, and this machine has lost all but the spec.
			s.check(s.lab.DeleteGuest(801))
			s.talosctl(102, "reset", "--graceful=false", "--reboot", "--wait=false", "--system-labels-to-wipe=STATE,EPHEMERAL")
			s.talosctl(103, "reset", "--graceful=false", "--reboot", "--wait=false", "--system-labels-to-wipe=EPHEMERAL")
			s.eventually(func() bool { return s.count("up") == 2 })
			s.refused("No control plane has the cluster's data", "restore --etcd")
			s.run("rm", "-r", "tofu", "state", "cluster.lock.hcl")
			contains(t, restore(0, "--etcd").stdout, "Restored cluster.lock.hcl", "Restored the state", "is back")
			restored()

			// One is left, without a quorum.
			s.kubectl("create", "configmap", "after")
			s.check(s.lab.DeleteGuest(801))
			s.check(s.lab.DeleteGuest(803))
			s.refused("etcd has no quorum")
			contains(t, restore(1, "--etcd").stderr, "--allow-destroy cp-02")
			restore(0, "--etcd", "--allow-destroy=cp-02")
			restored()
			if s.count("deleted") > 0 || strings.Count(s.read("events.jsonl"), `"worker-01","event":"down"`) != 2 { // a reboot for each restore
				t.Errorf("events: %v", s.lab.Events())
			}
		})
	}
}

func TestLongAnEncryptedStateIsRestored(t *testing.T) {
	s := smallSite(t)
	s.shell = s.with("TALOSGEN_STATE_PASSPHRASE=a passphrase for the test")
	s.add("state { encrypt = true }")
	s.write("tofu/mine.tf", `resource "talos_machine_secrets" "mine" {}`) // which is not the cluster's
	s.apply()
	archive := strings.TrimSpace(s.talosgen(0, "backup").stdout)
	contains(t, archive, ".tar.gz.age")
	for _, args := range [][]string{{"restore"}, {"restore", archive}} {
		s.check(os.Remove(s.path("tofu/terraform.tfstate")))
		s.talosgen(0, args...)
		s.checkSecrets("the state", s.read("tofu/terraform.tfstate"))
		s.equal("the health", true, s.status().Healthy)
	}
}
