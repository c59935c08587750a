package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/drain"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// Drain evicts a cordoned node's pods as "kubectl drain --ignore-daemonsets --delete-emptydir-data"
// does, so disruption budgets hold. Its error names the pods that stay, and why.
func (c *Client) Drain(ctx context.Context, name snapshot.NodeName, timeout time.Duration) error {
	node := string(name)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	helper := drain.Helper{
		Ctx: limited, Client: c.api, GracePeriodSeconds: -1, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
		EvictErrorRetryDelay: min(timeout/4, 5*time.Second), Out: io.Discard, ErrOut: io.Discard,
	}
	var err error
	// Any call can fail while another node's API server restarts, so only the time limit ends it.
	for limited.Err() == nil {
		list, refusals := helper.GetPodsForDeletion(node)
		if err = errors.Join(refusals...); err != nil && strings.Contains(err.Error(), "declare no controller") {
			break
		} else if err == nil {
			if err = helper.DeleteOrEvictPods(list.Pods()); err == nil {
				return nil
			}
		}
		select {
		case <-limited.Done():
		case <-time.After(time.Second):
		}
	}
	helper.Ctx, helper.Force = ctx, true // only to list them
	var lines []string
	if list, _ := helper.GetPodsForDeletion(node); list != nil {
		for _, pod := range list.Pods() {
			if bare := metav1.GetControllerOf(&pod) == nil; bare || limited.Err() != nil {
				lines = append(lines, fmt.Sprintf("%s/%s: %s", pod.Namespace, pod.Name, c.whyStays(ctx, pod, bare)))
			}
		}
	}
	if len(lines) == 0 {
		return cmp.Or(err, limited.Err())
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (c *Client) whyStays(ctx context.Context, pod corev1.Pod, bare bool) string {
	if pod.DeletionTimestamp != nil {
		return "it has been told to end, and has not"
	}
	if bare {
		return "no controller would make it again elsewhere, so delete it yourself"
	}
	if budgets, err := c.api.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{}); err == nil {
		for _, budget := range budgets.Items {
			if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
				return fmt.Sprintf("the disruption budget %s does not let it go", budget.Name)
			}
		}
	}
	return `its eviction is refused; "kubectl drain" says why`
}
