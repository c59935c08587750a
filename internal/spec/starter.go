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

	// These are from Proxmox, if it was asked.
	Bridge, Datastore, ImageDatastore ProxmoxID
	ImageIsShared                     bool
	FirstID                           int
}

// IDs counts the VM IDs from the first control plane's to the last worker's.
func (s Starter) IDs() int { return s.firstWorkerID() + s.Workers }

func (s Starter) firstWorkerID() int { return max(s.ControlPlanes, 10) }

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
	found := func(body *hclwrite.Body, name string, id ProxmoxID) {
		if id != "" {
			body.SetAttributeValue(name, cty.StringVal(string(id)))
		}
	}
	subnet, _ := s.GivenSubnet()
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

	if s.ImageDatastore != "" && s.ImageDatastore != "local" || s.ImageIsShared {
		image := block("image")
		if found(image, "datastore", s.ImageDatastore); s.ImageIsShared {
			image.SetAttributeValue("shared", cty.True)
		}
	}

	network := block("network", "lan")
	found(network, "bridge", s.Bridge)
	set(network, "cidr", cty.StringVal(cmp.Or(s.CIDR, subnet.String())), s.CIDR != "", "the subnet of the bridge "+string(cmp.Or(s.Bridge, "vmbr0")))
	set(network, "gateway", cty.StringVal(cmp.Or(s.Gateway, subnet.Host(1).String())), s.Gateway != "", "its router")

	first := FirstIP{Offset: vipOffset + 1}
	var firstErr error
	if s.FirstIP != "" {
		first = FirstIP{}
		firstErr = first.UnmarshalText([]byte(s.FirstIP))
	}
	pool := func(kind, name string, count, skip, skipIDs int) *hclwrite.Body {
		body := block(kind, name)
		body.SetAttributeValue("count", cty.NumberIntVal(int64(count)))
		if s.FirstID != 0 {
			body.SetAttributeValue("first_id", cty.NumberIntVal(int64(s.FirstID+skipIDs)))
		}
		start := first.After(skip)
		val := cty.NumberIntVal(int64(start.Offset))
		if firstErr != nil {
			val = cty.StringVal(s.FirstIP)
		} else if start.IsValid() {
			val = cty.StringVal(start.String())
		}
		set(body, "first_ip", val, s.FirstIP != "", "the first of a run of free addresses")
		found(body, "datastore", s.Datastore)
		return body
	}
	pool("control_plane", "cp", s.ControlPlanes, 0, 0)
	if s.Workers != 0 {
		// Room for the control planes to grow to five.
		workers := pool("workers", "worker", s.Workers, max(s.ControlPlanes, 5), s.firstWorkerID())
		workers.SetAttributeValue("cores", cty.NumberIntVal(4))
		workers.SetAttributeValue("memory", cty.StringVal("8GiB"))
		workers.SetAttributeValue("disk", cty.StringVal("100GiB"))
	}
	header := "# \"talosgen explain\" describes every block and setting.\n\n"
	return append([]byte(header), hclwrite.Format(file.Bytes())...), slices.Compact(examples)
}

// GivenSubnet is the one that was given, else the /24 of an address that was. Without either it is an example.
func (s Starter) GivenSubnet() (subnet Subnet, isGiven bool) {
	for _, text := range []string{s.CIDR, s.VIP + "/24", s.Gateway + "/24", s.FirstIP + "/24"} {
		if subnet.UnmarshalText([]byte(text)) == nil {
			return subnet, true
		}
	}
	return Subnet{netip.MustParsePrefix("192.168.1.0/24")}, false
}
