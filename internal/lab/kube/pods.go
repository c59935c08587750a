package kube

import (
	"context"
	"errors"
	"net/http"
)

func podsPath(namespace string) string { return "/api/v1/namespaces/" + namespace + "/pods" }

// mirrorStaticPods shows a control plane's components as pods with their current images.
func (s *Server) mirrorStaticPods(ctx context.Context, n Node) error {
	for component, image := range n.StaticPods {
		name := component + "-" + n.Name
		path, containers := podsPath("kube-system")+"/"+name, []object{{"name": component, "image": image}}
		err := s.call(ctx, http.MethodDelete, path+"?gracePeriodSeconds=0", nil, nil)
		if err == nil || errors.Is(err, errNotFound) {
			err = s.call(ctx, http.MethodPost, podsPath("kube-system"), object{
				"metadata": object{
					"name":        name,
					"labels":      object{"k8s-app": component, "component": component, "tier": "control-plane"},
					"annotations": object{"kubernetes.io/config.mirror": n.BootID},
				},
				"spec": object{"nodeName": n.Name, "hostNetwork": true, "containers": containers},
			}, nil)
		}
		if err == nil {
			err = s.setRunning(ctx, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) setRunning(ctx context.Context, path string) error {
	condition := object{"type": "Ready", "status": "True"}
	return s.call(ctx, http.MethodPatch, path+"/status", object{"status": object{"phase": "Running", "conditions": []object{condition}}}, nil)
}

// runPods starts the pods bound to a Ready node and ends those being deleted. Otherwise a
// disruption budget would protect nothing, and a drain would never finish.
func (s *Server) runPods(ctx context.Context, nodes map[string]Node) error {
	var list struct {
		Items []struct {
			Metadata struct{ Name, Namespace, DeletionTimestamp string }
			Spec     struct{ NodeName string }
			Status   struct{ Conditions conditions }
		}
	}
	failures := s.call(ctx, http.MethodGet, "/api/v1/pods?resourceVersion=0", nil, &list)
	for _, pod := range list.Items {
		var err error
		switch path := podsPath(pod.Metadata.Namespace) + "/" + pod.Metadata.Name; {
		case !nodes[pod.Spec.NodeName].Ready || nodes[pod.Spec.NodeName].Crashing:
		case pod.Metadata.DeletionTimestamp != "":
			err = s.call(ctx, http.MethodDelete, path+"?gracePeriodSeconds=0", nil, nil)
		case !pod.Status.Conditions.areReady():
			err = s.setRunning(ctx, path)
		}
		if !errors.Is(err, errNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
