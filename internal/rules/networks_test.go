package rules_test

import "github.com/talosgen/talosgen/internal/diag"

func interfaces(block, entries string) edit {
	return patch(block, "{machine: {network: {interfaces: ["+entries+"]}}}"+here)
}

func ranges(pods, services string) edit {
	return patch("defaults", "{cluster: {network: {podSubnets: ["+pods+"], serviceSubnets: ["+services+"]}}}"+here)
}

func rule(name, protocol, ports, subnet string) string {
	return doc("NetworkRuleConfig", "name: "+name+", portSelector: {protocol: "+protocol+", ports: ["+ports+"]}, ingress: [{subnet: "+subnet+"}]")
}

func mirror(registry, fields string) edit {
	return patch("defaults", "{machine: {registries: {mirrors: {'"+registry+"': {"+fields+"}}}}}"+here)
}

func reserved(ip string) edit {
	return with(replaced("cidr    = \"192.168.1.0/24\"\n  gateway = \"192.168.1.1\"", "dhcp = true"), replaced("first_ip = 101", ""), replaced("first_ip = 111", ""),
		in("cp", `node "cp-01" { ip = "`+ip+`" }`+here))
}

const lan = "192.168.1.0/24"

var (
	block     = doc("NetworkDefaultActionConfig", "ingress: block")
	allOpen   = patch("defaults", block, rule("a", "tcp", "2379-2380, 6443, 10250, 50000-50001", lan), rule("b", "udp", "4789", lan))
	noGateway = replaced(`gateway = "192.168.1.1"`, "")
	withIPv6  = replaced(`gateway = "192.168.1.1"`, "gateway = \"192.168.1.1\"\ncidr6 = \"2001:db8::/64\"")
	storage   = in("file", `network "storage" { cidr = "172.20.0.0/24" }`)
)

func dualStack(pods string) edit {
	return with(withIPv6, in("cluster", `pod_cidrs = ["10.244.0.0/16", "`+pods+`"]`+here+"\n"+`service_cidrs = ["10.96.0.0/12", "fd00:96::/108"]`))
}

