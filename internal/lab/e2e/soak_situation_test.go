//go:build linux

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ghodss/yaml"
)

// situation is all that the model knows of a cluster, in its terms: each value is only a number.
// internal/model/replay_test.go reads these types.
type situation struct {
	Cluster clusterRow
	Nodes   map[string]nodeRow `json:",omitempty"`
}

type clusterRow struct {
	Secrets, Bootstrap, Kubeconfig, Endpoint, API bool  `json:",omitzero"`
	HostsDown                                     []int `json:",omitzero"`
}

type nodeRow struct {
	Want               wantRow   `json:",omitzero"`
	Record             recordRow `json:",omitzero"`
	VM                 vmRow     `json:",omitzero"`
	Member, Node, Held bool      `json:",omitzero"`
	Taint              string    `json:",omitzero"`
}

type hardwareRow struct {
	Host, Cold, Size int  `json:",omitzero"`
	DataDisk         bool `json:",omitzero"`
}

type configRow struct {
	Talos, Kubernetes, Label, Boot, Taint int `json:",omitzero"`
}

type wantRow struct {
	Present  bool
	Hardware hardwareRow
	Config   configRow
}

type recordRow struct {
	HasIdentity, HasVM, HasInstance, DataDisk, Tainted, Raw bool      `json:",omitzero"`
	Host                                                    int       `json:",omitzero"`
	FirstConfig, CurrentConfig                              configRow `json:",omitzero"`
}

type vmRow struct {
	// Boot is 0 for a VM that is off.
	UUID, Boot, Talos  int `json:",omitzero"`
	Hardware           hardwareRow
	Active, Stored     configRow `json:",omitzero"`
	EtcdData, LeftEtcd bool      `json:",omitzero"`
}

// surveyor takes situations from the lab, the state's file and the module.
type surveyor struct {
	*site
	hostsDown []int
	// numbers has the values of each kind, in the order in which they were first seen.
	numbers map[string][]string
	last    situation
	api     *http.Client
	server  string
}

// number counts from 1, and gives 0 for no value.
func (v *surveyor) number(kind, value string) int {
	if value != "" && !slices.Contains(v.numbers[kind], value) {
		v.numbers[kind] = append(v.numbers[kind], value)
	}
	return slices.Index(v.numbers[kind], value) + 1
}

// lastMatch gives the group of the last match, or "".
func lastMatch(pattern, text string) string {
	if all := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1); all != nil {
		return all[len(all)-1][1]
	}
	return ""
}

func (v *surveyor) release(text string) int {
	return v.number("talos", lastMatch(`([0-9a-f]{64}:v[\d.]+)`, text))
}

// config reads what the soak edits, from a config or from its patches.
func (v *surveyor) config(text string) configRow {
	taint, _ := strconv.Atoi(lastMatch(`value: "(\d+)"`, text))
	return configRow{
		Talos: v.release(text), Kubernetes: v.number("kubernetes", lastMatch(`kubelet:v([\d.]+)`, text)), Taint: taint,
		Label: v.number("label", lastMatch(`\sa: "(\d+)"`, text)), Boot: v.number("env", lastMatch(`\sA: "(\d+)"`, text)),
	}
}

func hostNumber(name string) int { return int(name[len(name)-1] - '1') }

func (v *surveyor) hardware(host, cores, memory, size string, hasDataDisk bool) hardwareRow {
	return hardwareRow{hostNumber(host), v.number("cold", cores+" "+memory), v.number("size", size), hasDataDisk}
}

// settled waits until no node is on its way up or down, and Kubernetes has heard of them.
func (v *surveyor) settled() situation {
	// A Node that somebody has deleted stays away.
	const patience, giveUp = 3 * time.Second, 2 * time.Minute
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		s := situation{Cluster: clusterRow{HostsDown: v.hostsDown}, Nodes: map[string]nodeRow{}}
		atRest := v.readVMs(&s)
		v.readState(&s)
		v.readModule(&s)
		registered := v.readNodes(&s)
		if isStarting := s.hasQuorum() && v.api != nil && !s.Cluster.API; atRest && !isStarting && (registered || time.Since(began) > patience) {
			v.last = s
			return s
		} else if time.Since(began) > giveUp {
			v.t.Fatalf("the nodes do not come to rest: %+v", s)
		}
	}
}

func (s *situation) hasQuorum() bool {
	var members, running int
	for _, row := range s.Nodes {
		if row.Member {
			if members++; row.VM.Boot != 0 && row.VM.EtcdData {
				running++
			}
		}
	}
	return 2*running > members
}

func (s *situation) change(name string, change func(*nodeRow)) {
	row := s.Nodes[name]
	change(&row)
	s.Nodes[name] = row
}

func (v *surveyor) readVMs(s *situation) (atRest bool) {
	atRest = !v.lab.Proxmox().Busy()
	guests, conditions := v.lab.Guests(), v.lab.Conditions()
	for _, g := range guests {
		c := conditions[g.Name]
		atRest = atRest && !c.Leaving && g.Running == (c.Boot != "")
		s.change(g.Name, func(row *nodeRow) {
			row.VM = vmRow{
				UUID: v.number("uuid", g.Name+g.Config["smbios1"]), Boot: v.number("boot", c.Boot), Talos: v.release(c.Image),
				Hardware: v.hardware(g.Host, g.Config["cores"], g.Config["memory"], lastMatch(`size=(\d+)G`, g.Config["scsi0"]), g.Config["scsi1"] != ""),
				Active:   v.config(c.Active), Stored: v.config(c.Stored), EtcdData: c.HasEtcdData, LeftEtcd: c.LeftEtcd,
			}
		})
	}
	for _, name := range v.lab.EtcdMembers() {
		s.change(name, func(row *nodeRow) { row.Member = true })
	}
	return atRest
}

