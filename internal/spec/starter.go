package spec

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/talosgen/talosgen/internal/talos"
)

// Starter is what a person says about a first cluster, as typed. Load judges it afterwards.
type Starter struct {
	Name, TalosVersion, KubernetesVersion string
	Endpoint                              string
	Hosts                                 []string
	CIDR, Gateway, VIP, FirstIP           string
	ControlPlanes, Workers                int
}

// Write returns the spec, and the names of the settings that hold only an example.
func (s Starter) Write() (text []byte, examples []string) {
	file := hclwrite.NewEmptyFile()
	block := func(kind string, labels ...string) *hclwrite.Body {
		if len(file.Body().Blocks()) > 0 {
			file.Body().AppendNewline()
		}
		return file.Body().AppendNewBlock(kind, labels).Body()
	}
	// set marks a value that was not given with a comment.
	set := func(body *hclwrite.Body, name string, val cty.Value, given bool, comment string) {
		tokens := hclwrite.TokensForValue(val)
		if !given {
			tokens = append(tokens, &hclwrite.Token{Type: hclsyntax.TokenComment, Bytes: []byte("# example: " + comment)})
			examples = append(examples, name)
		}
		body.SetAttributeRaw(name, tokens)
	}
	subnet := s.subnet()
	vipOffset := min(100, 1<<min(30, subnet.Addr().BitLen()-subnet.Bits())/4)

	var version talos.Version
	_ = version.UnmarshalText([]byte(s.TalosVersion))
	cluster := block("cluster", s.Name)
	cluster.SetAttributeValue("talos_version", cty.StringVal(s.TalosVersion))
	cluster.SetAttributeValue("kubernetes_version", cty.StringVal(cmp.Or(s.KubernetesVersion, talos.DefaultKubernetes(version.Line()).String())))
	set(cluster, "vip", cty.StringVal(cmp.Or(s.VIP, subnet.Host(vipOffset).String())), s.VIP != "", "a free address outside the DHCP range")

	proxmox := block("proxmox")
	if s.Endpoint != "" {
		proxmox.SetAttributeValue("endpoint", cty.StringVal(s.Endpoint))
	}
	hosts := []cty.Value{cty.StringVal("pve")}
	if len(s.Hosts) > 0 {
		hosts = nil
	}
	for _, host := range s.Hosts {
		hosts = append(hosts, cty.StringVal(host))
	}
	set(proxmox, "hosts", cty.TupleVal(hosts), len(s.Hosts) > 0, "the names that Proxmox shows")

	network := block("network", "lan")
	set(network, "cidr", cty.StringVal(cmp.Or(s.CIDR, subnet.String())), s.CIDR != "", "the subnet of the bridge vmbr0")
	set(network, "gateway", cty.StringVal(cmp.Or(s.Gateway, subnet.Host(1).String())), s.Gateway != "", "its router")

	first := FirstIP{Offset: vipOffset + 1}
	var firstErr error
	if s.FirstIP != "" {
		first = FirstIP{}
		firstErr = first.UnmarshalText([]byte(s.FirstIP))
	}
	pool := func(kind, name string, count, skip int) *hclwrite.Body {
		body := block(kind, name)
		body.SetAttributeValue("count", cty.NumberIntVal(int64(count)))
		start := first.After(skip)
		val := cty.NumberIntVal(int64(start.Offset))
		if firstErr != nil {
			val = cty.StringVal(s.FirstIP)
		} else if start.IsValid() {
			val = cty.StringVal(start.String())
		}
		set(body, "first_ip", val, s.FirstIP != "", "the first of a run of free addresses")
		return body
	}
	pool("control_plane", "cp", s.ControlPlanes, 0)
	if s.Workers != 0 {
		// Room for the control planes to grow to five.
		workers := pool("workers", "worker", s.Workers, max(s.ControlPlanes, 5))
		workers.SetAttributeValue("cores", cty.NumberIntVal(4))
		workers.SetAttributeValue("memory", cty.StringVal("8GiB"))
		workers.SetAttributeValue("disk", cty.StringVal("100GiB"))
	}
	header := "# \"talosgen explain\" describes every block and setting.\n\n"
	return append([]byte(header), hclwrite.Format(file.Bytes())...), slices.Compact(examples)
}

// subnet is the one that was given, else the /24 of an address that was, else an example.
func (s Starter) subnet() Subnet {
	var subnet Subnet
	if subnet.UnmarshalText([]byte(s.CIDR)) == nil {
		return subnet
	}
	for _, text := range []string{s.VIP, s.Gateway, s.FirstIP} {
		if subnet.UnmarshalText([]byte(text+"/24")) == nil {
			return subnet
		}
	}
	return Subnet{netip.MustParsePrefix("192.168.1.0/24")}
}
