package kube

import (
	"context"
	"errors"
	"net/http"
	"time"
)

const leasesPath = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"

type lease struct {
	config           string
	changed, renewed time.Time
}

// renewLeases does so every ten seconds, and at every tick after a new config, so that tests need not wait.
func (s *Server) renewLeases(ctx context.Context, leases map[string]lease, nodes map[string]Node) (failures error) {
	const period, brisk = 10 * time.Second, 8 * time.Second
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
				failures = errors.Join(failures, err)
			}
		}
		leases[name] = l
	}
	return failures
}
