package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/pem"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/talosgen/talosgen/internal/lab"
)

func TestLongFromTalos111ToTheNewest(t *testing.T) {
	s := smallSite(t)
	s.edit(`"1.13.9"`, `"1.11.5" # why not`, `"1.36.3"`, `"1.34.1"`)
	s.apply()
	s.seen = len(s.lab.Events())
	shows(t, "docs/upkeep.md", "text", s.talosgen(0, "versions").stdout)
	unreachable := s.lab.Inject(lab.Fault{Call: "factory GET /versions"})
	contains(t, s.talosgen(0, "versions").String(), "goes by the releases that talosgen knows", "Known: ", "4. Talos 1.14.1")
	unreachable.Release()

	s.edit("1.11.5", "1.13.9")
	s.refused("Go through Talos 1.11.6, then Talos 1.12.11, then Talos 1.13.9")
	s.edit("1.13.9", "1.11.5")

	type pair struct{ Talos, Kubernetes string }
	survey := func() (report struct{ Running, Path []pair }) {
		return decode[struct{ Running, Path []pair }](t, s.talosgen(0, "versions", "--json").stdout)
	}
	s.check(os.Chmod(s.path("cluster.hcl"), 0o600))
	for _, hop := range survey().Path {
		s.talosgen(0, "versions", "--next")
		contains(t, s.talosgen(1, "versions", "--next").stderr, "not applied yet")
		s.apply("--allow-downtime")
		s.equal("what runs", []pair{hop}, survey().Running)
	}
	contains(t, s.talosgen(0, "versions", "--next").stderr, "has the newest")
	contains(t, s.read("cluster.hcl"), `"1.14.1" # why not`, `"1.37.4"`)
	s.equal("the spec's mode", os.FileMode(0o600), must(os.Stat(s.path("cluster.hcl"))).Mode())
	s.equal("the deleted VMs", 0, s.count("deleted"))
	s.expectEmptyPlan()
}

func TestLongEachConcernIsRaised(t *testing.T) {
	s := smallSite(t)
	s.edit(`"8GiB"`, "\"8GiB\"\nextensions = [\"i915-ucode\"]")
	contains(t, s.apply().stderr, "Warning") // of which cron must not hear each time
	raises := func(words ...string) {
		t.Helper()
		contains(t, s.talosgen(2, "status", "--check").stdout, words...)
	}
	s.equal("the output while all is well", "", s.talosgen(0, "status", "--check").String())

	s.lab.Nodes().SetEtcdStatus(1900<<20, "")
	raises("1900MiB of its quota of 2GiB")
	s.lab.Nodes().SetEtcdStatus(0, "NOSPACE")
	raises("the alarm NOSPACE.")
	s.lab.Nodes().SetEtcdStatus(0, "")

	s.edit(`"8GiB"`, `"9GiB"`)
	raises("not as the spec says: worker-01")
	s.edit(`"9GiB"`, `"8GiB"`)

	state := s.read("tofu/terraform.tfstate")
	s.age(10 * 24 * time.Hour)
	raises("the kubeconfig's certificate", "the talosconfig's certificate")
	s.write("tofu/terraform.tfstate", state)
	s.ageAuthority("etcd", 100*24*time.Hour)
	raises("the certificate authority of etcd")
	s.write("tofu/terraform.tfstate", state)

	contains(t, s.with("PROXMOX_VE_API_TOKEN=").try(talosgen(t), "status", "--check").stdout, "Proxmox has not answered")

	s.check(s.lab.StopGuest(811))
	raises("not healthy: worker-01")
	s.check(s.lab.StopGuest(801))
	contains(t, s.talosgen(2, "status", "--check", "--json").stdout, `"kind": "etcd_no_quorum"`)
}

func TestLongASnapshotOfTheAddonRestores(t *testing.T) {
	s := smallSite(t)
	key := must(age.GenerateX25519Identity())
	s.write("age.key", key.String())
	s.secrets = append(s.secrets, key.String(), rand.Text())
	s.shell = s.with("S3_KEY_ID=backups", "S3_KEY="+s.secrets[len(s.secrets)-1])
	s.add(regexp.MustCompile(`age1\w+`).ReplaceAllString(examples("docs/upkeep.md")["hcl"][0], key.Recipient().String()))
	s.apply()
	contains(t, s.kubectl("get", "-n", "etcd-backup", "cronjobs,secrets,serviceaccounts.talos.dev", "-o", "name"), "cronjob.batch/etcd-backup", "secret/s3", "/talos-credentials")
	s.kubectl("create", "job", "-n", "etcd-backup", "now", "--from=cronjob/etcd-backup")

	// No pod runs in the lab, so the test does what the job does, with the job's role.
	s.kubectl("create", "configmap", "before")
	s.talosgen(0, "talosconfig", "job", "--role=os:etcd:backup")
	s.equal("the snapshot's exit code", 0, s.talosctlAs("job", 101, "etcd", "snapshot", "plain.snap").code)
	seal := func(name, content string) {
		var sealed bytes.Buffer
		w := must(age.Encrypt(&sealed, key.Recipient()))
		must(w.Write([]byte(content)))
		s.check(w.Close())
		s.write(name, sealed.String())
	}
	const name = "homelab-2026-03-01T06:00:00Z.snap.age"
	snapshot := s.read("plain.snap")
	seal(name, snapshot)
	seal("short.snap.age", snapshot[:len(snapshot)-4096])
	ca := strings.Split(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.authority("k8s").Leaf.Raw})), "\n")[1]
	other := strings.ReplaceAll(snapshot[:len(snapshot)-sha256.Size], ca, strings.ToLower(ca))
	sum := sha256.Sum256([]byte(other))
	seal("earlier/"+name, other+string(sum[:]))
	s.kubectl("create", "configmap", "after")

	s.talosgen(0, "backup", "whole.tar.gz")
	contains(t, s.talosgen(0, "backup", "--verify=whole.tar.gz").stdout, "is whole", "the state with the cluster's keys, the lock and a snapshot of etcd")
	whole := s.read("whole.tar.gz")
	for _, missing := range []int{1, 600, len(whole) / 2, len(whole)} {
		s.write("cut.tar.gz", whole[:len(whole)-missing])
		contains(t, s.talosgen(1, "backup", "--verify=cut.tar.gz").stderr, "cut.tar.gz")
	}
	contains(t, s.talosgen(1, "backup", "--verify=short.snap.age", "-i", "age.key").stderr, "does not match its checksum")

	s.check(s.lab.DeleteGuest(801))
	refusal := func(file string, args ...string) string {
		return s.talosgen(1, append([]string{"restore", file, "-i", "age.key", "--auto-approve"}, args...)...).stderr
	}
	contains(t, refusal(name), "add --etcd")
	contains(t, refusal("short.snap.age", "--etcd"), "does not match its checksum")
	contains(t, refusal("earlier/"+name, "--etcd"), "other keys")
	s.follow("docs/upkeep.md", 0, "talosgen restore", "echo homelab | talosgen restore")
	s.equal("the objects", "configmap/before\n", s.kubectl("get", "configmaps", "-o", "name"))
	s.equal("the health", true, s.status().Healthy)
}