func (v *surveyor) readModule(s *situation) {
	variables := v.read("tofu/terraform.tfvars")
	kubelet := "kubelet:v" + lastMatch(`kubernetes_version += "(.*)"`, variables)
	for _, m := range regexp.MustCompile(`(?s)\n  ((?:cp|worker)-\d+) = \{(.*?)\n  \}`).FindAllStringSubmatch(variables, -1) {
		value := func(name string) string { return lastMatch(`\n    `+name+` += "?([^"\n]+)`, m[2]) }
		patches := []string{kubelet}
		for _, patch := range regexp.MustCompile(`patches/[^"]+`).FindAllString(m[2], -1) {
			patches = append(patches, v.read("tofu/"+patch))
		}
		s.change(m[1], func(row *nodeRow) {
			hardware := v.hardware(value("host"), value("cores"), value("memory_mib"), value("disk_gib"), value("data_disks") != "")
			row.Want = wantRow{true, hardware, v.config(strings.Join(patches, "\n"))}
		})
	}
}

func (v *surveyor) readState(s *situation) {
	var state struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct {
				Key        string `json:"index_key"`
				Status     string
				Attributes struct {
					Host       string `json:"node_name"`
					Disk       []struct{}
					Reboots    bool   `json:"reboot_after_update"`
					Config     string `json:"machine_configuration"`
					Kubeconfig string `json:"kubeconfig_raw"`
				}
			}
		}
	}
	if text, _ := os.ReadFile(v.path(stateFile)); len(text) > 0 { // there is none at first
		v.check(json.Unmarshal(text, &state))
	}
	for _, r := range state.Resources {
		for _, i := range r.Instances {
			record, a := s.Nodes[i.Key].Record, i.Attributes
			switch r.Type + "." + r.Name {
			case "talos_machine_secrets.this":
				s.Cluster.Secrets = true
			case "talos_machine_bootstrap.this":
				s.Cluster.Bootstrap = true
			case "terraform_data.endpoint":
				s.Cluster.Endpoint = true
			case "talos_cluster_kubeconfig.this":
				s.Cluster.Kubeconfig = true
				v.connect(a.Kubeconfig)
			case "terraform_data.identity":
				record.HasIdentity = true
			case "terraform_data.instance":
				record.HasInstance = true
			case "proxmox_virtual_environment_vm.node":
				record.HasVM, record.Host, record.DataDisk = true, hostNumber(a.Host), len(a.Disk) > 1
				record.Tainted, record.Raw = i.Status == "tainted", a.Reboots
			case "talos_machine_configuration_apply.initial":
				record.FirstConfig = v.config(a.Config)
			case "talos_machine_configuration_apply.current":
				record.CurrentConfig = v.config(a.Config)
			}
			if record != (recordRow{}) {
				s.change(i.Key, func(row *nodeRow) { row.Record = record })
			}
		}
	}
}

func (v *surveyor) connect(kubeconfig string) {
	var file struct {
		Clusters []struct {
			Cluster struct {
				Server string
				CA     []byte `json:"certificate-authority-data"`
			}
		}
		Users []struct {
			User struct {
				Certificate []byte `json:"client-certificate-data"`
				Key         []byte `json:"client-key-data"`
			}
		}
	}
	v.check(yaml.Unmarshal([]byte(kubeconfig), &file))
	cluster, user, roots := file.Clusters[0].Cluster, file.Users[0].User, x509.NewCertPool()
	roots.AppendCertsFromPEM(cluster.CA)
	config := &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{must(tls.X509KeyPair(user.Certificate, user.Key))}}
	v.server, v.api = cluster.Server, &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
}

// readNodes reports whether each kubelet has its Node. Without an API, the Nodes stay as they were last seen.
func (v *surveyor) readNodes(s *situation) (registered bool) {
	var list struct {
		Items []struct {
			Metadata struct {
				Name        string
				Annotations map[string]string
			}
		}
	}
	if v.api != nil {
		if answer, err := v.api.Get(fmt.Sprint(v.server, "/api/v1/nodes")); err == nil {
			s.Cluster.API = answer.StatusCode == http.StatusOK && json.NewDecoder(answer.Body).Decode(&list) == nil
			_ = answer.Body.Close()
		}
	}
	if !s.Cluster.API {
		for name, was := range v.last.Nodes {
			s.change(name, func(row *nodeRow) { row.Node, row.Held, row.Taint = was.Node, was.Held, was.Taint })
		}
		return !s.Cluster.Bootstrap
	}
	for _, item := range list.Items {
		s.change(item.Metadata.Name, func(row *nodeRow) {
			row.Node, row.Held = true, item.Metadata.Annotations["talosgen/held"] != ""
			row.Taint = lastMatch(`"value":"(\d+)"`, item.Metadata.Annotations["talosgen/taints"])
		})
	}
	for _, row := range s.Nodes {
		if row.VM.Active != (configRow{}) && !row.Node {
			return false
		}
	}
	return true
}
