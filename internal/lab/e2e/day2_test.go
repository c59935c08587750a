package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/lab"
)

type status struct {
	Healthy bool
	Nodes   []struct {
		Name, Power, Problem string
		Talos                struct{ Running, Wanted string }
		Pending              []string
	}
	Hosts []struct {
		Name            string
		Online, Drained bool
		CanLose         bool `json:"can_lose"`
	}
	Etcd struct {
		Quorum  bool
		Members []struct{ Healthy bool }
	}
	Certificates []struct {
		DaysLeft int `json:"days_left"`
	}
}

func (s *site) status() status {
	s.t.Helper()
	return decode[status](s.t, s.talosgen(0, "status", "--json").stdout)
}

func TestLongStatusRebootAndADeadHost(t *testing.T) {
	s := runningSite(t, releases["1.13"], 3)
	now := s.status()
	s.equal("the health", true, now.Healthy)
	for _, n := range now.Nodes {
		s.equal("what is pending on "+n.Name, []string{}, n.Pending)
	}
	spec := s.read("cluster.hcl")
	s.edit("1.13.8", "1.13.9", `"8GiB"`, `"9GiB"`, `"100GiB"`, "\"101GiB\"\nlabels = { a = \"b\" }", "3 # workers", "4")
	s.equal("what is pending", []string{"talos_version", "memory", "disks", "machine config"}, s.status().Nodes[3].Pending)
	contains(t, s.talosgen(0, "status").stdout, "1.13.8 → 1.13.9", "creation", "etcd: 3 of 3 members healthy", "The talosconfig expires in 36")

	// reboot leaves the spec's changes alone.
	s.talosgen(0, "reboot", "--auto-approve", "CP", "worker-02")
	s.equal("the events", tally{"down": times(1, "cp-01", "cp-02", "cp-03", "worker-02"), "up": times(1, "cp-01", "cp-02", "cp-03", "worker-02")}, s.judge(1))
	s.write("cluster.hcl", spec)
	contains(t, s.talosgen(1, "forget", "--auto-approve", "cp-03").stderr, "cp-03 is alive")

	// A dead host's calls hang. If status waited for them, it would never end.
	s.lab.SetOnline("pve-3", false)
	hanging := s.lab.Inject(lab.Fault{Call: "/nodes/pve-3/", Stall: true})
	now = s.status()
	hanging.Release()
	s.equal("the status", []any{false, "unknown", "running", true, false}, []any{now.Healthy, now.Nodes[2].Power, now.Nodes[0].Power, now.Etcd.Quorum, now.Etcd.Members[2].Healthy})
	contains(t, s.talosgen(0, "plan").stderr, "talosgen forget cp-03 worker-03")
	s.awaitLost("cp-03", "worker-03")
	contains(t, s.talosgen(0, "forget", "--auto-approve", "cp-03", "worker-03").stdout, "/etc/pve/nodes/pve-3/qemu-server/803.conf")
	s.equal("etcd's members", []string{"cp-01", "cp-02"}, s.lab.EtcdMembers())
	s.equal("the Node objects", []string{"cp-01", "cp-02", "worker-01", "worker-02"}, s.kubernetesNodes())

	s.check(s.lab.DeleteGuest(803))
	s.check(s.lab.DeleteGuest(813))
	s.seen = len(s.lab.Events())
	s.edit(`, "pve-3"]`, "]")
	s.equal("the new VMs", times(1, "cp-03", "worker-03"), s.rolls(1, nil)["created"])
	s.settled()
}

// authority is one of the state's.
func (s *site) authority(name string) tls.Certificate {
	m := regexp.MustCompile(`"` + name + `": ?\{\s*"cert": ?"([^"]+)",\s*"key": ?"([^"]+)"`).FindStringSubmatch(s.read("tofu/terraform.tfstate"))
	key := strings.ReplaceAll(string(must(base64.StdEncoding.DecodeString(m[2]))), "ED25519 ", "")
	return must(tls.X509KeyPair(must(base64.StdEncoding.DecodeString(m[1])), []byte(key)))
}

// ageAuthority signs one again, so that it ends at another time.
func (s *site) ageAuthority(name string, left time.Duration) {
	ca := s.authority(name)
	encode := func(der []byte) string {
		return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	ca.Leaf.NotAfter = time.Now().Add(left)
	aged := must(x509.CreateCertificate(rand.Reader, ca.Leaf, ca.Leaf, ca.Leaf.PublicKey, ca.PrivateKey))
	s.write("tofu/terraform.tfstate", strings.ReplaceAll(s.read("tofu/terraform.tfstate"), encode(ca.Leaf.Raw), encode(aged)))
}

// age signs the state's client certificates again, so that they end at another time.
func (s *site) age(left time.Duration) {
	s.t.Helper()
	text := s.read("tofu/terraform.tfstate")
	for _, m := range regexp.MustCompile(`"client_certificate": ?"([^"]+)"`).FindAllStringSubmatch(text, -1) {
		block, _ := pem.Decode(must(base64.StdEncoding.DecodeString(m[1])))
		cert, ca := must(x509.ParseCertificate(block.Bytes)), s.authority("os")
		if cert.CheckSignatureFrom(ca.Leaf) != nil {
			ca = s.authority("k8s")
		}
		cert.NotBefore, cert.NotAfter = time.Now().AddDate(-1, 0, 0), time.Now().Add(left)
		block.Bytes = must(x509.CreateCertificate(rand.Reader, cert, ca.Leaf, cert.PublicKey, ca.PrivateKey))
		text = strings.ReplaceAll(text, m[1], base64.StdEncoding.EncodeToString(pem.EncodeToMemory(block)))
	}
	s.write("tofu/terraform.tfstate", text)
}

func TestLongCertificatesAreRenewed(t *testing.T) {
	s := smallSite(t)
	s.apply()
	s.seen = len(s.lab.Events())
	for left, words := range map[time.Duration]string{250 * time.Hour: "expires in 10 days", -time.Hour: "has expired"} {
		s.age(left)
		contains(t, s.talosgen(0, "status").stdout, "The kubeconfig "+words, "The talosconfig "+words, "1 of 1 member healthy")
		contains(t, s.apply().stdout, "the talosconfig's certificate: renewed", "the kubeconfig's certificate: renewed")
		s.expect()
		for _, c := range s.status().Certificates {
			s.equal("a year is left", true, c.DaysLeft > 360)
		}
		s.equal("the Node objects", []string{"cp-01", "worker-01"}, s.kubernetesNodes())
		contains(t, s.talosctl(101, "version"), "v1.13.9")
	}
	s.expectEmptyPlan()
}
