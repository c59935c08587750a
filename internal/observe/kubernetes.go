package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/parallel"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// route tells the clients where Kubernetes is: at the endpoint that it has had, at the spec's, and at each control plane.
func (o *Observer) route(s *snapshot.Snapshot) {
	endpoint := s.State.Value.Endpoint
	var controlPlanes []string
	for _, name := range slices.Sorted(maps.Keys(s.Talos)) {
		if node := s.Talos[name].Value; node.Config != nil && node.Config.Role == talos.ControlPlane {
			endpoint = cmp.Or(endpoint, node.Config.Endpoint)
			controlPlanes = append(controlPlanes, apiServerOf(&node))
		}
	}
	o.Clients.Route(slices.Compact([]string{cmp.Or(endpoint, s.Spec.Endpoint), s.Spec.Endpoint}), controlPlanes)
}

var errNoControlPlane = errors.New("no control plane answers")

// mayHaveAPI is false when no control plane has just answered. A call to the endpoint would then only wait for its time limit.
func mayHaveAPI(s *snapshot.Snapshot) bool {
	const recently = 10 * time.Second
	for _, seen := range s.Talos {
		isWorker := seen.Value.Config != nil && seen.Value.Config.Role == talos.Worker
		if !isWorker && (seen.Value.Mode == snapshot.Ours || s.LookedAt.Sub(seen.At) > recently) {
			return true
		}
	}
	return false
}

func (o *Observer) lookAtKubernetes(ctx context.Context, s *snapshot.Snapshot) {
	ctx, cancel := o.limit(ctx)
	defer cancel()
	var nodes map[snapshot.NodeName]snapshot.KubeNode
	err := errNoControlPlane
	if mayHaveAPI(s) {
		err = o.Clients.AtEndpoint(func(api *kube.Client) (err error) {
			nodes, err = api.Nodes(ctx)
			return err
		})
	}
	s.Kubernetes, o.Notes.Kubernetes = answer(s, nodes, err), err
}

func (o *Observer) lookAtHeartbeats(ctx context.Context, s *snapshot.Snapshot, nodes []snapshot.NodeName, since time.Time) {
	for i, beat := range parallel.Map(nodes, func(name snapshot.NodeName) (beat time.Time) {
		if api, err := o.Clients.Kubernetes(); err == nil {
			beat, _ = api.Heartbeat(ctx, name) // no answer is no beat
		}
		return beat
	}) {
		s.SeeHeartbeat(nodes[i], beat, since)
	}
}

func (o *Observer) lookAtEndpoint(ctx context.Context, s *snapshot.Snapshot) {
	api, err := o.Clients.KubernetesAt(s.Spec.Endpoint)
	if err == nil {
		_, err = api.Lease(ctx)
	}
	s.Endpoint, o.Notes.Endpoint = snapshot.Answer(s, err == nil), err
}

func (o *Observer) lookAtLease(ctx context.Context, s *snapshot.Snapshot) {
	if !mayHaveAPI(s) || o.Clients.AtAnyServer(func(api *kube.Client) error {
		lease, err := api.Lease(ctx)
		if err == nil {
			s.SeeLease(lease)
		}
		return err
	}) != nil {
		s.MissLease()
	}
}

func (o *Observer) lookAtRemovals(ctx context.Context, s *snapshot.Snapshot) {
	var found snapshot.Removals
	err := o.Clients.AtEndpoint(func(api *kube.Client) (err error) {
		found, err = api.Removals(ctx, s.Spec.KubernetesVersion.Line())
		return err
	})
	s.Removals = answer(s, found, err)
}

func (o *Observer) lookAtStorage(ctx context.Context, s *snapshot.Snapshot) {
	var found snapshot.Storage
	o.Notes.Storage = o.Clients.AtEndpoint(func(api *kube.Client) (err error) {
		found, err = api.Storage(ctx, s.Spec.WaitFor)
		return err
	})
	s.Storage = answer(s, found, o.Notes.Storage)
}
