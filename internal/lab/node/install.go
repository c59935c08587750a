package node

import (
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// install takes the first config of a node that runs from an ISO. Talos would accept a config
// that it cannot install and then fail out of sight, so the lab refuses it.
func (n *Node) install(c config.Provider, dryRun bool) error {
	wanted := c.Machine().Install()
	if n.disk.device == "" || wanted.Disk() != n.disk.device {
		return status.Errorf(codes.InvalidArgument, "machine.install.disk is %q, but the boot disk is %q", wanted.Disk(), n.disk.device)
	}
	image, err := n.pullInstaller(wanted.Image())
	if err != nil {
		return status.Errorf(codes.InvalidArgument, "machine.install.image: %v", err)
	}
	if !dryRun {
		n.record("configured")
		n.reboot(runtime.MachineStageInstalling, func() { n.disk.image, n.disk.config, n.disk.installed = image, c, true })
	}
	return nil
}
