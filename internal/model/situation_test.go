package model

import (
	"maps"
	"slices"
	"strconv"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// situation is a cluster at rest, as the lab's recorder writes it.
type situation struct {
	Cluster struct {
		Secrets, Bootstrap, Kubeconfig, Endpoint, API bool
		HostsDown                                     []host
	}
	Nodes map[snapshot.NodeName]row
}

type row struct {
	Want               want
	Record             record
	VM                 vmRow
	Member, Node, Held bool
	Taint              string
}

type vmRow struct {
	// UUID is 0 without a VM, and Boot for one that is off.
	UUID, Boot, Talos  int
	Hardware           hardware
	Active, Stored     config
	EtcdData, LeftEtcd bool
}

func (s *situation) world() (*world, *module) {
	// What the model numbers from here on differs from all that the recorder has.
	const firstSerial = 1 << 20
	w, spec, c := newWorld(), &module{}, s.Cluster
	w.serial, w.etcd.generation = firstSerial, 1
	if w.state = (state{Bootstrap: c.Bootstrap, Kubeconfig: c.Kubeconfig, Endpoint: c.Endpoint}); c.Secrets {
		w.state.Secrets = 1
	}
	for _, h := range c.HostsDown {
		w.hosts[h] = hostDown
	}
	for n := range maxNodes {
		r, m := s.Nodes[n.name()], &machine{node: n}
		spec.Nodes[n], w.state.Nodes[n] = r.Want, r.Record
		taint, _ := strconv.Atoi(r.Taint) // "" is none
		w.kubernetes.nodes[n] = object{exists: r.Node, held: r.Held, taint: taint, hasTaint: r.Taint != ""}
		if vm := r.VM; vm.UUID != 0 {
			m = w.create(n, &want{Hardware: vm.Hardware})
			m.uuid, m.talos, m.stored, m.startedWith = vm.UUID, vm.Talos, vm.Stored, vm.Hardware.Cold
			if vm.EtcdData {
				m.etcdData = w.etcd.generation
			}
			if hasConfig := vm.Active.exists(); vm.Boot != 0 {
				m.phase, m.boot = up, boot{bootID: vm.Boot, active: vm.Active, leftEtcd: vm.LeftEtcd, certified: hasConfig, kubeletUp: hasConfig, registered: hasConfig}
			}
		}
		if r.Member {
			w.etcd.members = append(w.etcd.members, member{id: uint64(w.next()), node: n, machine: m})
		}
	}
	w.backup = w.kubernetes
	w.settle()
	return w, spec
}

func situationOf(w *world, spec *module) *situation {
	s := &situation{Nodes: map[snapshot.NodeName]row{}}
	c := &s.Cluster
	c.Secrets, c.Bootstrap, c.Kubeconfig, c.Endpoint, c.API = w.state.Secrets != 0, w.state.Bootstrap, w.state.Kubeconfig, w.state.Endpoint, w.hasAPI()
	for n := range maxNodes {
		o := w.kubernetes.nodes[n]
		r := row{Want: spec.Nodes[n], Record: w.state.Nodes[n], Node: o.exists, Held: o.held}
		if r.Member = slices.ContainsFunc(w.etcd.members, func(m member) bool { return m.node == n }); o.taint != 0 {
			r.Taint = strconv.Itoa(o.taint)
		}
		if m := w.vms[n]; m != nil {
			r.VM = vmRow{m.uuid, m.bootID, m.talos, m.hardware, m.active, m.stored, m.etcdData != 0, m.leftEtcd}
		}
		s.Nodes[n.name()] = r
	}
	return s
}

// since makes situations comparable: of a UUID or a boot it keeps only whether that is new. Without
// an API nobody can tell the Nodes, and without any data of etcd's nobody can tell its members.
func (s *situation) since(before *situation) *situation {
	const isNew = -1
	hasEtcd := slices.ContainsFunc(slices.Collect(maps.Values(s.Nodes)), func(r row) bool { return r.VM.EtcdData })
	plain := &situation{Cluster: s.Cluster, Nodes: map[snapshot.NodeName]row{}}
	for name, r := range s.Nodes {
		was := before.Nodes[name].VM
		if r.VM.UUID != 0 && r.VM.UUID != was.UUID {
			r.VM.UUID = isNew
		}
		if r.VM.Boot != 0 && r.VM.Boot != was.Boot {
			r.VM.Boot = isNew
		}
		if !s.Cluster.API {
			r.Node, r.Held, r.Taint = false, false, ""
		}
		if r.Member = r.Member && hasEtcd; r != (row{}) {
			plain.Nodes[name] = r
		}
	}
	return plain
}
