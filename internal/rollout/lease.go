package rollout

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/talosgen/talosgen/internal/access"
	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/kube"
	"github.com/talosgen/talosgen/internal/snapshot"
)

const renewEvery = 10 * time.Second

// leaseKeeper does the actions on the Lease, renews it in between, and passes all others on. A
// renewal that fails cancels nothing, so client-go's leader election does not fit.
type leaseKeeper struct {
	others  Executor
	clients *access.Clients
	holder  snapshot.Holder

	// writing keeps this run's own writes from failing each other's compare-and-swap.
	writing      sync.Mutex
	stopRenewing context.CancelFunc
}

func (k *leaseKeeper) Do(ctx context.Context, actions decide.Do) []error {
	switch a := actions[0].(type) {
	case decide.TakeLease:
		return []error{k.take(ctx, a.Version)}
	case decide.RenewLease:
		return []error{k.renew(ctx)}
	case decide.ReleaseLease:
		return []error{k.release(ctx)}
	}
	return k.others.Do(ctx, actions)
}

func (k *leaseKeeper) take(ctx context.Context, version string) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	lease := snapshot.Lease{Holder: k.holder, Since: time.Now(), Renewed: time.Now(), Version: version}
	err := k.clients.AtAnyServer(func(api *kube.Client) error { return api.WriteLease(ctx, lease, decide.TakeoverAfter) })
	if err == nil && k.stopRenewing == nil {
		// After Ctrl-C, tofu still finishes its step.
		ctx, k.stopRenewing = context.WithCancel(context.WithoutCancel(ctx))
		go k.keepRenewing(ctx)
	}
	return err
}

func (k *leaseKeeper) keepRenewing(ctx context.Context) {
	for ticks := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_ = k.renew(ctx) // the renewal before the next node goes down is the one that counts
		}
	}
}

func (k *leaseKeeper) renew(ctx context.Context) error {
	return k.ifStillOurs(ctx, func(api *kube.Client, lease snapshot.Lease) error {
		lease.Renewed = time.Now()
		return api.WriteLease(ctx, lease, decide.TakeoverAfter)
	})
}

func (k *leaseKeeper) release(ctx context.Context) error {
	if k.stopRenewing != nil {
		k.stopRenewing()
	}
	return k.ifStillOurs(ctx, func(api *kube.Client, lease snapshot.Lease) error { return api.DeleteLease(ctx, lease.Version) })
}

var errNotOurs = errors.New("the Lease is not this run's")

func (k *leaseKeeper) ifStillOurs(ctx context.Context, write func(*kube.Client, snapshot.Lease) error) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	return k.clients.AtAnyServer(func(api *kube.Client) error {
		lease, err := api.Lease(ctx)
		if err != nil {
			return err
		} else if lease.Run != k.holder.Run {
			return errNotOurs
		}
		return write(api, lease)
	})
}
