package rollout

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/config/configloader"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// Status is how a cluster is now.
type Status struct {
	Cluster      string        `json:"cluster"`
	Healthy      bool          `json:"healthy"`
	Nodes        []NodeStatus  `json:"nodes"`
	Etcd         EtcdStatus    `json:"etcd"`
	Certificates []Certificate `json:"certificates"`
}

// NodeStatus is how one node is.
type NodeStatus struct {
	Name    string        `json:"name"`
	Role    talos.Role    `json:"role"`
	Host    spec.HostName `json:"host"`
	Address string        `json:"address"`
	Power   Power         `json:"power"`
	Healthy bool          `json:"healthy"`
	// Problem is empty for a healthy node.
	Problem    string   `json:"problem"`
	Cordoned   bool     `json:"cordoned"`
	Talos      Versions `json:"talos"`
	Kubernetes Versions `json:"kubernetes"`
	// Pending names what apply would change, as far as that shows without a plan.
	Pending []string `json:"pending"`
}

// Power is the state of a VM.
type Power string

// The states. A VM's is unknown while its host or Proxmox does not answer.
const (
	PowerRunning Power = "running"
	PowerStopped Power = "stopped"
	PowerAbsent  Power = "absent"
	PowerUnknown Power = "unknown"
)

// Versions are what a node runs, if it tells, and what the spec wants, if it has the node.
type Versions struct {
	Running string `json:"running"`
	Wanted  string `json:"wanted"`
}

// EtcdStatus lists no members while there is no quorum.
type EtcdStatus struct {
	Quorum  bool         `json:"quorum"`
	Members []EtcdMember `json:"members"`
}

// EtcdMember is one member.
type EtcdMember struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	Learner bool   `json:"learner"`
}

// Certificate is the client certificate in one of the module's outputs.
type Certificate struct {
	Name     string    `json:"name"`
	Expires  time.Time `json:"expires"`
	DaysLeft int       `json:"days_left"`
}

// Look asks Proxmox, the nodes and Kubernetes once, and gives each only seconds. It runs no plan
// and takes no lock, so it works during an apply and with a host down.
func Look(ctx context.Context, p *project.Project, opts Options, ui UI) (*Status, error) {
	r := newRun(p, nil, opts, ui)
	r.hurried = true
	if err := r.do(ctx, (*run).openToRead, (*run).surveyAnyway); err != nil {
		return nil, err
	}
	s := &Status{Cluster: r.cluster.Name, Healthy: true, Etcd: EtcdStatus{len(r.members()) > 0, []EtcdMember{}}, Certificates: []Certificate{}}
	for _, n := range r.nodes {
		status := r.statusOf(n)
		s.Nodes, s.Healthy = append(s.Nodes, status), s.Healthy && (status.Healthy || !n.configured)
	}
	for _, m := range r.members() {
		healthy := slices.ContainsFunc(r.nodes, func(n *node) bool { return n.is(m) && n.status.Etcd().Healthy })
		s.Etcd.Members, s.Healthy = append(s.Etcd.Members, EtcdMember{m.Hostname, healthy, m.Learner}), s.Healthy && healthy
	}
	s.Healthy = s.Healthy && s.Etcd.Quorum
	slices.SortFunc(s.Etcd.Members, func(a, b EtcdMember) int { return strings.Compare(a.Name, b.Name) })
	addCertificate := func(name string, client clientRecord) {
		if end := expiry(client.Certificate); !end.IsZero() {
			s.Certificates = append(s.Certificates, Certificate{name, end, int(math.Floor(time.Until(end).Hours() / 24))})
		}
	}
	addCertificate("kubeconfig", r.records.kubeconfig)
	addCertificate("talosconfig", r.records.secrets.Client)
	return s, ctx.Err()
}

