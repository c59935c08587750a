package kube

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// heldAnnotation says how a node was when talosgen took it.
const (
	heldAnnotation = "talosgen/held"
	wasSchedulable = "schedulable"
	wasCordoned    = "cordoned"
)

// taintsAnnotation has the taints that talosgen last gave a node, in JSON. A run that is killed
// between them and the config that names them would otherwise leave no trace of the old ones.
const taintsAnnotation = "talosgen/taints"

// dueAnnotation has a [snapshot.Due], in JSON.
const dueAnnotation = "talosgen/restart-due"

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// Nodes gives the registered nodes by name.
func (c *Client) Nodes(ctx context.Context) (map[snapshot.NodeName]snapshot.KubeNode, error) {
	list, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	pods, err := c.staticPods(ctx)
	if err != nil {
		return nil, err
	}
	nodes := make(map[snapshot.NodeName]snapshot.KubeNode, len(list.Items))
	for i := range list.Items {
		item := &list.Items[i]
		n := snapshot.KubeNode{
			Lost: true, Cordoned: item.Spec.Unschedulable, Held: item.Annotations[heldAnnotation] != "",
			BootID: item.Status.NodeInfo.BootID, Kubelet: item.Status.NodeInfo.KubeletVersion, Pods: pods[item.Name],
		}
		n.Uninitialized = slices.ContainsFunc(item.Spec.Taints, func(t corev1.Taint) bool { return t.Key == uninitializedTaint })
		_ = json.Unmarshal([]byte(item.Annotations[dueAnnotation]), &n.Due) // most have none
		for _, condition := range item.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				n.Ready, n.Lost = condition.Status == corev1.ConditionTrue, condition.Status == corev1.ConditionUnknown
				if n.Ready {
					n.ReadySince = condition.LastTransitionTime.Time
				}
			}
		}
		if text, isSet := item.Annotations[taintsAnnotation]; isSet && json.Unmarshal([]byte(text), &n.SetTaints) != nil {
			n.SetTaints = nil
		}
		nodes[snapshot.NodeName(item.Name)] = n
	}
	return nodes, nil
}

// staticPods gives the components of each control plane, by the name of its node.
func (c *Client) staticPods(ctx context.Context) (map[string]map[snapshot.Component]snapshot.StaticPod, error) {
	list, err := c.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
	if err != nil {
		return nil, err
	}
	pods := map[string]map[snapshot.Component]snapshot.StaticPod{}
	for i := range list.Items {
		pod := &list.Items[i]
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		if pods[pod.Spec.NodeName] == nil {
			pods[pod.Spec.NodeName] = map[snapshot.Component]snapshot.StaticPod{}
		}
		pods[pod.Spec.NodeName][snapshot.Component(pod.Labels["k8s-app"])] = snapshot.StaticPod{UID: string(pod.UID), Version: talos.TagOf(pod.Spec.Containers[0].Image), Ready: ready}
	}
	return pods, nil
}

// Heartbeat is when a node's kubelet last renewed its lease, as it does every ten seconds.
func (c *Client) Heartbeat(ctx context.Context, name snapshot.NodeName) (time.Time, error) {
	lease, err := c.api.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, string(name), metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Time, nil
}

// edit changes a Node, if there is one.
func (c *Client) edit(ctx context.Context, name snapshot.NodeName, change func(*corev1.Node)) error {
	return retry(ctx, func() error {
		node, err := c.api.CoreV1().Nodes().Get(ctx, string(name), metav1.GetOptions{})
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
func (c *Client) Cordon(ctx context.Context, name snapshot.NodeName) error {
	return c.edit(ctx, name, func(node *corev1.Node) {
		if node.Annotations[heldAnnotation] == "" {
			was := wasSchedulable
			if node.Spec.Unschedulable && node.Annotations[constants.AnnotationCordonedKey] == "" { // Talos lifts its own at the next boot
				was = wasCordoned
			}
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, heldAnnotation, was)
		}
		node.Spec.Unschedulable = true
	})
}

func readmit(node *corev1.Node) {
	if node.Annotations[heldAnnotation] == wasSchedulable {
		node.Spec.Unschedulable = false
	}
}

// Readmit lets pods come to a node again, and leaves the note of Cordon on it.
func (c *Client) Readmit(ctx context.Context, name snapshot.NodeName) error {
	return c.edit(ctx, name, readmit)
}

// Release undoes Cordon.
func (c *Client) Release(ctx context.Context, name snapshot.NodeName) error {
	return c.edit(ctx, name, func(node *corev1.Node) {
		readmit(node)
		delete(node.Annotations, heldAnnotation)
	})
}

// NoteDue writes on a Node that it has to restart.
func (c *Client) NoteDue(ctx context.Context, name snapshot.NodeName, due snapshot.Due) error {
	text, _ := json.Marshal(due) // it is only text
	return c.edit(ctx, name, func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, dueAnnotation, string(text)) })
}

// SwapTaints takes a node from one list of taints to another. It touches none that is in both,
// since a controller may have lifted it for good.
func (c *Client) SwapTaints(ctx context.Context, name snapshot.NodeName, before, after []snapshot.Taint) error {
	record, _ := json.Marshal(append([]snapshot.Taint{}, after...)) // it is only text
	return c.edit(ctx, name, func(node *corev1.Node) {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, taintsAnnotation, string(record))
		drop := func(t snapshot.Taint) {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(has corev1.Taint) bool { return has.Key == t.Key && string(has.Effect) == t.Effect })
		}
		for _, t := range before {
			if !slices.Contains(after, t) {
				drop(t)
			}
		}
		for _, t := range after {
			if !slices.Contains(before, t) {
				drop(t)
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
			}
		}
	})
}

// DeleteNode removes a Node object, if there is one.
func (c *Client) DeleteNode(ctx context.Context, name snapshot.NodeName) error {
	return retry(ctx, func() error {
		return unlessGone(c.api.CoreV1().Nodes().Delete(ctx, string(name), metav1.DeleteOptions{}))
	})
}
