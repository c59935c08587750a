package kube

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// LeaseName is that of talosgen's Lease in kube-system.
const LeaseName = "talosgen"

// leaseTimeout leaves time to try another server before the Lease runs out.
const leaseTimeout = 4 * time.Second

// holderFields are the annotations that say who has the Lease.
func holderFields(h *snapshot.Holder) map[string]*string {
	return map[string]*string{
		"talosgen/checkout": &h.Checkout, "talosgen/user": &h.User, "talosgen/machine": &h.Machine,
		"talosgen/folder": &h.Folder, "talosgen/command": &h.Command,
	}
}

// Lease reads talosgen's Lease. It is zero if there is none.
func (c *Client) Lease(ctx context.Context) (lease snapshot.Lease, err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	found, err := c.api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, LeaseName, metav1.GetOptions{})
	if err != nil {
		return lease, unlessGone(err)
	}
	lease.Version = found.ResourceVersion
	for name, field := range holderFields(&lease.Holder) {
		*field = found.Annotations[name]
	}
	if spec := found.Spec; spec.HolderIdentity != nil && spec.AcquireTime != nil && spec.RenewTime != nil {
		lease.Run, lease.Since, lease.Renewed = *spec.HolderIdentity, spec.AcquireTime.Time, spec.RenewTime.Time
	}
	return lease, nil
}

// WriteLease fails unless the stored Lease still has this one's version, or there is neither.
func (c *Client) WriteLease(ctx context.Context, lease snapshot.Lease, lasts time.Duration) (err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	object := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: LeaseName, ResourceVersion: lease.Version, Annotations: map[string]string{}},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &lease.Run, LeaseDurationSeconds: new(int32(lasts.Seconds())),
			AcquireTime: &metav1.MicroTime{Time: lease.Since}, RenewTime: &metav1.MicroTime{Time: lease.Renewed},
		},
	}
	for name, field := range holderFields(&lease.Holder) {
		object.Annotations[name] = *field
	}
	if leases := c.api.CoordinationV1().Leases(metav1.NamespaceSystem); lease.Version == "" {
		_, err = leases.Create(ctx, object, metav1.CreateOptions{})
	} else {
		_, err = leases.Update(ctx, object, metav1.UpdateOptions{})
	}
	return err
}

// DeleteLease fails unless the stored Lease still has this version.
func (c *Client) DeleteLease(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &version}}
	return unlessGone(c.api.CoordinationV1().Leases(metav1.NamespaceSystem).Delete(ctx, LeaseName, options))
}
