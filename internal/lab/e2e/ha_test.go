//go:build linux

package e2e

import (
	"net/netip"
	"testing"
)

func TestLongProxmoxHA(t *testing.T) {
	s := stageSite(t, 3, 1)
	s.add(onSharedStorage)
	s.set("worker", "ha = true", `hosts = ["pve-2", "pve-3"]`)
	s.grantPrinted()
	s.build()
	s.equal("what HA wants", "started", s.guest(811).HA)
	home := s.guest(811).Host

	s.play("a failover", func(s *scene) {
		s.lab.SetOnline(home, false)
		s.eventually(func() bool { return s.guest(811).Host != home && s.guest(811).Running })
		s.expectEmptyPlan()
		s.lab.SetOnline(home, true)
		s.eventually(func() bool { return s.status().Healthy })
		moved := s.places()
		s.seen = len(s.lab.Events())
		contains(s.t, s.apply().stderr, "worker-01 has been moved to pve-1, and stays there")
		contains(s.t, s.talosgen(0, "status").stdout, "pve-1 (from "+home+")")
		s.expect()
		s.equal("the VMs", moved, s.places())
		s.settled()
	})
	s.play("a resize", func(s *scene) {
		memory, before := s.raiseMemory(), s.places()
		s.rolls(1, times(1, "worker-01"))
		s.equal("the memory", memory, s.guest(811).Config["memory"])
		s.equal("what HA wants", "started", s.guest(811).HA)
		s.equal("the VMs", before, s.places())
		s.settled()
	})
	s.play("a drain and a return", func(s *scene) {
		before := s.places()
		for _, flag := range []string{"--no-migrate=false", "--no-migrate"} {
			s.talosgen(0, "host", "drain", "pve-1", "--auto-approve", flag)
			s.equal("whether it runs on pve-1", false, s.guest(811).Running && s.guest(811).Host == "pve-1")
			s.talosgen(0, "host", "return", "pve-1", "--auto-approve")
			s.equal("the VMs", before, s.places())
		}
		s.settled()
	})
	s.play("the spec names its host", func(s *scene) {
		s.set("worker", `node "worker-01" { host = "`+home+`" }`)
		s.rolls(1, nil)
		s.equal("its host", home, s.guest(811).Host)
		s.settled()
	})
	s.play("a rebuild", func(s *scene) {
		s.apply("--replace=worker-01", "--allow-destroy=worker-01")
		s.equal("what HA wants", "started", s.guest(811).HA)
		s.settled()
	})
	s.play("control planes are kept apart only if a host is spare", func(s *scene) {
		s.set("cp", "ha = true")
		s.rolls(1, nil)
		s.equal("the rules", 0, len(s.lab.Proxmox().HARules()))
		s.lab.Proxmox().AddHost("pve-4", netip.Addr{})
		s.edit(`"pve-1", "pve-2", "pve-3"]`, `"pve-1", "pve-2", "pve-3", "pve-4"]`)
		s.grantPrinted()
		s.rolls(1, nil)
		s.equal("the rules", map[string]string{"talosgen-homelab": "vm:801,vm:802,vm:803"}, s.lab.Proxmox().HARules())
		s.apply("--replace=cp-02", "--allow-destroy=cp-02")
		s.equal("the rules", map[string]string{"talosgen-homelab": "vm:801,vm:802,vm:803"}, s.lab.Proxmox().HARules())
		s.settled()
	})
	s.talosgen(0, "stop", "--auto-approve")
	s.equal("what HA wants", "stopped", s.guest(801).HA)
	s.talosgen(0, "start", "--auto-approve")
	s.talosgen(0, "destroy", "--auto-approve")
	s.equal("the guests and rules", 0, len(s.lab.Guests())+len(s.lab.Proxmox().HARules()))
}

// A failover leaves on the old host all that tofu has recorded there: the template, the firewall's options, and the holder of a kept disk.
func TestLongLivingWithoutAHost(t *testing.T) {
	s := stageSite(t, 1, 1)
	s.add(onSharedStorage)
	s.edit("image {", "image {\nsource = \"template\"\nfirst_template_id = 900", `network "lan" {`, "network \"lan\" {\nfirewall = true")
	s.set("worker", "ha = true", `hosts = ["pve-2", "pve-3"]`, `security_groups = ["kubernetes"]`, "data_disk \"data\" {\nsize = \"10GiB\"\nkeep = true\n}")
	disk := s.build().keptDisk()
	home := s.guest(811).Host

	s.talosgen(0, "host", "drain", home, "--no-migrate", "--auto-approve")
	s.expectEmptyPlan()
	s.talosgen(0, "host", "return", home, "--auto-approve")

	s.lab.SetOnline(home, false)
	s.eventually(func() bool { return s.guest(811).Host != home && s.status().Healthy })
	contains(t, s.talosgen(0, "plan", "--json", "--detailed-exitcode").stdout, `"absent_hosts"`, home)
	memory := s.raiseMemory()
	s.apply()
	s.equal("the memory", memory, s.guest(811).Config["memory"])
	spec := s.read("cluster.hcl")
	s.edit("data_disk \"data\" {\nsize = \"10GiB\"\nkeep = true\n}", "")
	contains(t, s.talosgen(1, "apply", "--auto-approve").stderr, "--allow-destroy worker-01")
	s.write("cluster.hcl", spec)

	// The host is given up, and the holder's file is moved as the manual says.
	s.check(s.lab.Proxmox().MoveConfig(s.lab.Guests()[len(s.lab.Guests())-1].ID, "pve-1"))
	s.edit(`["pve-1", "pve-2", "pve-3"]`, `["pve-1"]`, `hosts = ["pve-2", "pve-3"]`, "")
	s.apply()
	s.apply()
	s.expectEmptyPlan()
	s.equal("the disk", disk, s.keptDisk())
}
