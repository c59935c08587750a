package kube

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// Workload is a Deployment, DaemonSet or StatefulSet.
type Workload struct {
	snapshot.Ref
	Annotations map[string]string

	selector *metav1.LabelSelector
	// failure is why its controller cannot make pods, if its status says so.
	failure Trouble
}

// Trouble is why pods do not run. Pod is "" if there is none to name.
type Trouble struct{ Pod, Reason, Message string }

// UnreadyWorkloads lists those whose latest pods are not all available.
func (c *Client) UnreadyWorkloads(ctx context.Context) (unready []Workload, err error) {
	apps, all := c.api.AppsV1(), metav1.ListOptions{}
	deployments, errDeployments := apps.Deployments("").List(ctx, all)
	daemonSets, errDaemonSets := apps.DaemonSets("").List(ctx, all)
	statefulSets, errStatefulSets := apps.StatefulSets("").List(ctx, all)
	if err := cmp.Or(errDeployments, errDaemonSets, errStatefulSets); err != nil {
		return nil, err
	}
	add := func(kind string, m *metav1.ObjectMeta, selector *metav1.LabelSelector, failure Trouble) {
		unready = append(unready, Workload{snapshot.Ref{Group: appsv1.GroupName, Kind: kind, Namespace: m.Namespace, Name: m.Name}, m.Annotations, selector, failure})
	}
	for _, d := range deployments.Items {
		if !deploymentIsReady(&d) {
			add("Deployment", &d.ObjectMeta, d.Spec.Selector, replicaFailure(&d))
		}
	}
	for _, d := range daemonSets.Items {
		if !daemonSetIsReady(&d) {
			add("DaemonSet", &d.ObjectMeta, d.Spec.Selector, Trouble{})
		}
	}
	for _, s := range statefulSets.Items {
		if !statefulSetIsReady(&s) {
			add("StatefulSet", &s.ObjectMeta, s.Spec.Selector, Trouble{})
		}
	}
	return unready, nil
}

func deploymentIsReady(d *appsv1.Deployment) bool {
	wanted, s := *d.Spec.Replicas, &d.Status
	isRolledOut := s.UpdatedReplicas >= wanted && s.Replicas == s.UpdatedReplicas && s.AvailableReplicas >= wanted
	return d.Spec.Paused || s.ObservedGeneration >= d.Generation && isRolledOut
}

func replicaFailure(d *appsv1.Deployment) Trouble {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return Trouble{Reason: c.Reason, Message: c.Message}
		}
	}
	return Trouble{}
}

// Pods that are replaced only when somebody deletes them need not be the latest.
func daemonSetIsReady(d *appsv1.DaemonSet) bool {
	s := &d.Status
	isUpdated := d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType || s.UpdatedNumberScheduled >= s.DesiredNumberScheduled
	return s.ObservedGeneration >= d.Generation && isUpdated && s.NumberAvailable >= s.DesiredNumberScheduled
}

func statefulSetIsReady(set *appsv1.StatefulSet) bool {
	wanted, s := *set.Spec.Replicas, &set.Status
	toUpdate := wanted
	if strategy := set.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		toUpdate = 0
	} else if strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil {
		toUpdate -= *strategy.RollingUpdate.Partition
	}
	return s.ObservedGeneration >= set.Generation && s.UpdatedReplicas >= toUpdate && s.ReadyReplicas >= wanted
}

// TroubleOf finds a pod of a workload that is not ready, or else why one could not be made.
func (c *Client) TroubleOf(ctx context.Context, w Workload) (Trouble, error) {
	trouble, err := c.troubleOfPods(ctx, w.Namespace, metav1.FormatLabelSelector(w.selector))
	if trouble = cmp.Or(trouble, w.failure); err != nil || trouble != (Trouble{}) {
		return trouble, err
	}
	events, err := c.api.CoreV1().Events(w.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.name=" + w.Name})
	if err != nil || len(events.Items) == 0 {
		return Trouble{}, err
	}
	latest := events.Items[len(events.Items)-1]
	return Trouble{Reason: latest.Reason, Message: latest.Message}, nil
}

// TroubleOfJobs finds a pod of a Job, as a chart's hooks are, that has neither succeeded nor is ready.
func (c *Client) TroubleOfJobs(ctx context.Context, namespace string) (Trouble, error) {
	return c.troubleOfPods(ctx, namespace, batchv1.JobNameLabel)
}

func (c *Client) troubleOfPods(ctx context.Context, namespace, selector string) (Trouble, error) {
	pods, err := c.api.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return Trouble{}, err
	}
	// The newest tell of the latest change.
	slices.SortStableFunc(pods.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for i := range pods.Items {
		if trouble := troubleOfPod(&pods.Items[i]); trouble.Reason != "" {
			return trouble, nil
		}
	}
	return Trouble{}, nil
}

func troubleOfPod(pod *corev1.Pod) Trouble {
	s := &pod.Status
	if s.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil {
		return Trouble{}
	}
	for _, container := range slices.Concat(s.InitContainerStatuses, s.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "PodInitializing" {
			return Trouble{pod.Name, waiting.Reason, waiting.Message}
		} else if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return Trouble{pod.Name, cmp.Or(ended.Reason, "Error"), ""} // its message is the program's own
		}
	}
	for _, c := range s.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			return Trouble{}
		} else if (c.Type == corev1.PodScheduled || c.Type == corev1.PodReady) && c.Status == corev1.ConditionFalse {
			return Trouble{pod.Name, cmp.Or(c.Reason, "NotReady"), c.Message}
		}
	}
	return Trouble{pod.Name, cmp.Or(s.Reason, string(s.Phase)), s.Message}
}
