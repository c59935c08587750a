package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

const leaseBits = 24

func checkNIC(key, value string) error {
	p := parseProperties(value, "model")
	for name, limits := range map[string][2]int{"tag": {1, 4094}, "mtu": {1, 65520}, "queues": {0, 64}} {
		if n, err := strconv.Atoi(p[name]); p[name] != "" && (err != nil || n < limits[0] || n > limits[1]) {
			return badParameter(key+"."+name, "value must be between %d and %d", limits[0], limits[1])
		}
	}
	return nil
}

// checkBridge is what Proxmox finds out when it plugs a NIC in. An MTU of 1 is the bridge's own.
func (h *host) checkBridge(key string, nic properties) error {
	const standardMTU = 1500
	limit, exists := h.bridges[nic["bridge"]]
	if !exists {
		return fmt.Errorf("bridge '%s' does not exist", nic["bridge"])
	}
	if mtu, _ := strconv.Atoi(nic["mtu"]); mtu > cmp.Or(limit, standardMTU) {
		return fmt.Errorf("netdev %s: MTU '%d' is bigger than the bridge MTU '%d'", key, mtu, cmp.Or(limit, standardMTU))
	}
	return nil
}

func checkIPConfig(key, value string) error {
	p := parseProperties(value, "")
	for _, family := range []string{"", "6"} {
		ip, gateway := p["ip"+family], p["gw"+family]
		prefix, err := netip.ParsePrefix(ip)
		static := err == nil && prefix.Addr().Is6() == (family == "6")
		automatic := ip == "dhcp" || ip == "auto" && family == "6"
		if ip != "" && !static && !automatic {
			return badParameter(key+".ip"+family, "invalid format - value does not look like a valid network configuration")
		}
		if address, err := netip.ParseAddr(gateway); gateway != "" && (err != nil || !static || address.Is6() != (family == "6")) {
			return badParameter(key+".gw"+family, "a gateway must be an address, and needs a static one of its family")
		}
	}
	return nil
}

// ipConfig is what the cloud-init drive says of a NIC.
func (g *guest) ipConfig(nic string) properties {
	if kindOf(nic) != "net" || !g.hasCloudInit() {
		return nil
	}
	return parseProperties(g.config["ipconfig"+strings.TrimPrefix(nic, "net")], "")
}

func (g *guest) mac(nic string) string {
	return strings.ToLower(parseProperties(g.config[nic], "")["virtio"])
}

// takeLeases gives each NIC that asks an address for good, while there are any left.
func (g *guest) takeLeases() {
	s := g.host.cluster
	for _, key := range sortedKeys(g.config) {
		if g.ipConfig(key)["ip"] != "dhcp" || s.leases[g.mac(key)].IsValid() {
			continue
		}
		next := s.opts.FirstLease
		for range s.leases {
			next = next.Next()
		}
		// The last of the subnet is for broadcasts.
		if netip.PrefixFrom(s.opts.FirstLease, leaseBits).Contains(next.Next()) {
			s.leases[g.mac(key)] = next
		}
	}
}

// address is a NIC's IPv4 address, static or leased.
func (g *guest) address(nic string) (netip.Prefix, bool) {
	ip := g.ipConfig(nic)["ip"]
	if ip == "dhcp" {
		lease, ok := g.host.cluster.leases[g.mac(nic)]
		return netip.PrefixFrom(lease, leaseBits), ok
	}
	address, err := netip.ParsePrefix(ip)
	return address, err == nil
}

func agentInterfaces(_ *request, g *guest) (any, error) {
	if !g.running {
		return nil, fmt.Errorf("VM %d is not running", g.id)
	}
	if g.machine == nil || parseProperties(g.config["agent"], "enabled")["enabled"] != "1" {
		return nil, errors.New("QEMU guest agent is not running")
	}
	links := []object{
		link("lo", "00:00:00:00:00:00", netip.MustParsePrefix("127.0.0.1/8")),
		link("bond0", "02:00:00:00:00:01"),
		// The provider waits for a global address, which loopback is not. Nothing dials this one.
		link("dummy0", "02:00:00:00:00:00", netip.MustParsePrefix("192.0.2.1/32")),
	}
	vip := g.machine.VIP()
	for _, key := range sortedKeys(g.config) {
		if kindOf(key) != "net" {
			continue
		}
		var addresses []netip.Prefix
		if address, ok := g.address(key); ok {
			if address.Contains(vip) {
				addresses = append(addresses, netip.PrefixFrom(vip, vip.BitLen()))
			}
			addresses = append(addresses, address)
		}
		if address, err := netip.ParsePrefix(g.ipConfig(key)["ip6"]); err == nil {
			addresses = append(addresses, address)
		}
		links = append(links, link("eth"+strings.TrimPrefix(key, "net"), g.mac(key), addresses...))
	}
	return object{"result": links}, nil
}

func link(name, mac string, addresses ...netip.Prefix) object {
	list := []object{}
	for _, address := range addresses {
		family := "ipv4"
		if address.Addr().Is6() {
			family = "ipv6"
		}
		list = append(list, object{"ip-address": address.Addr(), "ip-address-type": family, "prefix": address.Bits()})
	}
	return object{"name": name, "hardware-address": mac, "ip-addresses": list}
}
