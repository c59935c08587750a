package spec

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
)

var labelSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)

// checkNames checks the blocks' labels, and gives them their canonical spelling.
func (l *loader) checkNames(s *Spec) {
	plain := func(kind string, b *Block) {
		if b.Name != "" && !labelSyntax.MatchString(b.Name) {
			l.diags.Errorf(b.At, "Invalid name", "%q cannot name a %s. Begin with a letter or digit, and use at most 63 letters, digits, dots, hyphens and underscores.", b.Name, kind)
		}
	}
	plain("cluster", &s.Cluster.Block)
	hosts, networks, pools := l.names("host"), l.names("network"), l.names("pool")
	for i := range s.Hosts {
		if err := new(HostName).UnmarshalText([]byte(s.Hosts[i].Name)); err != nil {
			l.diags.Errorf(s.Hosts[i].At, "Invalid name", "%s", diag.Sentence(err))
		}
		hosts(s.Hosts[i].Block)
	}
	listed := l.names("host")
	for _, host := range s.Proxmox.Hosts.Items {
		listed(Block{string(host.Val), host.At})
	}
	for i := range s.Networks {
		network := &s.Networks[i].Block
		network.Name = strings.ToLower(network.Name)
		plain("network", network)
		networks(*network)
		overridden := l.names("host")
		for _, host := range s.Networks[i].Hosts {
			overridden(host.Block)
		}
	}
	for _, pool := range s.Pools {
		pool.Name = strings.ToLower(pool.Name)
		plain("pool", &pool.Block)
		pools(pool.Block)
		for i := range pool.Nodes {
			node := &pool.Nodes[i]
			l.dnsName(&node.Block)
			nics := l.names("network")
			for j := range node.Networks {
				node.Networks[j].Name = strings.ToLower(node.Networks[j].Name)
				nics(node.Networks[j].Block)
			}
		}
	}
	objectNames(l, "chart", s.Charts)
	objectNames(l, "manifest", s.Manifests)
	objectNames(l, "secret", s.Secrets)
	objectNames(l, "storage_class", s.ProxmoxCSI.StorageClasses)
}

func (l *loader) dnsName(b *Block) {
	if err := (*DNSName)(&b.Name).UnmarshalText([]byte(b.Name)); err != nil {
		l.diags.Errorf(b.At, "Invalid name", "%s", diag.Sentence(err))
	}
}

// objectNames checks blocks whose labels become names in Kubernetes or Talos.
func objectNames[T any, P interface {
	*T
	headed
}](l *loader, kind string, blocks []T) {
	unique := l.names(kind)
	for i := range blocks {
		b := P(&blocks[i]).header()
		l.dnsName(b)
		unique(*b)
	}
}

func (l *loader) checkDevices(m *Machine) {
	objectNames(l, "data_disk", m.DataDisks)
	for _, disk := range m.DataDisks {
		if len(disk.Name) > MaxDiskName || strings.Contains(disk.Name, ".") {
			l.diags.Errorf(disk.At, "Invalid name", "%q cannot name a Talos volume. Use at most %d letters, digits and hyphens.", disk.Name, MaxDiskName)
		}
	}
	mappingNames(l, "pci", m.PCI)
	mappingNames(l, "usb", m.USB)
}

// mappingNames checks blocks whose labels name resource mappings.
func mappingNames[T any, P interface {
	*T
	headed
}](l *loader, kind string, devices []T) {
	unique := l.names(kind)
	for i := range devices {
		b := P(&devices[i]).header()
		if err := new(ProxmoxID).UnmarshalText([]byte(b.Name)); err != nil {
			l.diags.Errorf(b.At, "Invalid name", "%q is not the name of a resource mapping. A token cannot pass a device through by its address: create a mapping under Datacenter, Resource Mappings.", b.Name)
		}
		unique(*b)
	}
}

// names returns a function that reports a name which it has been given before.
func (l *loader) names(kind string) func(Block) {
	seen := map[string]hcl.Range{}
	return func(b Block) {
		key := strings.ToLower(b.Name)
		if first, twice := seen[key]; twice {
			l.diags.Errorf(b.At, "Name used twice", "There is already a %s %q on %s. Rename or remove one of the two.", kind, b.Name, diag.Line(first, b.At))
			return
		}
		seen[key] = b.At
	}
}
