package node

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"

	"github.com/talosgen/talosgen/internal/lab/kube"
)

// workload stands for one of Talos's own manifests, of which only the image and where it may run matter here.
const workload = `apiVersion: apps/v1
kind: %[1]s
metadata: {name: %[2]s, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: %[2]s}}
  template:
    metadata: {labels: {k8s-app: %[2]s}}
    spec: {containers: [{name: %[2]s, image: %[3]q}], tolerations: [%[4]s]}
`

const (
	anyTaint       = "{operator: Exists}"
	startingTaints = "{operator: Exists, key: " + controlPlaneRole + "}, {operator: Exists, key: node.cloudprovider.kubernetes.io/uninitialized}"
)

const corefile = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        kubernetes %s in-addr.arpa ip6.arpa
        cache 30
    }
`

// serviceAccounts is the kind by which pods ask for a talosconfig. Nothing in the lab answers them.
const serviceAccounts = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: serviceaccounts.talos.dev}
spec:
  group: talos.dev
  scope: Namespaced
  names: {kind: ServiceAccount, plural: serviceaccounts}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {roles: {type: array, items: {type: string}}}}}}}
`

// manifests are a control plane's, under the names that Talos gives them.
func (n *Node) manifests() (all []kube.Manifest) {
	if !n.isControlPlane() {
		return nil
	}
	c := n.active.Cluster()
	if c.Proxy().Enabled() {
		all = append(all, kube.Manifest{Name: "10-kube-proxy", Contents: fmt.Sprintf(workload, "DaemonSet", "kube-proxy", c.Proxy().Image(), anyTaint)})
	}
	if c.CoreDNS().Enabled() {
		all = append(all, kube.Manifest{Name: "11-core-dns", Contents: fmt.Sprintf(workload, "Deployment", "coredns", c.CoreDNS().Image(), startingTaints) + fmt.Sprintf(corefile, c.Network().DNSDomain())})
	}
	if n.active.Machine().Features().KubernetesTalosAPIAccess().Enabled() {
		all = append(all, kube.Manifest{Name: "13-talos-service-account-crd", Contents: serviceAccounts})
	}
	for _, address := range c.ExtraManifestURLs() {
		all = append(all, kube.Manifest{Name: "99-" + address, Contents: download(address)})
	}
	for _, m := range c.InlineManifests() {
		all = append(all, kube.Manifest{Name: "99-" + m.Name(), Contents: m.Contents()})
	}
	return all
}

// download takes what is not on loopback for empty, since the lab never calls out.
func download(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if host, _ := netip.ParseAddr(u.Hostname()); !host.IsLoopback() {
		return ""
	}
	client := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Get(address)
	if err != nil {
		log.Printf("lab: manifest %s: %v", address, err)
		return ""
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // what is cut short fails to parse
	return string(text)
}

func (n *Node) publishManifests(ctx context.Context) error {
	old, err := safe.StateListAll[*k8s.Manifest](ctx, n.boot.resources)
	if err != nil {
		return err
	}
	for m := range old.All() {
		if err := n.boot.resources.Destroy(ctx, m.Metadata()); err != nil {
			return err
		}
	}
	for _, m := range n.manifests() {
		objects, err := m.Objects()
		if err != nil {
			continue // Kubernetes's side logs it
		}
		published := k8s.NewManifest(k8s.ControlPlaneNamespaceName, m.Name)
		for _, o := range objects {
			published.TypedSpec().Items = append(published.TypedSpec().Items, k8s.SingleManifest{Object: o})
		}
		if err := put(ctx, n.boot.resources, published); err != nil {
			return err
		}
	}
	return nil
}
