package e2e

import (
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
)

// grantPrinted leaves the lab's token just the privileges that --print-setup would give it.
func (s *site) grantPrinted() map[string][]string {
	s.t.Helper()
	script := s.talosgen(0, "doctor", "--print-setup").stdout
	s.write("setup.sh", script)
	s.run("sh", "-n", "setup.sh")
	roles, acl := map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(script) {
		if words := strings.Fields(line); strings.HasPrefix(line, "pveum role add") && roles[words[3]] == nil {
			roles[words[3]] = strings.Split(words[5], ",")
		} else if strings.HasPrefix(line, "pveum acl modify") {
			acl[words[3]] = append(acl[words[3]], roles[words[7]]...)
		}
	}
	s.lab.SetACL(acl)
	return acl
}

func TestLongPrintedPrivilegesAreEnough(t *testing.T) {
	s := smallSite(t)
	s.edit("first_ip = 111", "first_ip = 111\nstartup_order = 1\nhosts = [\"pve-2\"]")
	s.edit("proxmox {", "proxmox {\nresource_pool = \"homelab\"")
	acl := s.grantPrinted()
	s.talosgen(0, "doctor")
	s.apply()
	s.edit(`hosts = ["pve-2"]`, `hosts = ["pve-1"]`)
	contains(t, s.apply().stdout, "host: pve-2 → pve-1")
	if s.count("down") > 0 {
		t.Errorf("a move restarted a node: %v", s.lab.Events())
	}
	s.talosgen(0, "destroy", "--auto-approve")
	s.talosgen(0, "doctor") // the pool and the VMs have taken no privilege along

	delete(acl, "/nodes/pve-1")
	delete(acl, "/") // where Sys.Modify allows a download too
	s.lab.SetACL(acl)
	contains(t, s.talosgen(1, "doctor").stdout, "needs Sys.AccessNetwork on /nodes/pve-1")
	s.refused("needs Sys.AccessNetwork")
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	s := newSite(t)
	for env, words := range map[string]string{
		"SSL_CERT_FILE=/dev/null":                         "cannot be verified",
		"PROXMOX_VE_API_TOKEN=":                           "no Proxmox credentials",
		"PROXMOX_VE_API_TOKEN=secret-only":                "is not a token",
		"PROXMOX_VE_API_TOKEN=" + s.lab.Token() + "wrong": "refused the credentials",
		"PATH=" + s.dir:                                   "talosgen install tofu",
	} {
		other := &site{shell: s.with(env, "XDG_CACHE_HOME="+s.dir), secrets: append(s.secrets, "secret-only")}
		contains(t, other.talosgen(1, "doctor").stdout, words)
	}

	s.lab.SetContent("local", "iso")
	s.lab.SetOnline("pve-3", false)
	s.edit(`"pve-3"]`, `"pve-3", "pve-4"]`, `"8GiB"`, "\"1TiB\"\ndisk_format = \"qcow2\"", `"100GiB"`, `"100TiB"`,
		"first_ip = 101", "first_ip = 101\ndatastore = \"tank\"", `network "lan" {`, "network \"lan\" {\nbridge = \"vmbr9\"")
	failures := []string{"pvesm set local --content iso,import", "It is offline", "Proxmox has no such host", "takes only raw disks", "datastore tank on pve-1", "bridge vmbr9 on pve-1"}
	contains(t, s.talosgen(1, "doctor").stdout, append(failures, "take 1028GiB of memory", "take 100TiB when full")...)
	s.refused(failures...)
}

func TestLongProviderErrorsNameTheirNodeAndRemedy(t *testing.T) {
	s := smallSite(t)
	for _, c := range []struct{ call, message, subject, remedy string }{
		{"/download-url", "storage 'local' does not support content-type 'import'", "pve-1: ", "does not allow import content"},
		{"^POST .*/qemu$", "Permission check failed (/vms/801, VM.Allocate)", "cp-01: ", "talosgen doctor"},
		{"^POST .*/qemu$", "can't lock file '/var/lock/pve-manager/pve-storage-local-lvm' - got timeout", "worker-01: ", "--parallelism 1"},
	} {
		fault := s.lab.Inject(lab.Fault{Call: c.call, Message: c.message})
		_, failure, _ := strings.Cut(s.talosgen(1, "apply", "--auto-approve").stderr, "Error:")
		contains(t, failure, c.subject, c.remedy)
		fault.Release()
	}
}
