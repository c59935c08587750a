// Package talosapi asks Talos nodes how they are, and restarts and upgrades them.
package talosapi

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"google.golang.org/grpc"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// Node is the API of one node. Each call has a connection of its own, since nodes restart.
type Node struct {
	Address     netip.Addr
	Credentials Credentials
}

const (
	askTimeout   = 5 * time.Second
	orderTimeout = time.Minute
	// transferTimeout is for the calls that pull an image or carry a database.
	transferTimeout = 30 * time.Minute
)

type call func(context.Context, *client.Client) error

func (n Node) call(ctx context.Context, timeout time.Duration, f call) error {
	if n.Credentials == (Credentials{}) {
		return errors.New("the state has no keys for Talos")
	}
	return n.with(ctx, timeout, client.WithTLSConfig(n.Credentials.config), f)
}

func (n Node) with(ctx context.Context, timeout time.Duration, auth client.OptionFunc, f call) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c, err := client.New(ctx, auth, client.WithEndpoints(n.Address.String()), client.WithGRPCDialOptions(n.logged()...))
	if err != nil {
		return err
	}
	defer c.Close()
	err = f(ctx, c)
	if s, ok := status.FromError(err); ok && err != nil {
		return errors.New(s.Message()) // without gRPC's code
	}
	return err
}

// logged names each call for --debug.
func (n Node) logged() []grpc.DialOption {
	log := func(ctx context.Context, method string) {
		slog.DebugContext(ctx, "call", "to", "talos", "at", n.Address, "method", method)
	}
	return []grpc.DialOption{
		grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, next grpc.UnaryInvoker, options ...grpc.CallOption) error {
			log(ctx, method)
			return next(ctx, method, request, reply, conn, options...)
		}),
		grpc.WithChainStreamInterceptor(func(ctx context.Context, stream *grpc.StreamDesc, conn *grpc.ClientConn, method string, next grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
			log(ctx, method)
			return next(ctx, stream, conn, method, options...)
		}),
	}
}

// Hostname is the name by which Kubernetes and etcd know the node.
func (n Node) Hostname(ctx context.Context) (name string, err error) {
	err = n.call(ctx, askTimeout, func(ctx context.Context, c *client.Client) error {
		answer, err := c.MachineClient.Hostname(ctx, &emptypb.Empty{})
		for _, m := range answer.GetMessages() {
			name = m.GetHostname()
		}
		return err
	})
	return name, err
}

// DryRun asks what a config would take. The error is the node's reason for refusing it.
func (n Node) DryRun(ctx context.Context, config string) (snapshot.DryRun, error) {
	verdict := snapshot.RefusesToRun
	err := n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		answer, err := c.ApplyConfiguration(ctx, &machine.ApplyConfigurationRequest{Data: []byte(config), Mode: machine.ApplyConfigurationRequest_AUTO, DryRun: true})
		for _, m := range answer.GetMessages() {
			verdict = snapshot.TakesLive
			if m.GetMode() == machine.ApplyConfigurationRequest_REBOOT {
				verdict = snapshot.TakesReboot
			}
		}
		return err
	})
	return verdict, err
}

// Upgrade has the node install an image and reboot. force skips its check of etcd, which two
// members always fail. The later Lifecycle service has no such check, nor has "preserve" on 1.13.
func (n Node) Upgrade(ctx context.Context, image string, force bool) error {
	return n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
		_, err := c.MachineClient.Upgrade(ctx, &machine.UpgradeRequest{Image: image, Force: force}) //nolint:staticcheck // See above.
		return err
	})
}

// Reboot restarts Talos within a VM that keeps running.
func (n Node) Reboot(ctx context.Context) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error { return c.Reboot(ctx) })
}

// RestartKubelet leaves the pods running.
func (n Node) RestartKubelet(ctx context.Context) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		_, err := c.ServiceRestart(ctx, "kubelet")
		return err
	})
}

// Shutdown powers a drained node off. Talos's own drain, which would end in force, is skipped.
func (n Node) Shutdown(ctx context.Context) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		return c.Shutdown(ctx, client.WithShutdownForce(true))
	})
}

// WipeData erases EPHEMERAL, where etcd is, and reboots. The config and the data disks stay.
func (n Node) WipeData(ctx context.Context) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		return c.ResetGeneric(ctx, &machine.ResetRequest{
			Reboot: true, Mode: machine.ResetRequest_SYSTEM_DISK,
			SystemPartitionsToWipe: []*machine.ResetPartitionSpec{{Label: constants.EphemeralPartitionLabel, Wipe: true}},
		})
	})
}

// Manifest is a set of Kubernetes objects that a control plane creates where they are missing.
type Manifest struct {
	// ID is a priority and a name or URL, as in "10-kube-proxy". Those of the config have 99.
	ID      string
	Objects []map[string]any
}

// Manifests lists a control plane's, downloads included, in the order in which it applies them.
func (n Node) Manifests(ctx context.Context) (manifests []Manifest, err error) {
	err = n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		list, err := safe.StateListAll[*k8s.Manifest](ctx, c.COSI)
		for found := range list.All() {
			m := Manifest{ID: found.Metadata().ID()}
			for _, item := range found.TypedSpec().Items {
				m.Objects = append(m.Objects, item.Object)
			}
			manifests = append(manifests, m)
		}
		return err
	})
	return manifests, err
}
