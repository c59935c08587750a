package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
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

// MissingImage is in the name of an image that no registry has.
const MissingImage = "no-such-image"

type pod struct {
	Metadata struct{ Name, Namespace, DeletionTimestamp string }
	Spec     struct {
		NodeName, RestartPolicy string
		Containers              []struct {
			Name, Image string
			Command     []string
		}
	}
	Status struct {
		Phase             string
		Conditions        conditions
		ContainerStatuses []object
	}
}

// runPods starts the pods bound to a Ready node and ends those being deleted. Otherwise a
// disruption budget would protect nothing, and a drain would never finish.
func (s *Server) runPods(ctx context.Context, nodes map[string]Node) error {
	var list struct{ Items []pod }
	failures := s.call(ctx, http.MethodGet, "/api/v1/pods?resourceVersion=0", nil, &list)
	hasCloudController := false
	for _, p := range list.Items {
		var err error
		switch path := podsPath(p.Metadata.Namespace) + "/" + p.Metadata.Name; {
		case !nodes[p.Spec.NodeName].Ready || nodes[p.Spec.NodeName].Crashing:
		case p.Metadata.DeletionTimestamp != "":
			err = s.call(ctx, http.MethodDelete, path+"?gracePeriodSeconds=0", nil, nil)
		case p.Status.Conditions.areReady():
			hasCloudController = hasCloudController || strings.Contains(p.Metadata.Name, "cloud-controller-manager")
		case len(p.Status.ContainerStatuses) == 0:
			err = s.start(ctx, path, &p)
		}
		if !errors.Is(err, errNotFound) {
			failures = errors.Join(failures, err)
		}
	}
	if hasCloudController {
		failures = errors.Join(failures, s.initialiseNodes(ctx))
	}
	return failures
}

// start runs no program. A pod that is not restarted ends at once: badly if its command is "false", and never if that is "sleep".
func (s *Server) start(ctx context.Context, path string, p *pod) error {
	container, phase := p.Spec.Containers[0], "Succeeded"
	state := object{"terminated": object{"reason": "Completed", "exitCode": 0}}
	switch {
	case strings.Contains(container.Image, MissingImage):
		phase, state = "Pending", object{"waiting": object{"reason": "ImagePullBackOff", "message": "Back-off pulling image"}}
	case p.Spec.RestartPolicy == "Always" || slices.Contains(container.Command, "sleep"):
		return s.setRunning(ctx, path)
	case slices.Contains(container.Command, "false"):
		phase, state = "Failed", object{"terminated": object{"reason": "Error", "exitCode": 1}}
	}
	status := object{"name": container.Name, "image": container.Image, "imageID": "", "ready": false, "restartCount": 0, "state": state}
	return s.call(ctx, http.MethodPatch, path+"/status", object{"status": object{"phase": phase, "containerStatuses": []object{status}}}, nil)
}

// initialiseNodes does the part of a cloud controller that lets ordinary pods run.
func (s *Server) initialiseNodes(ctx context.Context) error {
	var list struct {
		Items []struct {
			Metadata struct{ Name, ResourceVersion string }
			Spec     struct{ Taints []Taint }
		}
	}
	failures := s.call(ctx, http.MethodGet, nodesPath+"?resourceVersion=0", nil, &list)
	for _, n := range list.Items {
		if !slices.Contains(n.Spec.Taints, Uninitialized) {
			continue
		}
		if err := s.call(ctx, http.MethodPatch, nodesPath+"/"+n.Metadata.Name, object{
			"metadata": object{"resourceVersion": n.Metadata.ResourceVersion},
			"spec":     object{"taints": replaceTaints(n.Spec.Taints, []Taint{Uninitialized}, nil)},
		}, nil); !isConflict(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// Uninitialized is on a Node from its start until a cloud controller has dealt with it.
var Uninitialized = Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: "NoSchedule"}
