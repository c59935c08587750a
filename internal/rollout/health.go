package rollout

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/talosgen/talosgen/internal/talos"
	"github.com/talosgen/talosgen/internal/talosapi"
)

const (
	notReady  = "is not Ready"
	goingDown = "is going down"
	noAPI     = "cannot be seen, since the Kubernetes API does not answer"
	lookAtIt  = `Look at the VM's console, or at "talosctl dmesg" with the output of "talosgen talosconfig".`
)

// problem says what is wrong with a node, or "" when it is healthy.
func (r *run) problem(n *node) string {
	switch status := n.status; {
	case status.Mode == talosapi.Maintenance:
		return "is in maintenance mode"
	case !n.address.IsValid():
		return "has no lease that its guest agent reports"
	case status.Mode != talosapi.Ours:
		return "does not answer at " + n.address.String()
	case status.Leaving:
		return goingDown
	case status.Err != nil:
		return "fails at " + status.Err.Error()
	case n.isControlPlane() && status.Etcd().State == talosapi.Running && !status.Etcd().Healthy:
		return "has an unhealthy etcd"
	case n.isControlPlane() && !slices.ContainsFunc(status.Members, func(m talosapi.Member) bool { return n.is(m) && !m.Learner }):
		return "has not joined etcd"
	case !status.Services["kubelet"].Healthy:
		return "has no healthy kubelet"
	case r.kubeErr != nil:
		return noAPI
	case n.object == nil:
		return "has not joined Kubernetes"
	case n.object.BootID != status.BootID || n.object.Lost: // a Node stays Ready for a while after it has gone
		return "has not reported to Kubernetes"
	case isOtherRelease(n.object.Kubelet, kubernetesOf(status.Config)):
		return "still runs the kubelet " + n.object.Kubelet
	}
	for _, c := range components(n.status.Config) {
		if pod, ok := n.object.Pods[c.name]; !ok && c.name == apiServer || ok && (!pod.Ready || isOtherRelease(tagOf(pod.Image), tagOf(c.image))) {
			return fmt.Sprintf("has no ready %s %s", c.name, tagOf(c.image))
		}
	}
	// Without a network plugin, which may be the user's to install, no node is Ready.
	if !n.object.Ready && (r.project.Configs.Addons.InstallsCNI || n.status.Config.Cluster().Network().CNI().Name() != constants.NoneCNI) {
		return notReady
	}
	return ""
}

// isDown holds for a node that is known to be of no use to the cluster now.
func (r *run) isDown(n *node) bool { problem := r.problem(n); return problem != "" && problem != noAPI }

// isOtherRelease compares two tags, if both are versions.
func isOtherRelease(a, b string) bool {
	var x, y talos.Version
	if x.UnmarshalText([]byte(a)) != nil || y.UnmarshalText([]byte(b)) != nil {
		return false
	}
	x.Pre, y.Pre = "", "" // as in v1.36.3-slim
	return x != y
}

const apiServer = "kube-apiserver"

// component is a static pod of a control plane, and the section of the config that shapes it.
type component struct{ name, section, image string }

func components(cfg config.Provider) []component {
	if !cfg.Machine().Type().IsControlPlane() {
		return nil
	}
	c := cfg.Cluster()
	return []component{
		{apiServer, "cluster.apiServer.", c.APIServer().Image()},
		{"kube-controller-manager", "cluster.controllerManager.", c.ControllerManager().Image()},
		{"kube-scheduler", "cluster.scheduler.", c.Scheduler().Image()},
	}
}

func (r *run) problemButReady(n *node) string {
	if problem := r.problem(n); problem != notReady {
		return problem
	}
	return ""
}
