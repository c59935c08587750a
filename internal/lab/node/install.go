package node

import (
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/talosgen/talosgen/internal/lab/proxmox"
)

// install takes the first config of a node that runs from an ISO. Talos accepts one that it cannot
// install, or installs on a disk that does not boot, and is then back in maintenance mode.
func (n *Node) install(c config.Provider) {
	wanted := c.Machine().Install()
	onSystemDisk := slices.ContainsFunc(n.devices, func(d proxmox.Device) bool { return d.Boots && (wanted.Disk() == d.Path || wanted.Disk() == d.ByID) })
	image, err := n.pullInstaller(wanted.Image())
	n.record("configured")
	n.reboot(runtime.MachineStageInstalling, func() {
		if onSystemDisk && err == nil {
			n.disk.image, n.disk.config, n.disk.installed = image, c, true
			n.disk.kernelArgs = n.installationOf(image, c, wanted.ExtraKernelArgs()).kernelArgs
		}
	})
}
