package e2e

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// TestLongMachineSettings takes a worker with devices, a balloon, protection and annotations through its life.
func TestLongMachineSettings(t *testing.T) {
	s := smallSite(t)
	const gpu = `pci "igpu" { mdev = "i915-GVTg_V5_4" }`
	s.edit("first_ip = 101", "first_ip = 101\nhosts = [\"pve-1\"]\n"+gpu, "first_ip = 111", `first_ip = 111
hosts = ["pve-1"] # of the worker
min_memory = "2GiB"
protection = true
annotations = { "example.net/tags" = "[\"a\": $${b}]", "example.net/on" = true }
usb "zigbee" { usb3 = true }
`+gpu+" # of the worker")
	s.grantPrinted()
	contains(t, s.talosgen(0, "doctor").stdout, "usb zigbee", "can make 2 more of i915-GVTg_V5_4")
	s.apply()
	s.expectEmptyPlan()
	config := s.guest(811).Config
	contains(t, config["usb0"]+config["hostpci0"], "mapping=zigbee", "usb3=1", "mdev=i915-GVTg_V5_4")
	s.equal("the balloon and the protection", "2048 1", config["balloon"]+" "+config["protection"])
	annotations := func() map[string]string {
		all := decode[map[string]string](t, s.kubectl("get", "node", "worker-01", "-o", "jsonpath={.metadata.annotations}"))
		maps.DeleteFunc(all, func(key, _ string) bool { return !strings.HasPrefix(key, "example.net/") })
		return all
	}
	s.equal("the annotations", map[string]string{"example.net/tags": `["a": ${b}]`, "example.net/on": "true"}, annotations())
	contains(t, s.talosgen(0, "doctor").stdout, "the nodes on pve-1 run with i915-GVTg_V5_4")

	s.edit(gpu+" # of the worker", "", `min_memory = "2GiB"`, "", `, "example.net/on" = true`, "")
	s.seen = len(s.lab.Events())
	s.rolls(1, times(1, "worker-01"))
	s.equal("the balloon and the annotations", []any{"0", 1}, []any{s.guest(811).Config["balloon"], len(annotations())})

	// Proxmox would refuse to move it while it runs.
	s.edit(`["pve-1"] # of the worker`, `["pve-2"]`)
	s.grantPrinted()
	s.rolls(1, times(1, "worker-01"))
	s.equal("the host", "pve-2", s.guest(811).Host)
	s.talosgen(0, "host", "drain", "pve-2", "--auto-approve", "--allow-downtime")
	s.equal("the host during its drain", "pve-2 false", s.guest(811).Host+" "+strconv.FormatBool(s.isUp("worker-01")))
	s.talosgen(0, "host", "return", "pve-2", "--auto-approve")
	s.settled()

	s.edit("protection = true", "protection = false\ndatastore = \"shared\"")
	s.refused("protection is on", "apply protection = false by itself")
	s.edit("protection = false\ndatastore = \"shared\"", "protection = true")
	contains(t, s.talosgen(1, "destroy", "--auto-approve").String(), "protection is on")

	// Each of the two remedies works.
	s.byHand(http.MethodPut, 811, "config?protection=0")
	s.rolls(1, times(1, "worker-01"), "--replace=worker-01", "--allow-destroy=worker-01")
	s.equal("the new VM's protection", "1", s.guest(811).Config["protection"])
	s.edit("protection = true", "protection = false")
	s.rolls(1, nil)
	s.talosgen(0, "destroy", "--auto-approve")
	s.equal("the VMs left", 0, len(s.lab.Guests()))
}

// TestLongNodesOnSomeNetworks takes away and gives back a NIC that comes before the primary one, on clones of a template.
func TestLongNodesOnSomeNetworks(t *testing.T) {
	s := smallSite(t)
	s.edit("image {", "image {\nsource = \"template\"\nfirst_template_id = 900",
		`network "lan" {`, "network \"storage\" {\nbridge = \"vmbr1\"\nvlan = 7\nmtu = 9000\ncidr = \""+s.lab.SecondAddress(0)+"/24\"\n}\nnetwork \"lan\" {\nprimary = true",
		"first_ip = 101", "first_ip = 101\nnetworks = [\"lan\"]\nprotection = true\nmin_memory = \"2GiB\"\nusb \"zigbee\" {}", "first_ip = 111", "first_ip = 111\n#networks#")
	s.apply()
	s.expectEmptyPlan()
	nics := func(id int) []string {
		c := s.guest(id).Config
		return []string{c["net0"], c["ipconfig0"], c["net1"], c["ipconfig1"]}
	}
	plane, both := s.guest(801).Config, nics(811)
	contains(t, plane["ipconfig0"]+plane["usb0"], s.lab.Address(101), "mapping=zigbee")
	s.equal("a clone's second NIC, protection and balloon", []string{"", "1", "2048"}, []string{plane["net1"], plane["protection"], plane["balloon"]})
	contains(t, both[0]+both[1]+both[3], "tag=7", s.lab.SecondAddress(111), s.lab.Address(111))

	s.seen = len(s.lab.Events())
	s.edit("#networks#", `networks = ["lan"]`)
	plan := s.talosgen(0, "plan").stdout
	if contains(t, plan, "ip: "+s.lab.SecondAddress(111)+" → none"); strings.Contains(plan, s.lab.Address(111)) {
		t.Errorf("the plan shows a change of the NIC that stays:\n%s", plan)
	}
	s.rolls(1, times(1, "worker-01"))
	s.equal("the NICs", []string{both[2], both[3], "", ""}, nics(811))

	// Nothing is left of the NIC, and a network that no list names changes no node.
	s.add(`network "third" { cidr6 = "fd00:3::/64" }`)
	s.expectEmptyPlan()

	s.edit("first_ip = 111\nnetworks = [\"lan\"]", "first_ip = 111\nnetworks = [\"lan\", \"storage\"]")
	s.rolls(1, times(1, "worker-01"))
	s.equal("the NICs", both, nics(811))
	s.expectEmptyPlan()
}
