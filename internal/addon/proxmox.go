package addon

import "github.com/talosgen/talosgen/internal/spec"

const (
	proxmoxCharts    = "oci://ghcr.io/sergelogvinov/charts"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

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
