package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
)

const leasesPath = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"

type lease struct {
	config           string
	changed, renewed time.Time
}

// renewLeases does so five times within the grace, as a kubelet does, and at every tick after a new
// config, so that tests need not wait.
func (s *Server) renewLeases(ctx context.Context, leases map[string]lease, nodes map[string]Node) (failures error) {
	const period, brisk = nodeGrace / 5, 8 * time.Second
	for name, n := range nodes {
		l := leases[name]
		if l.config != n.Config {
			l.config, l.changed = n.Config, time.Now()
		}
		if n.Ready && !n.Crashing && (time.Since(l.renewed) > period || time.Since(l.changed) < brisk) {
			l.renewed = time.Now()
			body := object{"metadata": object{"name": name}, "spec": object{"renewTime": l.renewed.UTC().Format("2006-01-02T15:04:05.000000Z")}}
			err := s.call(ctx, http.MethodPatch, leasesPath+"/"+name, body, nil)
			if errors.Is(err, errNotFound) {
				err = s.call(ctx, http.MethodPost, leasesPath, body, nil)
			}
			if !errors.Is(err, errNotFound) { // the namespace is not there yet
				failures = errors.Join(failures, err, s.reportAlive(ctx, n))
			}
		}
		leases[name] = l
	}
	return failures
}

type conditions []struct{ Type, Status string }

func (c conditions) areReady() bool {
	return slices.Contains(c, struct{ Type, Status string }{"Ready", "True"})
}

// reportAlive contradicts the node controller, if that has given the node up.
func (s *Server) reportAlive(ctx context.Context, n Node) error {
	var current struct {
		Status struct{ Conditions conditions }
	}
	path := nodesPath + "/" + n.Name
	switch err := s.call(ctx, http.MethodGet, path, nil, &current); {
	case errors.Is(err, errNotFound), err == nil && current.Status.Conditions.areReady():
		return nil
	case err != nil:
		return err
	}
	return s.call(ctx, http.MethodPatch, path+"/status", object{"status": n.status()}, nil)
}
