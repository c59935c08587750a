package importer

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// moortu is as of commit 5127a35, and of f70196d, which is called later here.
var moortu = system{
	repository: "Moortu/terraform-proxmox-talos-k8s",
	page:       "moortu.md",
	marks:      []string{"talos_k8s_cluster_vip", "talos_k8s_cluster_name"},
	omitted:    "by revision its sysctls, br_netfilter, containerd metrics or Gateway API CRDs",
	read:       readMoortu,
}

var (
	moortuGitOps = []string{
		"deploy_fluxcd", "deploy_argocd", "argocd_version", "argocd_namespace", "fluxcd_cluster_path",
		"git_url", "git_base_url", "git_org_or_username", "git_repository", "git_username",
	}
	moortuLaterOnly = append([]string{
		"talos_image_destination_storage_pool", "talos_k8s_cluster_vip_domain", "talos_name_servers", "talos_architecture",
		"talos_install_image_url", "use_kube_proxy", "include_cilium_inline_manifests", "enable_bpf_masquerade", "git_token",
	}, moortuGitOps...)
)

// isLaterMoortu reports whether the files use more of what only the later revision has than of
// what only the earlier has.
func isLaterMoortu(vars *value) bool {
	lead := 0
	var walk func(v *value)
	walk = func(v *value) {
		switch key := v.key(); {
		case key == "taints_enabled" || v.parent == vars && slices.Contains(moortuLaterOnly, key):
			lead++
		case key == "talos_iso_destination_storage_pool" || key == "talos_iso_destination_server" || key == "talos_iso_destination_filename":
			lead--
		}
		for _, m := range v.members {
			walk(m)
		}
	}
	walk(vars)
	return lead > 0
}

func readMoortu(m *model, vars *value) {
	later := isLaterMoortu(vars)
	m.name = as[clusterName](vars.get("talos_k8s_cluster_name"), "talos-cluster")
	m.readVIP(vars.get("talos_k8s_cluster_vip"))
	m.readProxmoxURL(vars.get("proxmox_api_url"))
	m.readLAN(vars.get("talos_network_cidr"), vars.get("talos_network_gateway"), vars.get("talos_network_ip_prefix"), "192.168.1.0/24", "192.168.1.1")
	dhcp := vars.get("talos_network_dhcp")
	if m.lan.dhcp = dhcp.flag(true).val; later && !m.lan.dhcp {
		m.lan.dhcp = true
		dhcp.leftOut("This revision of the module gives every node the address of its DHCP lease all the same. To keep those, set ip in each node block.")
	}
	if m.lan.dhcp {
		vars.leave("The nodes get their addresses from DHCP.", "control_plane_first_ip", "worker_node_first_ip")
		if !m.lan.cidr.stated && (m.unusable(m.vip.val.Addr) != "" || m.unusable(m.lan.gateway.val.Addr) != "") {
			// The defaults are for another LAN, and DHCP does without them.
			if m.lan.cidr = (given[spec.Subnet]{}); !m.lan.gateway.stated {
				m.lan.gateway.val = spec.IPv4{}
			}
		}
	}
	m.readMoortuNodes(vars, later)
	m.shared = []setting{flag("disk_backup", false), text("vga", "virtio"), flag("tpm", true)}
	if later {
		m.readLaterMoortu(vars)
	} else {
		m.readEarlierMoortu(vars)
	}
	m.cluster = append(m.cluster, flag("schedule_on_control_planes", true))
	m.image = append(m.image, flag("secure_boot", true))

	vars.proxmoxToken("proxmox_user", "proxmox_api_token_id", "proxmox_api_token_secret")
	vars.secrets("git_token")
	vars.leave(`The module does not use it either. For BGP, add a bgp block to addon "cilium".`, "router_ip", "router_asn", "cilium_asn")
	vars.leave(`The module installs nothing for it. For GitOps, add addon "flux" or addon "argocd".`, append([]string{"fluxcd_version", "bootstrap_manifests"}, moortuGitOps...)...)
	vars.leave(`The module installs nothing for it. To have it, add addon "metrics-server".`, "metrics_server_version", "metrics_server_manifest_url")
	vars.leave("talosgen names the image and chooses where to download it. See shared and file_id in the image block.", "talos_iso_destination_filename", "talos_iso_destination_server")
}

