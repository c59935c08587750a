package decide

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

var dataDiskDropped = vmUpdated(w1, diskAttr("scsi1", "size", "10", ""))

func TestKeepsIdentity(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a new cluster gets keys and a bootstrap", newCluster, ""},
		{"the keys are updated in place", planned(snapshot.Update, snapshot.PartSecrets, ""), ""},
		{"the keys are replaced", planned(snapshot.Replace, snapshot.PartSecrets, ""), "new_secrets"},
		{"the keys are deleted", planned(snapshot.Delete, snapshot.PartSecrets, ""), "new_secrets"},
		{"the bootstrap is replaced", planned(snapshot.Replace, snapshot.PartBootstrap, ""), "second_bootstrap"},
		{"the bootstrap is imported", bootstrapUnrecorded, ""},
	})
}

func TestDisksAreNamed(t *testing.T) {
	const refused = "disk_not_named w1 unless --allow-destroy"
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a removed node", dropped(w1), refused},
		{"a removed node that is named", removed(w1), ""},
		{"one of two is named", with(dropped(w1, w2), destroying(w2)), refused},
		{"a replaced node", planned(snapshot.Replace, snapshot.PartVM, w1), refused},
		{"an orphan", orphaned(w3), "disk_not_named w3 unless --allow-destroy"},
		{"a dropped data disk", dataDiskDropped, refused},
		{"a dropped data disk that is named", with(dataDiskDropped, destroying(w1)), ""},
		{"a reformatted data disk", with(patchedLive(w1), configOf(w1, func(c *snapshot.ConfigChange) { c.Reformats = []string{"data"} })), refused},
		{"a removed node whose VM is gone already", with(notInSpec(w1), vanished(w1)), ""},
		{"a removal that is left for later", with(dropped(w1), only("cp")), ""},
	})
}

func TestSparesProtectedVMs(t *testing.T) {
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"removed", with(isProtected(cp3), removed(cp3)), "vm_protected cp3"},
		{"replaced", with(isProtected(w1), replacing(w1)), "vm_protected w1"},
		{"loses a disk", with(isProtected(w1), dataDiskDropped, destroying(w1)), "vm_protected w1"},
		{"its cloud-init drive moves", with(isProtected(w1), vmUpdated(w1, attr(snapshot.AttributeCloudInitStore, "a", "b"))), "vm_protected w1"},
		{"loses its TPM", with(isProtected(w1), vmUpdated(w1, attr(snapshot.AttributeTPM, "v2.0", ""))), "vm_protected w1"},
		{"gets a TPM", with(isProtected(w1), vmUpdated(w1, attr(snapshot.AttributeTPM, "", "v2.0"))), ""},
		{"only resized", with(isProtected(w1), resized(w1)), ""},
	})
}

func TestNodesCanBeReached(t *testing.T) {
	refuses := dryRunSays(w1, snapshot.RefusesToRun)
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a silent node would have to shut down", with(mute(w1), resized(w1)), "cannot_shut_down w1"},
		{"a silent node would get a config", with(mute(w1), patchedLive(w1)), "cannot_dry_run w1"},
		{"a silent node would get a config that looks the same", with(mute(w1), planned(snapshot.Update, snapshot.PartConfig, w1)), "cannot_dry_run w1"},
		{"a silent adopted node would get its first config", with(mute(cp1), adopted(cp1)), "cannot_dry_run cp1"},
		{"a silent node is left out", with(mute(w1), patchedLive(w1), patchedLive(w2), only("w2")), ""},
		{"a silent node gets a tag", with(mute(w1), retagged(w1)), ""},
		{"a silent node is replaced", with(mute(w1), patchedLive(w1), replacing(w1)), ""},
		{"a stopped node is started first", with(off(w1), patchedLive(w1)), ""},
		{"a silent worker may only wait for the stopped control planes", with(off(cp1, cp2, cp3), mute(w1), patchedLive(w1)), ""},
		{"a node refuses its config", with(patchedLive(w1), refuses), "config_refused w1"},
		{"its new Talos may take it", with(upgraded(w1), refuses), ""},
	})
}

func kubernetesWanted(minor int) edit {
	return func(w *world) { w.spec.KubernetesVersion = talos.Version{Major: 1, Minor: minor} }
}

func TestKubeletsStayBehind(t *testing.T) {
	newer := with(kubernetesWanted(35), newKubelet(cp1), newKubelet(cp2), newKubelet(cp3), newKubelet(w1))
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"all nodes", newer, ""},
		{"only the control planes", with(newer, only("cp")), ""},
		{"only the workers", with(newer, only("worker")), "kubelet_too_new"},
		{"a worker and not every control plane", with(newer, only("w1", "cp1")), "kubelet_too_new"},
		{"only the workers, on the same Kubernetes", with(resized(w1), only("worker")), ""},
	})
}

func TestKeepsRanges(t *testing.T) {
	pods, services := reconfigured(cp1, spec.FieldPodSubnets), reconfigured(cp1, spec.FieldServiceSubnets)
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"of pods", pods, "pod_range_changes unless --allow-downtime"},
		{"of services", services, "service_range_changes unless --allow-downtime"},
		{"both, with downtime allowed", with(pods, services, downtimeAllowed), ""},
	})
}

func TestConfigCanChange(t *testing.T) {
	talosWanted := func(minor int) edit {
		return func(w *world) { w.spec.TalosVersion = talos.Version{Major: 1, Minor: minor} }
	}
	vipDropped := func(endpointHost string) edit {
		return with(talosOf(cp1, func(t *snapshot.Talos) { t.Config.VIP = testVIP.String() }),
			reconfigured(cp1, "machine.network.interfaces", func(c *snapshot.Config) { c.VIP, c.EndpointHost = "", endpointHost }))
	}
	reencrypted := with(patchedLive(w1), configOf(w1, func(c *snapshot.ConfigChange) { c.Reencrypts = "STATE" }))
	verifyAll(t, refusalsOf(Apply), []scenario{
		{"a volume would no longer open", reencrypted, "volume_would_not_open w1 STATE"},
		{"that node is built anew", with(reencrypted, replacing(w1)), ""},
		{"the VIP goes and is still the endpoint", vipDropped(testVIP.String()), "vip_still_endpoint 192.0.2.100"},
		{"the VIP goes with the endpoint", vipDropped("kube.example"), ""},
		{"the next Talos", with(talosWanted(13), upgraded(w1)), ""},
		{"a Talos is skipped, which is said once", with(talosWanted(14), upgraded(w1), upgraded(w2)), "talos_step 1.34.1"},
		{"the next Kubernetes", with(kubernetesWanted(35), newKubelet(w1)), ""},
		{"a Kubernetes is skipped", with(kubernetesWanted(36), newKubelet(w1)), "kubernetes_step"},
		{"Kubernetes goes back", with(kubernetesWanted(33), newKubelet(w1)), "kubernetes_step"},
	})
}
