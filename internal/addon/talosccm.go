package addon

import "github.com/talosgen/talosgen/internal/spec"

func (b *builder) talosCCM() {
	a := &b.cluster.Addons.TalosCCM
	if !a.Exists() {
		return
	}
	note(b, "addon talos-ccm", "", a)
	b.Talos.ExternalCloud, b.Talos.ServingCerts, b.Talos.APIForPods = true, true, true
	b.InstallsCloudController = a.Manage.Val != spec.Never
	// Only one controller manager may initialise nodes, and Proxmox's knows their VMs.
	controllers := []string{"cloud-node", "node-csr-approval"}
	if b.cluster.Addons.ProxmoxCCM.Exists() {
		controllers = controllers[1:]
	}
	b.install(pinned{
		Chart: Chart{Owner: "talos-ccm", Namespace: "kube-system", Source: Source{Repository: "oci://ghcr.io/siderolabs/charts", Chart: "talos-cloud-controller-manager", Version: "0.5.4"}},
		// As a DaemonSet it is on the host's network, and need not wait for a network plugin.
		values: tree{"enabledControllers": controllers, "daemonSet": tree{"enabled": true}},
	}, a.Chart)
}
