package kube

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node is what Kubernetes knows of a node.
type Node struct {
	Ready bool
	// Lost is set when its kubelet has stopped reporting, and so would end no pod.
	Lost     bool
	Cordoned bool
	// Held is set from Cordon to Release, and so tells of a run that did not finish with the node.
	Held            bool
	BootID, Kubelet string
	// Pods are a control plane's static ones, by component.
	Pods map[string]StaticPod
}

// StaticPod is a component of a control plane.
type StaticPod struct {
	UID, Image string
	Ready      bool
}

// heldAnnotation says how a node was when talosgen took it.
const (
	heldAnnotation = "talosgen/held"
	wasSchedulable = "schedulable"
	wasCordoned    = "cordoned"
)

// Nodes gives the registered nodes by name: all, or only the one named.
func (c *Client) Nodes(ctx context.Context, only string) (map[string]*Node, error) {
	options, podOptions := metav1.ListOptions{}, metav1.ListOptions{LabelSelector: "tier=control-plane"}
	if only != "" {
		options.FieldSelector, podOptions.FieldSelector = "metadata.name="+only, "spec.nodeName="+only
	}
	list, err := c.api.CoreV1().Nodes().List(ctx, options)
	if err != nil {
		return nil, err
	}
	nodes := make(map[string]*Node, len(list.Items))
	for _, item := range list.Items {
		info := item.Status.NodeInfo
		n := &Node{Lost: true, Cordoned: item.Spec.Unschedulable, Held: item.Annotations[heldAnnotation] != "", BootID: info.BootID, Kubelet: info.KubeletVersion, Pods: map[string]StaticPod{}}
		for _, condition := range item.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				n.Ready, n.Lost = condition.Status == corev1.ConditionTrue, condition.Status == corev1.ConditionUnknown
			}
		}
		nodes[item.Name] = n
	}
	pods, err := c.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, podOptions)
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if n := nodes[pod.Spec.NodeName]; n != nil {
			ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
			n.Pods[pod.Labels["k8s-app"]] = StaticPod{string(pod.UID), pod.Spec.Containers[0].Image, ready}
		}
	}
	return nodes, nil
}

// Heartbeat is when a node's kubelet last renewed its lease, as it does every ten seconds.
func (c *Client) Heartbeat(ctx context.Context, name string) (time.Time, error) {
	lease, err := c.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Time, nil
}

// edit changes a Node, if there is one.
func (c *Client) edit(ctx context.Context, name string, change func(*corev1.Node)) error {
	return retry(ctx, func() error {
		node, err := c.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			change(node)
			_, err = c.api.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		}
		return unlessGone(err)
	})
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Cordon keeps new pods off a node, and notes on it whether somebody had done that already.
func (c *Client) Cordon(ctx context.Context, name string) error {
	return c.edit(ctx, name, func(node *corev1.Node) {
		if node.Annotations[heldAnnotation] == "" {
			was := wasSchedulable
			if node.Spec.Unschedulable {
				was = wasCordoned
			}
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, heldAnnotation, was)
		}
		node.Spec.Unschedulable = true
	})
}

// Release undoes Cordon.
func (c *Client) Release(ctx context.Context, name string) error {
	return c.edit(ctx, name, func(node *corev1.Node) {
		if node.Annotations[heldAnnotation] == wasSchedulable {
			node.Spec.Unschedulable = false
		}
		delete(node.Annotations, heldAnnotation)
	})
}

// Taint is a node's taint.
type Taint = corev1.Taint

// SwapTaints takes a node from one list of taints to another. It touches none that is in both,
// since a controller may have lifted it for good.
func (c *Client) SwapTaints(ctx context.Context, name string, before, after []Taint) error {
	return c.edit(ctx, name, func(node *corev1.Node) {
		drop := func(t Taint) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(has Taint) bool { return has.MatchTaint(&t) })
		}
		for _, t := range before {
			if !slices.Contains(after, t) {
				drop(t)
			}
		}
		for _, t := range after {
			if !slices.Contains(before, t) {
				drop(t)
				node.Spec.Taints = append(node.Spec.Taints, t)
			}
		}
	})
}

// DeleteNode removes a Node object, if there is one.
func (c *Client) DeleteNode(ctx context.Context, name string) error {
	return retry(ctx, func() error { return unlessGone(c.api.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})) })
}
