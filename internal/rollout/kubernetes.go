package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/spec"
)

func (r *run) connectKubernetes() error {
	if r.kubes, r.kubeErr = nil, errors.New("there is no cluster yet"); !r.records.hasSecrets() {
		return nil
	}
	for _, server := range slices.Compact([]string{r.endpoint(), r.cluster.Endpoint.String()}) {
		client, err := kube.New(server, r.keys.kubernetes)
		if err != nil {
			return err
		}
		r.kubes = append(r.kubes, client)
	}
	return nil
}

// endpoint is the one that the cluster has had so far.
func (r *run) endpoint() string {
	if n := r.member(nil); r.records.kubeconfig.Host == "" && n != nil {
		return n.status.Config.Cluster().Endpoint().String()
	}
	return cmp.Or(r.records.kubeconfig.Host, r.cluster.Endpoint.String())
}

func (r *run) kube() *kube.Client { return r.kubes[0] }

// look asks some nodes again, and Kubernetes about all, or about the only one that matters.
func (r *run) look(ctx context.Context, nodes []*node, only string) {
	each(nodes, func(n *node) { r.ask(ctx, n) })
	if !slices.ContainsFunc(r.nodes, func(n *node) bool { return n.isControlPlane() && n.isOurs() }) {
		r.kubeErr = errors.New("no control plane answers")
		return
	}
	ctx, cancel := r.brief(ctx)
	defer cancel()
	var objects map[string]*kube.Node
	for range r.kubes {
		if objects, r.kubeErr = r.kube().Nodes(ctx, only); r.kubeErr == nil {
			break
		}
		slices.Reverse(r.kubes)
	}
	if r.kubeErr != nil {
		return
	}
	for _, n := range r.nodes {
		if only == "" || only == n.name {
			n.object = objects[n.name]
		}
		delete(objects, n.name)
	}
	if only == "" {
		r.strangers = slices.Sorted(maps.Keys(objects))
		maps.DeleteFunc(objects, func(_ string, object *kube.Node) bool { return !object.Held })
		r.leftovers = slices.Sorted(maps.Keys(objects))
	}
}

// apiServer is where a control plane's own one listens.
func (n *node) apiServer() netip.AddrPort {
	port := spec.APIPort
	if n.status.Config != nil {
		port = n.status.Config.Cluster().LocalAPIServerPort()
	}
	return netip.AddrPortFrom(n.address, uint16(port))
}

// awaitEndpoint waits until the API answers at the endpoint of the spec.
func (r *run) awaitEndpoint(ctx context.Context) error {
	client, err := kube.New(r.cluster.Endpoint.String(), r.keys.kubernetes)
	if err == nil {
		poll(ctx, r.nodeTimeout(), func() bool { _, err = client.Nodes(ctx, r.nodes[0].name); return err == nil })
	}
	return err
}

// deleteNode goes to another control plane's own address if need be: the endpoint may be on the node that is gone.
func (r *run) deleteNode(ctx context.Context, name string) error {
	err := r.kube().DeleteNode(ctx, name)
	if peer := r.member(r.node(name)); err != nil && peer != nil {
		if client, newErr := kube.New("https://"+peer.apiServer().String(), r.keys.kubernetes); newErr == nil && client.DeleteNode(ctx, name) == nil {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("cannot delete the Node %s: %w", name, err)
	}
	return nil
}