func (m *model) readEarlierMoortu(vars *value) {
	m.talos, m.kubernetes = as[talos.Version](vars.get("talos_version"), "1.8.1"), as[talos.Version](vars.get("k8s_version"), "1.31.1")
	domain := as[spec.Server](vars.get("talos_k8s_cluster_domain"), "talos-cluster.local")
	m.apiName(domain, vars.get("talos_k8s_cluster_endpoint_port"))
	m.atGateway = map[string][]string{"nameservers": nil}
	m.proxmox = []setting{textOf("region", m.name)}
	datastore := as[spec.ProxmoxID](vars.get("talos_iso_destination_storage_pool"), "local")
	m.image = []setting{text("source", "iso"), textOf("datastore", datastore)}
	// One host downloads the ISO that every VM mounts, which works only on shared storage.
	if len(m.hosts) > 1 && datastore.val != "local" {
		m.image = append(m.image, flag("shared", true))
	}
	m.shared = append(m.shared, text("disk_bus", "virtio"))
	m.aliasVIP(domain.val)
	installDevice(vars.get("talos_install_disk_device"), "/dev/vda")
	m.addons = []*block{{kind: "addon", label: "cilium", settings: []setting{textOf("version", as[spec.ChartVersion](vars.get("cilium_version"), "1.16.2"))}}}
	for _, name := range moortuLaterOnly {
		if name != "git_token" && !slices.Contains(moortuGitOps, name) {
			vars.leave("It belongs to a later revision of the module than the talos_iso variables do. If you run that one, remove those.", name)
		}
	}
}

func (m *model) readLaterMoortu(vars *value) {
	m.talos, m.kubernetes = as[talos.Version](vars.get("talos_version"), "1.11.5"), as[talos.Version](vars.get("k8s_version"), "1.34.2")
	domain := as[spec.DNSName](vars.get("talos_k8s_cluster_vip_domain"), "talos-cluster.local")
	m.apiName(derive(spec.Server("api."+domain.val), domain), vars.get("talos_k8s_cluster_endpoint_port"))
	if services := as[spec.DNSName](vars.get("talos_k8s_cluster_domain"), ""); services.ok() {
		m.cluster = append(m.cluster, textOf("dns_domain", services))
	}
	list, servers := vars.get("talos_name_servers"), []string{"8.8.8.8", "1.1.1.1"}
	if list.stated() {
		servers = nil
	}
	for _, item := range list.items() {
		if server := as[spec.Address](item, ""); server.ok() {
			servers = append(servers, server.val.String())
		}
	}
	if len(servers) > 0 {
		m.cluster = append(m.cluster, texts("nameservers", servers...))
	}
	m.image = []setting{textOf("datastore", as[spec.ProxmoxID](vars.get("talos_image_destination_storage_pool"), "local"))}
	m.shared = append(m.shared, texts("extensions", "amd-ucode", "util-linux-tools"))
	installDevice(vars.get("talos_install_disk_device"), "/dev/sda")
	if arch := as[spec.DNSName](vars.get("talos_architecture"), "amd64"); arch.ok() && arch.val != "amd64" {
		vars.leave("talosgen builds only amd64 nodes.", "talos_architecture")
	}

	cilium := &block{kind: "addon", label: "cilium", settings: []setting{textOf("version", as[spec.ChartVersion](vars.get("cilium_version"), "1.18.4"))}}
	values := map[string]cty.Value{"bpf": nest(cty.True, "masquerade")}
	if vars.get("use_kube_proxy").flag(false).val {
		values["kubeProxyReplacement"] = cty.False
	}
	if cilium.set(setting{name: "values", val: cty.ObjectVal(values)}); !vars.get("include_cilium_inline_manifests").flag(true).val {
		cilium.set(text("manage", string(spec.Never)))
	}
	m.addons = []*block{cilium}
	vars.leave("The nodes get their gateway from DHCP.", "talos_network_gateway")
	vars.leave("The module turns masquerading on whatever this says, and so do Cilium's values in the spec.", "enable_bpf_masquerade")
	vars.leave("The installer follows from extensions and image.factory_url. Check that the spec has the extensions that this one has.", "talos_install_image_url")
	vars.leave("This revision of the module imports a disk image. If yours boots an ISO, set source and datastore in the image block.", "talos_iso_destination_storage_pool")
}

