package decide

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/cluster"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// edit is one way in which a case differs from the healthy cluster.
type edit func(*world)

func with(edits ...edit) edit {
	return func(w *world) {
		for _, e := range edits {
			e(w)
		}
	}
}

func asItIs(*world) {}

func forEach(nodes []NodeName, e func(*world, NodeName)) edit {
	return func(w *world) {
		for _, name := range nodes {
			e(w, name)
		}
	}
}

// The command line.

func only(names ...string) edit     { return func(w *world) { w.opts.Only = names } }
func destroying(n ...NodeName) edit { return func(w *world) { w.opts.AllowDestroy = n } }
func downtimeAllowed(w *world)      { w.opts.AllowDowntime = true }
func workerBudget(workers int) edit { return func(w *world) { w.spec.MaxUnavailableWorkers = workers } }
func withCheck(w *world)            { w.spec.HasCheck = true }
func replacing(nodes ...NodeName) edit {
	return func(w *world) { w.opts.Replace, w.opts.AllowDestroy = nodes, nodes }
}

// The size of the cluster.

// built adds healthy nodes.
func built(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		w.spec.Nodes = append(w.spec.Nodes, specNodeOf(name))
		w.createVM(name)
		if w.sendFirstConfig(name); len(w.members) == 0 {
			w.joinEtcd(name)
		}
		w.settle()
	})
}

// never makes it so that the cluster has never had some nodes.
func never(nodes ...NodeName) edit {
	return with(notInSpec(nodes...), forEach(nodes, func(w *world, name NodeName) {
		delete(w.machines, name)
		delete(w.objects, name)
		delete(w.state.Nodes, name)
		w.dropMember(name)
	}))
}

// newCluster has nothing yet but the spec of one control plane and one worker.
var newCluster = with(never(cp1, cp2, cp3, w1, w2), func(w *world) {
	w.state = snapshot.State{Nodes: w.state.Nodes, Templates: w.state.Templates}
}, planned(snapshot.Create, snapshot.PartSecrets, ""), added(cp1, w1), planned(snapshot.Create, snapshot.PartBootstrap, ""))

// Edits of the spec, with what tofu then plans.

func attr(name, before, after string) snapshot.Attribute {
	return snapshot.Attribute{Path: name, Name: name, Reference: name, Before: before, After: after}
}

func diskAttr(slot, name, before, after string) snapshot.Attribute {
	return snapshot.Attribute{Path: "disk." + slot + "." + name, Name: "disk." + name, Slot: slot, Before: before, After: after}
}

// planned takes the place of whatever was planned for that instance.
func planned(verb snapshot.Verb, part snapshot.Part, key NodeName, attributes ...snapshot.Attribute) edit {
	return func(w *world) {
		w.dropChange(part.Of(key))
		w.changes = append(w.changes, snapshot.Change{Address: part.Of(key), Verb: verb, Attributes: attributes, Slots: []string{"scsi0"}})
	}
}

// andThatChange edits the change that was planned last.
func andThatChange(e func(*snapshot.Change)) edit {
	return func(w *world) { e(&w.changes[len(w.changes)-1]) }
}

func vmUpdated(name NodeName, attributes ...snapshot.Attribute) edit {
	return planned(snapshot.Update, snapshot.PartVM, name, attributes...)
}

var moreMemory = attr("memory.dedicated", "4096", "8192")

func resized(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { vmUpdated(name, moreMemory)(w) })
}

func retagged(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { vmUpdated(name, attr("tags", "a", "b"))(w) })
}

func diskGrown(name NodeName) edit { return vmUpdated(name, diskAttr("scsi0", "size", "20", "40")) }

func configsCreated(name NodeName) edit {
	return with(planned(snapshot.Create, snapshot.PartFirstConfig, name), planned(snapshot.Create, snapshot.PartConfig, name))
}

func added(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		w.spec.Nodes = append(w.spec.Nodes, specNodeOf(name))
		with(planned(snapshot.Create, snapshot.PartVM, name), configsCreated(name))(w)
	})
}

func notInSpec(nodes ...NodeName) edit {
	return func(w *world) {
		w.spec.Nodes = slices.DeleteFunc(w.spec.Nodes, func(n snapshot.SpecNode) bool { return slices.Contains(nodes, n.Name) })
	}
}

