package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

func runningTalos(minor int, nodes ...NodeName) edit {
	return forEach(nodes, func(w *world, name NodeName) {
		m := w.machines[name]
		m.talos.Version.Minor = minor
		m.talos.Config.Installer, w.spec.TalosVersion = installerOf(testSchematic, m.talos.Version), m.talos.Version
	})
}

func TestEtcdDoesNotGoBack(t *testing.T) {
	older := talos.Version{Major: 1, Minor: 13, Patch: 4}
	down := func(name NodeName) edit {
		return with(runningTalos(14, cp1, cp2, cp3, w1, w2), func(w *world) { w.spec.TalosVersion = older }, installs(name, installerOf(testSchematic, older)))
	}
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a control plane", down(cp1), "etcd_goes_back"},
		{"a worker has no etcd", with(down(w1), only("w1")), ""},
		{"the data has the older format", with(down(cp1), talosOf(cp2, func(t *snapshot.Talos) { t.Etcd.Storage = talos.Minor{Major: 3, Minor: 6} })), ""},
		{"a member has never run the newer one", with(down(cp1), runningTalos(13, cp3)), ""},
		{"a patch keeps the newer one", with(down(cp1), only("cp1"), configOf(cp1, func(c *snapshot.ConfigChange) { c.After.PinsEtcd = true })), ""},
	})
}

func TestRemovedAPIs(t *testing.T) {
	next := with(kubernetesWanted(35), newKubelet(cp1))
	stored := func(w *world) { w.removals.Stored = []string{"widgets"} }
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"objects would be lost", with(next, stored), "objects_would_be_lost"},
		{"the release stays", with(patchedLive(cp1), stored), ""},
	})
	verifyAll(t, warningsOf(Apply), []scenario{
		{"a client asks for one", with(next, func(w *world) { w.removals.Requested = []string{"widgets"} }), "removed APIs in use widgets"},
		{"Kubernetes does not tell", with(next, noAnswerFrom(kubernetesAPI)), "removals unknown"},
	})
}

func TestWarningsOfAnUpgrade(t *testing.T) {
	verifyAll(t, warningsOf(Apply), []scenario{
		{"the only API server restarts", with(never(cp2, cp3), reconfigured(cp1, "cluster.apiServer.image")), "API restarts"},
		{"it gets only another name", with(never(cp2, cp3), reconfigured(cp1, "cluster.apiServer.certSANs")), ""},
		{"two others serve", reconfigured(cp1, "cluster.apiServer.image"), ""},
		{"GRUB has dropped arguments", configOf(w1, func(c *snapshot.ConfigChange) { c.LacksKernelArgs = true }), "kernel args lost w1"},
	})
}

func TestFirmwareAndDomainStay(t *testing.T) {
	newBIOS := with(planned(snapshot.Create, snapshot.PartFirmware, w1), vmUpdated(w1, attr(snapshot.AttributeBIOS, "seabios", "ovmf")))
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a VM of an older module gets another bios", newBIOS, "firmware_changes w1"},
		{"that was set by hand, and is not in force", with(newBIOS, vmOf(w1, func(vm *snapshot.VM) { vm.Pending = []string{snapshot.AttributeBIOS} })), ""},
		{"the DNS domain", reconfigured(cp1, spec.FieldDNSDomain), "dns_domain_changes unless --allow-downtime"},
		{"the DNS domain, with downtime allowed", with(reconfigured(cp1, spec.FieldDNSDomain), downtimeAllowed), ""},
	})
}