func (m *model) readMoortuNodes(vars *value, later bool) {
	var planes, workers []*node
	for _, entry := range vars.get("proxmox_nodes").required().entries() {
		if key := entry.key(); entry.kind == list && (key == "control_planes" || key == "workers") {
			entry.misplaced("It belongs in a host's entry.")
		} else if entry.is(object) {
			h := m.addHost(entry)
			for _, item := range objects(entry.get("control_planes").items()) {
				planes = append(planes, m.readMoortuNode(item, talos.ControlPlane, h, later))
			}
			for _, item := range objects(entry.get("workers").items()) {
				workers = append(workers, m.readMoortuNode(item, talos.Worker, h, later))
			}
		}
	}
	addAll := func(nodes []*node, s series) {
		if later {
			slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.name.val, b.name.val) })
		}
		for i, n := range nodes {
			m.number(n, s, i, i)
			m.add(n)
		}
	}
	addAll(planes, readSeries(vars, "control_plane", "talos-control-plane", 8100, 161))
	addAll(workers, readSeries(vars, "worker_node", "talos-worker-node", 8200, 171))
}

func (m *model) readMoortuNode(entry *value, role talos.Role, h *host, later bool) *node {
	n := &node{
		at: entry.at, role: role, host: h, hasBalloon: later,
		name: as[spec.DNSName](entry.get("name"), ""), mac: as[spec.MAC](entry.get("mac_address"), ""), bridge: as[spec.ProxmoxID](entry.get("network_bridge"), "vmbr0"),
		cores: entry.get("cpu_cores").cores(2), sockets: entry.get("cpu_sockets").number(1, 1, maxSockets), memory: entry.get("memory").size(8, spec.GiB),
		disk: entry.get("boot_disk_size").disk(0), datastore: m.datastore(entry.get("boot_disk_storage_pool")),
	}
	tag := map[talos.Role]string{talos.ControlPlane: "controller", talos.Worker: "worker"}[role]
	n.machine = []setting{textOf("cpu_type", as[spec.CPUType](entry.get("cpu_type"), "host")), texts("tags", "talos", tag, "terraform")}
	if role == talos.Worker && !later {
		m.setLabels(n, []setting{label(entry, "role", "worker")})
	}
	m.setLabels(n, readLabels(entry.get("node_labels")))
	entry.leave("The module lets pods run on control planes whatever this says. See schedule_on_control_planes and taints.", "taints_enabled")

	disks := entry.get("data_disks")
	if n.machine = append(n.machine, readDataDisks(disks)...); len(disks.members) > 0 {
		m.in.diags.Warnf(disks.at, "Disks that the VM lacks", "The module does not create these disks. They are in the spec, so the next apply adds them; remove those that you do not want.")
	}
	if later {
		entry.get("name").required()
		if n.disk.stated {
			n.disk.note = "that module ignores boot_disk_size, so the next apply may grow the disk"
		}
		// The module asks for qcow2, which Proxmox's two stock block stores cannot hold.
		format := text("disk_format", "qcow2").noted("on block storage such as LVM, ZFS or Ceph, write raw")
		if n.datastore.val == "local-lvm" || n.datastore.val == "local-zfs" {
			format = text("disk_format", "raw")
		}
		n.machine = append(n.machine, format)
	}
	return n
}