// dropped takes nodes out of the spec, and removed also lets their disks go.
func dropped(nodes ...NodeName) edit {
	return with(notInSpec(nodes...), forEach(nodes, func(w *world, name NodeName) { planned(snapshot.Delete, snapshot.PartVM, name)(w) }))
}

func removed(nodes ...NodeName) edit { return with(dropped(nodes...), destroying(nodes...)) }

// reconfigured changes a field of a node's config, which the node would take live.
func reconfigured(name NodeName, field string, edits ...func(*snapshot.Config)) edit {
	return with(planned(snapshot.Update, snapshot.PartConfig, name), configOf(name, func(c *snapshot.ConfigChange) {
		c.After, c.Fields, c.DryRun = new(*c.After), append(c.Fields, field), snapshot.TakesLive
		for _, e := range edits {
			e(c.After)
		}
	}))
}

func dryRunSays(name NodeName, answer snapshot.DryRun) edit {
	return configOf(name, func(c *snapshot.ConfigChange) { c.DryRun = answer })
}

func relabelled(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		reconfigured(name, spec.FieldLabels+".rack", func(c *snapshot.Config) { c.Labels = map[string]string{"rack": "1"} })(w)
	})
}

func patchedLive(name NodeName) edit { return reconfigured(name, "machine.sysctls.a") }

func patchedForReboot(name NodeName) edit {
	return with(reconfigured(name, "machine.env.A"), dryRunSays(name, snapshot.TakesReboot))
}

func retainted(name NodeName) edit {
	return reconfigured(name, spec.FieldTaints, func(c *snapshot.Config) { c.Taints = []snapshot.Taint{{Key: "gpu", Effect: "NoSchedule"}} })
}

func installs(name NodeName, installer string) edit {
	return reconfigured(name, spec.FieldInstaller, func(c *snapshot.Config) { c.Installer = installer })
}

func upgraded(name NodeName) edit {
	return installs(name, installerOf(testSchematic, talos.Version{Major: 1, Minor: 12, Patch: 5}))
}

func newKubelet(name NodeName) edit {
	return reconfigured(name, spec.FieldKubeletImage, func(c *snapshot.Config) { c.Kubernetes = "1.35.0" })
}

func newEndpoint(name NodeName) edit {
	return reconfigured(name, spec.FieldEndpoint, func(c *snapshot.Config) { c.Endpoint = "https://kube.example:6443" })
}

// Single values of the world.

func wantOf(name NodeName, e func(*snapshot.SpecNode)) edit {
	return func(w *world) { e(w.spec.Node(name)) }
}
func vmOf(name NodeName, e func(*snapshot.VM)) edit {
	return func(w *world) { e(&w.machines[name].vm) }
}
func talosOf(name NodeName, e func(*snapshot.Talos)) edit {
	return func(w *world) { e(&w.machines[name].talos) }
}
func objectOf(name NodeName, e func(*snapshot.KubeNode)) edit {
	return func(w *world) { e(w.objects[name]) }
}

func vmRecordOf(name NodeName, e func(*snapshot.VMRecord)) edit {
	return func(w *world) { e(w.state.Nodes[name].VM) }
}

func configOf(name NodeName, e func(*snapshot.ConfigChange)) edit {
	return func(w *world) { e(&w.machines[name].config) }
}

// What has happened to nodes.

func off(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].vm.Running = false })
}

// hung nodes have a running VM, and nothing in it that works.
func hung(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].booting = true })
}

func mute(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].mute = true })
}

func back(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		m := w.machines[name]
		m.vm.Running, m.booting, m.mute = true, false, false
	})
}

func heldByEarlierRun(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.objects[name].Held = true })
}

func notReady(name NodeName) edit {
	return objectOf(name, func(o *snapshot.KubeNode) { o.Ready = false })
}
func unregistered(name NodeName) edit { return func(w *world) { delete(w.objects, name) } }
func answersInPart(name NodeName) edit {
	return talosOf(name, func(t *snapshot.Talos) { t.Incomplete = true })
}
func isProtected(name NodeName) edit {
	return vmOf(name, func(vm *snapshot.VM) { vm.Protected = true })
}
func configUnreadable(name NodeName) edit {
	return func(w *world) { w.machines[name].configUnreadable = true }
}

