package addon

import (
	"strings"

	"github.com/talosgen/talosgen/internal/spec"
)

const (
	proxmoxCharts    = "oci://ghcr.io/sergelogvinov/charts"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

func (b *builder) proxmoxCCM() {
	a := &b.cluster.Addons.ProxmoxCCM
	if !a.Exists() {
		return
	}
	note(b, "addon proxmox-ccm", "", a)
	for _, n := range b.cluster.Nodes {
		if !strings.HasPrefix(n.VMName, n.Name) {
			b.diags.Errorf(n.Block.VMName.Or(n.At), "VM name hides the node", "The Proxmox cloud controller manager deletes a node unless its VM's name begins with the node's. Begin vm_name with %q.", n.Name)
		}
	}
	const name = "proxmox-cloud-controller-manager"
	b.Talos.ExternalCloud = true
	b.grant("ccm", a.Block, name, "kube-system", "VM.Audit", "Sys.Audit")
	b.install(release{
		addon: "proxmox-ccm",
		Chart: Chart{Name: name, Namespace: "kube-system", Repository: proxmoxCharts, Version: "0.2.27"},
		// On the host's network, since cluster DNS waits for this to initialise the nodes.
		values: tree{"existingConfigSecret": name, "useDaemonSet": true, "nodeSelector": tree{controlPlaneRole: ""}},
	}, a.Chart)
}

// grant gives a program a Proxmox token, in a Secret that is there even if the chart is not.
func (b *builder) grant(client string, addon spec.Block, secret, namespace string, privileges ...string) {
	if b.cluster.Proxmox.Endpoint.Unset() {
		b.diags.Errorf(addon.At, "Add-on needs the Proxmox endpoint", "It calls Proxmox from within the cluster. Set endpoint in the proxmox block to an address that the nodes can reach.")
	}
	b.Access[client] = privileges
	b.namespace(namespace)
	b.Manifests = append(b.Manifests, Manifest{
		Name: string(secretStage) + "proxmox-" + client, Block: "addon proxmox-" + client,
		Secret: &Secret{Name: secret, Namespace: namespace, Type: "Opaque", FromAccess: map[string]string{"config.yaml": client}},
	})
}