func (r *run) statusOf(n *node) NodeStatus {
	s := NodeStatus{Name: n.name, Role: n.role, Host: r.records.vms[n.name].Host, Power: PowerRunning, Problem: r.problem(n), Pending: []string{}}
	switch {
	case r.guests == nil || n.hostErr != nil:
		s.Power = PowerUnknown
	case n.guest == nil:
		s.Power, s.Problem = PowerAbsent, "has no VM"
	case !n.running:
		s.Power, s.Problem = PowerStopped, "is off"
	}
	if s.Healthy, s.Cordoned = s.Problem == "", n.object != nil && n.object.Cordoned; n.guest != nil {
		s.Host = n.guest.Host
	}
	if n.address.IsValid() {
		s.Address = n.address.String()
	}
	if n.status.Config != nil {
		s.Talos.Running, s.Kubernetes.Running = n.status.Version.String(), kubernetesOf(n.status.Config)
	}
	if n.object != nil && n.status.Config != nil {
		s.Kubernetes.Running = strings.TrimPrefix(n.object.Kubelet, "v")
	}
	if n.want == nil {
		s.Pending = append(s.Pending, "removal")
		return s
	}
	s.Talos.Wanted, s.Kubernetes.Wanted = r.cluster.TalosVersion.String(), r.cluster.KubernetesVersion.String()
	if s.Power == PowerAbsent || !n.configured {
		s.Host, s.Pending = n.want.Host, append(s.Pending, "creation")
		return s
	}
	s.Pending = append(s.Pending, r.pendingOn(n, s)...)
	return s
}

// pendingOn compares a node with the spec, in the spec's words.
func (r *run) pendingOn(n *node, s NodeStatus) (pending []string) {
	add := func(what string, differs bool) {
		if differs {
			pending = append(pending, what)
		}
	}
	want, record := n.want, r.records.vms[n.name]
	add("talos_version", s.Talos.Running != "" && s.Talos.Running != s.Talos.Wanted)
	add("extensions or kernel_args", n.status.Schematic != "" && n.status.Schematic != want.Schematic.ID)
	add("kubernetes_version", isOtherRelease(s.Kubernetes.Running, s.Kubernetes.Wanted))
	add("host", s.Host != want.Host)
	add("vm_id", record.ID != want.VMID)
	add("ip", want.Address().IsValid() && n.address != want.Address())
	if vm := n.config.Values; vm != nil {
		add("cores", vm["cores"] != fmt.Sprint(want.Cores.Val) || vm["sockets"] != "" && vm["sockets"] != fmt.Sprint(want.Sockets.Val))
		add("cpu_type", !slices.Contains(strings.FieldsFunc(vm["cpu"], func(c rune) bool { return c == ',' || c == '=' }), string(want.CPUType.Val)))
		add("memory", strings.TrimPrefix(vm["memory"], "current=") != fmt.Sprint(int(want.Memory.Val)))
		add("a stop and start, for "+strings.Join(n.config.Pending, ", "), len(n.config.Pending) > 0)
	}
	sizes := map[string]int{fmt.Sprint(want.DiskBus.Val, 0): int(want.Disk.Val)}
	for _, d := range want.Disks {
		sizes[fmt.Sprint(want.DiskBus.Val, d.Slot)] = int(d.Size.Val)
	}
	add("disks", len(sizes) != len(record.Disks) || slices.ContainsFunc(record.Disks, func(d diskRecord) bool { return sizes[d.Interface] != d.Size }))
	add("machine config", r.hasNewPatches(n))
	if sent, err := configloader.NewFromBytes([]byte(r.records.config(n.name))); err == nil && n.status.Config != nil {
		fields, _ := machineconfig.Changed(n.status.Config, sent) // both have been loaded
		add("a config that is not in force: "+change.Fields(fields), len(fields) > 0)
	}
	add("uncordoning", n.isHeld())
	return pending
}

// hasNewPatches compares the spec's patches with those last sent, but for the one that names the image.
func (r *run) hasNewPatches(n *node) bool {
	sent := slices.DeleteFunc(slices.Clone(r.records.current[n.name].Patches), func(text string) bool { return strings.HasPrefix(text, `"cluster":`) }) // manifests
	wanted := r.project.Configs.Patches(n.want)
	if len(sent) != len(wanted) {
		return true
	}
	for i, p := range wanted {
		if !strings.HasPrefix(p.Path, "installer-") && !p.Secret && !bytes.HasSuffix(spec.PlainText([]byte(sent[i])), p.YAML) {
			return true
		}
	}
	return false
}