func answersAs(name NodeName, mode snapshot.Mode) edit {
	return talosOf(name, func(t *snapshot.Talos) { *t = snapshot.Talos{Address: t.Address, Mode: mode} })
}

func etcdIs(state snapshot.EtcdState, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { w.machines[name].talos.Etcd = snapshot.Etcd{State: state} })
}

func hasVolume(name NodeName) edit {
	return vmOf(name, func(vm *snapshot.VM) { vm.Disks = append(vm.Disks, snapshot.Disk{Slot: "scsi5"}) })
}

func noVolume(name NodeName) edit {
	return vmOf(name, func(vm *snapshot.VM) { vm.Disks = vm.Disks[:1] })
}

func vanished(name NodeName) edit { return func(w *world) { delete(w.machines, name) } }

// deletedByHand is vanished, with the plan that makes the node again.
func deletedByHand(name NodeName) edit {
	return with(vanished(name), planned(snapshot.Create, snapshot.PartVM, name),
		planned(snapshot.Replace, snapshot.PartFirstConfig, name), planned(snapshot.Replace, snapshot.PartConfig, name))
}

// What killed runs leave.

func notInState(nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) { delete(w.state.Nodes, name) })
}

// unrecordedNode is a healthy node of the spec that the state lacks. The spec lacks an orphaned one too.
func unrecordedNode(name NodeName) edit { return with(notInState(name), configsCreated(name)) }
func orphaned(name NodeName) edit       { return with(built(name), notInState(name), notInSpec(name)) }

// blankVM is a new node whose VM is recorded, and has had no config.
func blankVM(name NodeName) edit {
	return with(added(name), func(w *world) { w.applyChange(*snapshot.FindChange(w.changes, snapshot.PartVM.Of(name))) })
}

func bootstrapUnrecorded(w *world) {
	w.state.Bootstrapped = false
	planned(snapshot.Create, snapshot.PartBootstrap, "")(w)
}

// Proxmox, and what does not answer.

// guest adds a stopped VM that is somebody else's.
func guest(id int, name NodeName, edits ...func(*snapshot.VM)) edit {
	return func(w *world) {
		vm := snapshot.VM{Exists: true, Guest: snapshot.Guest{ID: id, Host: "pve1", Name: string(name)}, UUID: "other", MACs: []spec.MAC{"bc:24:11:00:00:01"}}
		for _, e := range edits {
			e(&vm)
		}
		w.machines[name] = &machine{vm: vm}
	}
}

func tagged(vm *snapshot.VM) { vm.Tagged = true }

// idReused deletes a node's VM, and gives its ID to a stranger.
func idReused(name NodeName) edit {
	return with(vanished(name), guest(specNodeOf(name).VMID, "database"))
}

const (
	templateID   = 900
	templateName = cluster.TemplatePrefix + "home"
)

func templateWanted(w *world) {
	w.spec.Templates = []snapshot.Template{{Key: "pve1", Name: templateName, VMID: templateID, Host: "pve1"}}
}

func templateMade(w *world) {
	guest(templateID, templateName, tagged)(w)
	w.machines["pve1"] = w.machines[templateName]
	delete(w.machines, templateName)
}

func templateRecorded(w *world) { w.state.Templates["pve1"] = snapshot.VMRecord{ID: templateID} }

func hiddenID(id int) edit       { return func(w *world) { w.hiddenIDs = append(w.hiddenIDs, id) } }
func noAnswerFrom(o outage) edit { return func(w *world) { w.outages[o] = true } }
func answerFrom(o outage) edit   { return func(w *world) { w.outages[o] = false } }
func silentHost(host spec.HostName) edit {
	return func(w *world) { w.deadHosts = append(w.deadHosts, host) }
}

func listener(address string) edit {
	return func(w *world) { w.listeners = append(w.listeners, netip.MustParseAddrPort(address)) }
}

// steps joins the parts of a long run.
func steps(parts ...string) string { return strings.Join(parts, ", ") }

func rebootOf(nodes string) string {
	return steps("Cordon "+nodes, "Drain "+nodes, "Reboot "+nodes, "Uncordon "+nodes)
}

// stoppedAfterDrain is a step that stops with its node up, and gives that back.
func stoppedAfterDrain(node, why string) string {
	return steps("Cordon "+node, "Drain "+node, "STOP "+why, "Uncordon "+node)
}
