package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	kuberetry "k8s.io/client-go/util/retry"
)

// ownManager writes what is talosgen's alone.
const ownManager = "talosgen"

// ConfigMap gives the data of one, or nil if there is none.
func (c *Client) ConfigMap(ctx context.Context, namespace, name string) (map[string]string, error) {
	found, err := c.api.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessGone(err)
	}
	return found.Data, nil
}

// EditConfigMap writes what edit leaves of the data, unless somebody has written since. It creates none that would be empty.
func (c *Client) EditConfigMap(ctx context.Context, namespace, name string, edit func(data map[string]string) error) error {
	place := c.api.CoreV1().ConfigMaps(namespace)
	isRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return kuberetry.OnError(kuberetry.DefaultBackoff, isRace, func() error {
		found, err := place.Get(ctx, name, metav1.GetOptions{})
		if unlessGone(err) != nil {
			return err
		}
		exists := err == nil
		if found.Data == nil {
			found.Data = map[string]string{}
		}
		switch err = edit(found.Data); {
		case err != nil:
		case exists:
			_, err = place.Update(ctx, found, metav1.UpdateOptions{FieldManager: ownManager})
		case len(found.Data) > 0:
			_, err = place.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: found.Data}, metav1.CreateOptions{FieldManager: ownManager})
		}
		return err
	})
}

// SecretsLabelled lists the Secrets of all namespaces that a selector matches, without their data.
func (c *Client) SecretsLabelled(ctx context.Context, selector string) ([]metav1.PartialObjectMetadata, error) {
	api, err := metadata.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	list, err := api.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Secret gives one with its data.
func (c *Client) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	return c.api.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
}

// UpdateSecret fails if somebody has written it since it was read.
func (c *Client) UpdateSecret(ctx context.Context, secret *corev1.Secret) error {
	_, err := c.api.CoreV1().Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{FieldManager: ownManager})
	return err
}

// VolumeHandles lists the IDs of a CSI driver's volumes.
func (c *Client) VolumeHandles(ctx context.Context, driver string) (handles []string, err error) {
	list, err := c.api.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		if csi := list.Items[i].Spec.CSI; csi != nil && csi.Driver == driver {
			handles = append(handles, csi.VolumeHandle)
		}
	}
	return handles, nil
}
