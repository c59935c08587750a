package importer

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// sergelogvinov is the proxmox folder, as of commit 991f74b.
var sergelogvinov = system{
	repository: "sergelogvinov/terraform-talos",
	page:       "sergelogvinov.md",
	marks:      []string{"controlplane", "instances", "vpc_main_cidr"},
	omitted:    "its resource pool, kubelet tuning, sysctls, node-local DNS, Proxmox CCM and CSI, and Flux",
	read:       readSergelogvinov,
}

// zonedPool is one of the module's four kinds of node.
type zonedPool struct {
	name string
	// ip is the first one's offset in its host's range, and ip6 is added to a VM ID for an IPv6 address.
	ip, ip6, disk, order int
}

var (
	zonedPlanes  = zonedPool{"controlplane", -2, 512, 50, 0}
	zonedWorkers = []zonedPool{{"web", 1, 256, 32, 3}, {"worker", 7, 384, 32, 7}, {"db", 5, 512, 32, 5}}
)

func readSergelogvinov(m *model, vars *value) {
	const sops = "The module keeps it in its SOPS file"
	m.name.val = "talos-k8s-proxmox"
	m.name.note = m.missing(m.name.at, "the cluster's name", sops+", so "+string(m.name.val)+" is a guess", "the clusterName of the SOPS file as the cluster's name")
	m.talos = as[talos.Version](vars.get("release"), "1.12.1")
	m.endpoint = vars.get("proxmox_host").proxmoxEndpoint("192.168.1.1")
	region := as[spec.LabelValue](vars.get("region"), "region-1")
	m.proxmox = []setting{textOf("region", region), text("snippets_datastore", "local")}
	m.image = []setting{text("source", "template")}
	m.shared = []setting{
		text("cpu_type", "host"), flag("numa", true), text("machine", "q35").noted(`earlier revisions of that module have "pc"`),
		text("vga", "serial0"), flag("encrypt_disks", true),
	}
	guess := func(s setting, key string) setting {
		return s.noted(m.missing(s.at, s.name, sops+", so the spec has what the Makefile starts with", "the "+key+" of the SOPS file"))
	}
	m.cluster = []setting{
		guess(text("endpoint", "api.cluster.local"), "apiDomain"),
		guess(texts("pod_cidrs", "10.32.0.0/12", "fd00:10:32::/64"), "podSubnets"),
		guess(texts("service_cidrs", "10.200.0.0/22", "fd40:10:200::/108"), "serviceSubnets"),
	}
	const why = "Helm keeps it; for a new cluster, remove this line"
	m.addons = []*block{runningAddon("cilium", why), runningAddon("talos-ccm", why)}

	z := m.readZones(vars)
	if m.lan.cidr.ok() {
		m.vip = derive(spec.IPv4{Addr: m.lan.cidr.val.Host(10)}, m.lan.cidr)
		m.aliasVIP("api.cluster.local")
		m.shared[len(m.shared)-1].note = "fill in: the same name as endpoint"
	}
	groups := vars.get("security_groups")
	groups.is(object)
	planes := vars.get("controlplane").required()
	planes.is(object)
	machine := append(zonedPlanes.machine(groups), flag("tpm", true), text("description", "Talos controlplane at "+string(region.val)),
		// The pods' IPv6 range is a /64, which is all that one node would take otherwise.
		patch(nest(cty.StringVal("80"), "cluster", "controllerManager", "extraArgs", "node-cidr-mask-size-ipv6")))
	for _, entry := range objects(planes.entries()) {
		if i := slices.IndexFunc(z.zones, func(zone *zone) bool { return strings.EqualFold(zone.entry.name, entry.name) }); i >= 0 {
			m.addZoned(z.zones[i], zonedPlanes, entry, "", machine)
		} else if z.complete {
			entry.leftOut("The module builds nodes only on the hosts in instances. Add this one there if it has any.")
		}
	}
	for _, pool := range zonedWorkers {
		machine := append(pool.machine(groups), number("startup_order", pool.order))
		for _, zone := range z.zones {
			m.addZoned(zone, pool, zone.entry, pool.name+"_", machine)
			zone.entry.leave("talosgen writes the machine config itself. Put what your template adds into the pool's patches.", pool.name+"_template")
		}
	}
	m.zonedNetworks(z)
	vars.proxmoxToken("proxmox_token_id", "proxmox_token_secret")
	vars.secrets("proxmox_password")
}

// machine gives the machine settings that all nodes of a kind have.
func (p zonedPool) machine(securityGroups *value) []setting {
	machine := []setting{{name: "labels", key: "node-pool", val: cty.StringVal(p.name)}}
	v := securityGroups.get(p.name)
	var groups []string
	for _, name := range v.words() {
		groups = append(groups, string(convert[spec.ProxmoxID](v, name).val))
	}
	if len(groups) > 0 {
		machine = append(machine, setting{name: "security_groups", val: stringList(groups...), at: v.at})
	}
	return machine
}

// words reads text with commas between its parts.
func (v *value) words() (words []string) {
	text, _ := v.plain()
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// addZoned adds the nodes of one kind on one host, from the attributes that begin with stem.
func (m *model) addZoned(z *zone, pool zonedPool, entry *value, stem string, machine []setting) {
	count, id := entry.get(stem+"count").count(0), entry.get(stem+"id").vmID(9000)
	like := node{
		at: count.at, role: talos.ControlPlane, pool: pool.name, host: z.host, datastore: z.datastore, machine: slices.Clone(machine),
		cores: entry.get(stem + "cpu").cores(1), memory: entry.get(stem+"mem").size(2048, mib), disk: given[spec.Size]{val: spec.Size(pool.disk) * spec.GiB},
	}
	publicPart := z.index
	if pool != zonedPlanes {
		like.role, publicPart = talos.Worker, z.index+1
		labels := entry.get(stem + "labels")
		for _, pair := range labels.words() {
			key, text, _ := strings.Cut(pair, "=")
			m.setLabels(&like, []setting{label(labels, strings.TrimSpace(key), strings.TrimSpace(text))})
		}
	}
	if !z.enabled && count.val > 0 {
		entry.leave("The module cannot build nodes on "+z.entry.name+", since instances does not enable that host. Set enabled = true there if it has any.", stem+"count")
		return
	}
	for i := range count.val {
		n := like
		n.name = given[spec.DNSName]{val: spec.DNSName(fmt.Sprintf("%s-%02d%x", pool.name, z.index, 10+i)), at: count.at}
		n.id = given[int]{val: id.val + i, at: place(id, &n), stated: id.stated}
		if within := z.host.block; within.IsValid() {
			n.ip = given[netip.Addr]{val: spec.FirstIP{Offset: pool.ip}.After(i).In(within), at: count.at}
			if !within.Contains(n.ip.val) || n.ip.val == within.Addr() {
				m.in.diags.Errorf(count.at, "Address not usable", "%s would get %s, and the nodes of %s have the addresses after the first of %s. Lower the count.", n.name.val, n.ip.val, z.entry.name, within)
				return
			}
		}
		nic := func(network string, subnet given[spec.Subnet], part int) *block {
			ip6 := derive(subnet.val.Part(16, part), subnet)
			if ip6.ok() {
				return &block{kind: "network", label: network, at: cmp.Or(subnet.at, n.at), settings: []setting{text("ip6", ip6.val.Host(pool.ip6+n.id.val).String())}}
			}
			return nil // after an error, when nothing is printed
		}
		n.nics = []*block{nic("public", z.public, publicPart), nic("private", z.private, z.index)}
		if !m.add(&n) {
			return
		}
	}
}
