package kube

import (
	"context"
	"errors"
	"strings"
	"time"
)

// nodeGrace is how long a Node stays Ready after its kubelet has gone silent. Kubernetes's default is 50 s.
const nodeGrace = 15 * time.Second

// controllers are those that have a part in drains, budgets, taints, hooks and the health of nodes. The others would only cost time.
var controllers = []string{
	"node-lifecycle-controller", "taint-eviction-controller", "disruption-controller", "serviceaccount-controller",
	"deployment-controller", "replicaset-controller", "daemonset-controller", "statefulset-controller",
	"garbage-collector-controller", "pod-garbage-collector-controller", "job-controller",
}

// startControllers needs an API server that answers.
func (s *Server) startControllers(ctx context.Context) error {
	common := []string{"--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"}
	return errors.Join(
		s.spawn(ctx, "kube-controller-manager", append(common, "--controllers="+strings.Join(controllers, ","),
			"--node-monitor-period=1s", "--node-monitor-grace-period="+nodeGrace.String())...),
		s.spawn(ctx, "kube-scheduler", common...))
}