var ofNetworks = map[diag.Code][]example{
	"address-in-range": {
		{"a reservation among the services", reserved("10.100.1.21"), "error: 10.96.0.0/12"},
		{"among the pods", reserved("10.244.1.21"), "error: pod_cidrs"},
		{"a name server", in("cluster", `nameservers = ["10.100.0.53"]`+here), "warning: name server"},
		{"one from a patch", patch("worker", doc("VLANConfig", "name: v, vlanID: 5, parent: eth0, addresses: [{address: 10.100.0.5/24}]")+here), "warning: 10.100.0.5/24"},
		{"with another range", with(reserved("10.100.1.21"), in("cluster", `service_cidrs = ["10.96.0.0/16"]`)), ""},
	},
	"subnet-without-address": {
		{"etcd's", patch("cp", "{cluster: {etcd: {listenSubnets: [10.50.0.0/24]}}}"+here), "error: 10.50.0.0/24"},
		{"the kubelet's, negated", patch("worker", "{machine: {kubelet: {nodeIP: {validSubnets: ['!192.168.0.0/16']}}}}"+here), "error: the kubelet"},
		{"only by a router's grace", patch("cp", "{cluster: {etcd: {listenSubnets: ['2001:db8::/64']}}}"), "warning: 2001:db8::/64"},
		{"beside talosgen's own", patch("worker", "{machine: {kubelet: {nodeIP: {validSubnets: [10.50.0.0/24]}}}}"), "warning: stays on the primary"},
		{"as a flag", flagsOf("kubelet", "node-ip: 10.50.0.4"), "warning: 10.50.0.4"},
		{"a wider one", patch("worker", "{machine: {kubelet: {nodeIP: {validSubnets: [10.0.0.0/8, 192.168.0.0/16]}}}}"), ""},
		{"with an address from a patch", patch("cp", "{cluster: {etcd: {listenSubnets: [10.50.0.0/24]}}, machine: {network: {interfaces: [{interface: eth0, addresses: [10.50.0.2/24]}]}}}"), ""},
		{"with a further lease", patch("cp", "{cluster: {etcd: {listenSubnets: [10.50.0.0/24]}}, machine: {network: {interfaces: [{interface: eth0, vlans: [{vlanId: 5, dhcp: true}]}]}}}"), ""},
	},
	"service-family": {
		{"IPv6 first on IPv4 nodes", ranges("'fd00:244::/56', 10.244.0.0/16", "'fd00:96::/108', 10.96.0.0/12"), "error: IPv6"},
		{"IPv4 first", ranges("10.244.0.0/16, 'fd00:244::/56'", "10.96.0.0/12, 'fd00:96::/108'"), ""},
		{"IPv6 first by the settings", with(withIPv6, in("cluster", "pod_cidrs = [\"fd00:244::/56\", \"10.244.0.0/16\"]\nservice_cidrs = [\"fd00:96::/108\", \"10.96.0.0/12\"]")), ""},
	},
	"range-refused": {
		{"too wide", dualStack("fd00:1000::/40"), "error: Write a /48"},
		{"too narrow", dualStack("fd00:1000::/72"), "error: too narrow"},
		{"too narrow for IPv4", in("cluster", `pod_cidrs = ["10.244.0.0/25"]`+here), "error: /24"},
		{"two of a family", ranges("10.244.0.0/16, 10.245.0.0/16", "10.96.0.0/12"), "error: one pod range"},
		{"a flag of the other family", flagsOf("controllerManager", "node-cidr-mask-size-ipv6: 80"), "error: does not go with"},
		{"wide services", with(versions("1.13.9", "1.33.4"), ranges("10.244.0.0/16", "10.0.0.0/9")), "error: Write a /12"},
		{"the same since 1.34", ranges("10.244.0.0/16", "10.0.0.0/9"), ""},
		{"as the remedy says", dualStack("fd00:1000::/48"), ""},
		{"with another mask", with(dualStack("fd00:1000::/40"), flagsOf("controllerManager", "node-cidr-mask-size-ipv6: 56")), ""},
		{"when Kubernetes divides nothing", with(dualStack("fd00:1000::/40"), flagsOf("controllerManager", `controllers: "*,-node-ipam-controller"`)), ""},
	},
	"pod-range-too-small": {
		{"room for two", in("cluster", `pod_cidrs = ["10.244.0.0/23"]`+here), "warning: 2 of the 3 nodes"},
		{"with Cilium's own addresses", with(in("cluster", `pod_cidrs = ["10.244.0.0/23"]`), in("file", `addon "cilium" { values = { ipam = { mode = "cluster-pool" } } }`)), ""},
		{"with smaller subnets", with(in("cluster", `pod_cidrs = ["10.244.0.0/23"]`), flagsOf("controllerManager", "node-cidr-mask-size: 25")), ""},
	},
	"link-not-in-vm": {
		{"a second NIC", interfaces("worker", "{interface: eth1, mtu: 1400}"), "warning: eth1"},
		{"in a document", patch("worker", doc("EthernetConfig", "name: eno1, features: {a: false}")+here), "warning: eno1"},
		{"a bond's", patch("worker", doc("BondConfig", "name: bond0, bondMode: active-backup, miimon: 100, links: [eth0, enp3s0]")), "warning: enp3s0"},
		{"a VLAN's", patch("worker", doc("VLANConfig", "name: v, vlanID: 5, parent: bond0")), "warning: bond0"},
		{"by a driver", interfaces("worker", "{deviceSelector: {driver: e1000e}, mtu: 1400}"), "warning: e1000e"},
		{"by a MAC", interfaces("worker", "{deviceSelector: {hardwareAddr: 'bc:24:*'}, mtu: 1400}"), "warning: bc:24"},
		{"by an alias of another MAC", patch("worker", doc("LinkAliasConfig", `name: net0, selector: {match: 'mac(link.permanent_addr) == "bc:24:11:00:00:01"'}`)), "warning: bc:24:11:00:00:01"},
		{"by its other names", interfaces("worker", "{interface: ens18, mtu: 1400}, {interface: enp6s18, mtu: 1400}, {deviceSelector: {physical: true}, mtu: 1400}"), ""},
		{"with a second network", with(storage, interfaces("worker", "{interface: eth1, mtu: 1400}")), ""},
		{"by an alias", patch("worker", doc("LinkAliasConfig", "name: net0, selector: {match: 'true'}"), doc("LinkConfig", "name: net0, mtu: 1400")), ""},
	},
	"no-gateway": {
		{"none", noGateway, "warning: Set gateway"},
		{"one in a patch", with(noGateway, interfaces("defaults", "{interface: eth0, routes: [{network: 0.0.0.0/0, gateway: 192.168.1.1}]}")), ""},
		{"one in a document", with(noGateway, patch("defaults", doc("LinkConfig", "name: eth0, routes: [{gateway: 192.168.1.1}]"))), ""},
	},
	"second-default-route": {
		{"two networks", in("file", "network \"storage\" {\ncidr = \"172.20.0.0/24\"\ngateway = \"172.20.0.1\""+here+"\n}"), "warning: default route of the network lan"},
		{"one in a patch", with(storage, interfaces("worker", "{interface: eth1, routes: [{network: 0.0.0.0/0, gateway: 172.20.0.1}]}")), "warning: metric 1024"},
		{"beside a lease", with(storage, replaced(`gateway = "192.168.1.1"`, "dhcp = true"), in("cluster", `vip = "192.168.1.100"`), interfaces("worker", "{interface: eth1, routes: [{network: 0.0.0.0/0, gateway: 172.20.0.1}]}")), "warning: DHCP"},
		{"with its own metric", with(storage, interfaces("worker", "{interface: eth1, routes: [{network: 0.0.0.0/0, gateway: 172.20.0.1, metric: 2000}]}")), ""},
	},
	"vip-twice": {
		{"in a field", with(threePlanes, interfaces("cp", "{interface: eth0, vip: {ip: 192.168.1.100}}")), "warning: 192.168.1.100"},
		{"another by a selector", with(threePlanes, interfaces("cp", "{deviceSelector: {driver: virtio_net}, vip: {ip: 192.168.1.99}}")), "warning: 192.168.1.99"},
		{"another in a document", with(threePlanes, patch("cp", doc("Layer2VIPConfig", "name: 192.168.1.99, link: eth0")+here)), "warning: 192.168.1.99"},
		{"one of another network", with(threePlanes, storage, interfaces("cp", "{interface: eth1, vip: {ip: 172.20.0.9}}")), ""},
	},
	"endpoint-replaced": {
		{"in a patch", patch("worker", "{cluster: {controlPlane: {endpoint: 'https://k8s.example.net:6443'}}}"+here), "warning: Use endpoint"},
		{"as a setting", in("cluster", `endpoint = "k8s.example.net"`), ""},
	},
	"endpoint-port": {
		{"the endpoint's", in("cluster", `endpoint = "192.168.1.101:443"`+here), `warning: "192.168.1.101:6443"`},
		{"the server's", patch("cp", "{cluster: {controlPlane: {localAPIServerPort: 443}}}"+here), `warning: "192.168.1.101:443"`},
		{"both", with(in("cluster", `endpoint = "192.168.1.101:443"`), patch("cp", "{cluster: {controlPlane: {localAPIServerPort: 443}}}")), ""},
	},
	"firewall-blocks-talos-api": {
		{"no rule", patch("defaults", block+here, rule("a", "tcp", "6443", lan)), "error: 50000"},
		{"a rule for UDP", patch("defaults", block, rule("a", "udp", "50000", lan)), "error: 50000"},
		{"for IPv6 only", patch("defaults", rule("a", "tcp", "50000", "'fd00::/8'")), "error: 50000"},
		{"with another way in", patch("defaults", block, doc("KubeSpanConfig", "enabled: true")), "warning: 50000"},
		{"all that is needed", allOpen, ""},
	},
	"firewall-blocks-cluster": {
		{"only the Talos API", patch("cp", block, rule("a", "tcp", "50000", lan)), "warning: TCP 6443 (the Kubernetes API), TCP 50001 (trustd) and UDP 4789"},
		{"etcd for others", with(threePlanes, patch("cp", rule("etcd", "tcp", "2379-2380", "10.0.0.0/24")+here)), "warning: etcd's peers"},
		{"the Talos API only for pods", patch("worker", block, rule("a", "tcp", "50000", "10.244.0.0/16")), "warning: TCP 50000"},
		{"beside a further address", patch("cp", block, rule("a", "tcp", "50000", lan), doc("DummyLinkConfig", "name: d, addresses: [{address: 169.254.20.10/32}]")), "warning: TCP 6443"},
		{"Cilium's tunnels", with(allOpen, in("file", `addon "cilium" {}`)), "warning: UDP 8472"},
		{"all that is needed", with(threePlanes, allOpen), ""},
	},
	"firewall-drops-replies": {
		{"all ports", patch("worker", rule("all-udp", "udp", "1-65535", lan)+here), "warning: all-udp"},
		{"a few", patch("worker", rule("a", "tcp", "30000-32767, 50000-50001", lan)), ""},
		{"when the default is block", patch("worker", block, rule("a", "tcp", "1-65535", lan), rule("b", "udp", "1-65535", lan)), ""},
	},
	"mirror-unusable": {
		{"the kubelet's, with no fallback", mirror("ghcr.io", "endpoints: [mirror.example.net/ghcr], skipFallback: true"), "error: https://"},
		{"that of all", mirror("*", "endpoints: ['mirror.example.net:5000'], skipFallback: true"), "error: mirror.example.net:5000"},
		{"TLS for http", patch("worker", "{machine: {registries: {mirrors: {ghcr.io: {endpoints: ['http://m']}}, config: {m: {tls: {insecureSkipVerify: true}}}}}}"), "error: TLS"},
		{"with a fallback", mirror("ghcr.io", "endpoints: [mirror.example.net]"), "warning: https://"},
		{"another registry's", mirror("quay.io", "endpoints: [mirror.example.net], skipFallback: true"), "warning: quay.io"},
		{"a good one", mirror("ghcr.io", "endpoints: ['http://mirror.example.net:5000'], skipFallback: true"), ""},
	},
	"mirror-path": {
		{"a project", mirror("docker.io", "endpoints: ['https://harbor/v2/hub']"), "warning: /v2/hub/v2"},
		{"in a document", patch("worker", doc("RegistryMirrorConfig", "name: docker.io, endpoints: [{url: 'https://harbor/v2/hub/'}]")), "warning: overridePath"},
		{"no path", mirror("docker.io", "endpoints: ['https://harbor'], overridePath: true"), "warning: Remove overridePath"},
		{"as the remedy says", mirror("docker.io", "endpoints: ['https://harbor/v2/hub'], overridePath: true"), ""},
		{"paths that need nothing", mirror("docker.io", "endpoints: ['https://nexus/repository/hub', 'https://a/v2/']"), ""},
	},
}
