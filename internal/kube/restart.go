package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RestartSystemPods has the workloads of kube-system replace their pods, as "kubectl rollout restart" does.
// It marks them with the fingerprint of an authority, so that a second call for that one restarts nothing.
func (c *Client) RestartSystemPods(ctx context.Context, authority string) error {
	apps, all := c.api.AppsV1(), metav1.ListOptions{}
	deployments, daemonSets := apps.Deployments(metav1.NamespaceSystem), apps.DaemonSets(metav1.NamespaceSystem)
	mark := fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"annotations": {"talosgen/kubernetes-ca": %q}}}}}`, authority)
	options := metav1.PatchOptions{FieldManager: "talosgen-rotate"}
	return retry(ctx, func() error {
		allDeployments, errDeployments := deployments.List(ctx, all)
		allDaemonSets, errDaemonSets := daemonSets.List(ctx, all)
		failures := cmp.Or(errDeployments, errDaemonSets)
		if failures != nil {
			return failures
		}
		for _, d := range allDaemonSets.Items {
			_, err := daemonSets.Patch(ctx, d.Name, types.MergePatchType, mark, options)
			failures = errors.Join(failures, err)
		}
		for _, d := range allDeployments.Items {
			_, err := deployments.Patch(ctx, d.Name, types.MergePatchType, mark, options)
			failures = errors.Join(failures, err)
		}
		return failures
	})
}
