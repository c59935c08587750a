package addon

func (b *builder) talosCCM() {
	a := &b.cluster.Addons.TalosCCM
	if !a.Exists() {
		return
	}
	note(b, "addon talos-ccm", "", a)
	b.Talos.ExternalCloud, b.Talos.ServingCerts, b.Talos.APIForPods = true, true, true
	// Only one controller manager may initialise nodes, and Proxmox's knows their VMs.
	controllers := []string{"cloud-node", "node-csr-approval"}
	if b.cluster.Addons.ProxmoxCCM.Exists() {
		controllers = controllers[1:]
	}
	b.install(release{
		addon: "talos-ccm",
		Chart: Chart{Name: "talos-cloud-controller-manager", Namespace: "kube-system", Repository: "oci://ghcr.io/siderolabs/charts", Version: "0.5.4"},
		// As a DaemonSet it is on the host's network, and need not wait for a network plugin.
		values: tree{"enabledControllers": controllers, "daemonSet": tree{"enabled": true}},
	}, a.Chart)
}
