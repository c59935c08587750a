package decide

import (
	"net/netip"
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestWhatIsWrongWithANode(t *testing.T) {
	conditionOfCP1 := func(t *testing.T, w *world) string {
		c := See(w.survey(t, Status))
		return string(c.Condition(c.Node(cp1)).Kind)
	}
	says := func(e func(*snapshot.Talos)) edit { return talosOf(cp1, e) }
	kubelet := func(version string) edit { return objectOf(cp1, func(o *snapshot.KubeNode) { o.Kubelet = version }) }
	pod := func(c snapshot.Component, pod snapshot.StaticPod) edit {
		return objectOf(cp1, func(o *snapshot.KubeNode) { o.Pods[c] = pod })
	}
	noPlugin := says(func(t *snapshot.Talos) { t.Config.HasCNI = false })
	verifyAll(t, conditionOfCP1, []scenario{
		{"nothing", asItIs, ""},
		{"its VM is gone", vanished(cp1), "has no VM"},
		{"its VM is off", off(cp1), "off"},
		{"nothing, though its host is silent", silentHost("pve1"), ""},
		{"nothing, though Proxmox is silent", noAnswerFrom(proxmoxAPI), ""},
		{"it was reset", answersAs(cp1, snapshot.Maintenance), "in maintenance"},
		{"it has no address yet", with(onDHCP(cp1), adopted(cp1), vmOf(cp1, func(vm *snapshot.VM) { vm.Lease = netip.Addr{} })), "no lease"},
		{"it is silent", mute(cp1), "unreachable"},
		{"it has other keys", answersAs(cp1, snapshot.OtherCA), "unreachable"},
		{"it is restarting", says(func(t *snapshot.Talos) { t.Leaving = true }), "going down"},
		{"it fails a question", answersInPart(cp1), "answers in part"},
		{"etcd's check fails", says(func(t *snapshot.Talos) { t.Etcd.Healthy = false }), "etcd unhealthy"},
		{"etcd has no majority", off(cp2, cp3), "etcd unhealthy"},
		{"it has not joined", etcdIs(snapshot.EtcdEmpty, cp1), "not in etcd"},
		{"it is still a learner", func(w *world) { w.members[0].Learner = true }, "not in etcd"},
		{"its kubelet fails", says(func(t *snapshot.Talos) { t.KubeletHealthy = false }), "kubelet unhealthy"},
		{"Kubernetes is silent", noAnswerFrom(kubernetesAPI), "Kubernetes unreachable"},
		{"it has no Node", unregistered(cp1), "not in Kubernetes"},
		{"its Node is of an earlier boot", says(func(t *snapshot.Talos) { t.BootID = "later" }), "has not reported"},
		{"its kubelet is older than its config", kubelet("v1.33.0"), "old kubelet"},
		{"nothing, with a kubelet of another flavour", says(func(t *snapshot.Talos) { t.Config.Kubernetes = "1.34.1-slim" }), ""},
		{"it has no API server", objectOf(cp1, func(o *snapshot.KubeNode) { o.Pods = nil }), "pod not ready"},
		{"its scheduler is not ready", pod(snapshot.Scheduler, snapshot.StaticPod{}), "pod not ready"},
		{"its API server is the old one", with(pod(snapshot.APIServer, snapshot.StaticPod{Ready: true, Version: "1.33.0"}),
			says(func(t *snapshot.Talos) {
				t.Config.Components = map[snapshot.Component]string{snapshot.APIServer: testKubernetes}
			})), "pod not ready"},
		{"it is not Ready", notReady(cp1), "not ready"},
		{"nothing, until the user installs a network plugin", with(notReady(cp1), noPlugin), ""},
		{"it is not Ready with the add-on's plugin", with(notReady(cp1), noPlugin, func(w *world) { w.spec.InstallsCNI = true }), "not ready"},
	})
}
