package talosapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// Pull has a node that runs some release fetch images. Talos tries again for as long as it is let, unless one does not exist.
func (n Node) Pull(ctx context.Context, runs talos.Version, images []snapshot.Image) error {
	for _, image := range images {
		if err := n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
			if runs.Line().Before(talos.LifecycleSince) {
				return c.ImagePull(ctx, containerdOf(image).GetNamespace(), image.Name) //nolint:staticcheck // These releases have no other.
			}
			progress, err := c.ImageClient.Pull(ctx, &machine.ImageServicePullRequest{Containerd: containerdOf(image), ImageRef: image.Name})
			for err == nil {
				_, err = progress.Recv()
			}
			return unlessEnd(err)
		}); err != nil {
			return fmt.Errorf("%s: %w", image.Name, err)
		}
	}
	return nil
}

func containerdOf(image snapshot.Image) *common.ContainerdInstance {
	instance := &common.ContainerdInstance{Driver: common.ContainerDriver_CRI, Namespace: common.ContainerdNamespace_NS_SYSTEM}
	if image.ForPod {
		instance.Namespace = common.ContainerdNamespace_NS_CRI
	}
	return instance
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Install writes an image for the next boot, on Talos 1.13 or later. The node keeps running.
func (n Node) Install(ctx context.Context, installer string) error {
	image := snapshot.Image{Name: installer}
	// The installer is run from the node's store, and may have been cleared out of it since it was pulled.
	if err := n.Pull(ctx, talos.Newest, []snapshot.Image{image}); err != nil {
		return err
	}
	return n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
		stream, err := c.LifecycleClient.Upgrade(ctx, &machine.LifecycleServiceUpgradeRequest{
			Containerd: containerdOf(image), Source: &machine.InstallArtifactsSource{ImageName: installer},
		})
		var lastLine string
		for err == nil {
			var answer *machine.LifecycleServiceUpgradeResponse
			answer, err = stream.Recv()
			switch told := answer.GetProgress().GetResponse().(type) {
			case *machine.LifecycleServiceInstallProgress_Message:
				lastLine = strings.TrimSpace(told.Message)
			case *machine.LifecycleServiceInstallProgress_ExitCode: // a failure is no error of the call
				if told.ExitCode != 0 {
					return fmt.Errorf("the installer ended with code %d: %s", told.ExitCode, lastLine)
				}
				return nil
			}
		}
		return errors.Join(unlessEnd(err), errors.New("the installer has not told how it ended"))
	})
}

// Upgrade has a Talos before 1.13 install an image and reboot. force skips its check of etcd. staged
// installs during the next boot, and so skips its drain, which fails without Kubernetes.
func (n Node) Upgrade(ctx context.Context, installer string, force, staged bool) error {
	return n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
		_, err := c.MachineClient.Upgrade(ctx, &machine.UpgradeRequest{Image: installer, Force: force, Stage: staged}) //nolint:staticcheck // These releases have no other.
		if err == nil && staged {
			_ = c.Reboot(ctx) // a node that has never finished booting needs this, and any other is on its way
		}
		return err
	})
}
