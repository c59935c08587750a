package node

import (
	"context"
	"fmt"
	"regexp"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/api/storage"
	"github.com/siderolabs/talos/pkg/machinery/compatibility"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"golang.org/x/mod/semver"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/talosgen/talosgen/internal/lab/factory"
)

type machineService struct {
	machine.UnimplementedMachineServiceServer
}

type storageService struct {
	storage.UnimplementedStorageServiceServer
}

func (storageService) Disks(ctx context.Context, _ *emptypb.Empty) (*storage.DisksResponse, error) {
	d := nodeOf(ctx).disk
	disk := &storage.Disk{DeviceName: d.device, Model: "QEMU HARDDISK", Size: uint64(d.size), SystemDisk: d.installed}
	return &storage.DisksResponse{Messages: []*storage.Disks{{Disks: []*storage.Disk{disk}}}}, nil
}

func (machineService) Version(ctx context.Context, _ *emptypb.Empty) (*machine.VersionResponse, error) {
	return &machine.VersionResponse{Messages: []*machine.Version{{
		Version:  &machine.VersionInfo{Tag: nodeOf(ctx).disk.image.Version, Os: "linux", Arch: "amd64"},
		Platform: &machine.PlatformInfo{Name: "nocloud", Mode: "cloud"},
		Features: &machine.FeaturesInfo{Rbac: true},
	}}}, nil
}

func (machineService) Hostname(ctx context.Context, _ *emptypb.Empty) (*machine.HostnameResponse, error) {
	return &machine.HostnameResponse{Messages: []*machine.Hostname{{Hostname: nodeOf(ctx).hostname()}}}, nil
}

func (machineService) SystemStat(ctx context.Context, _ *emptypb.Empty) (*machine.SystemStatResponse, error) {
	return &machine.SystemStatResponse{Messages: []*machine.SystemStat{{BootTime: uint64(nodeOf(ctx).boot.since.Unix())}}}, nil
}

// Read knows one file: the boot ID, by which clients tell that a reboot is over.
func (machineService) Read(req *machine.ReadRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	if req.GetPath() != "/proc/sys/kernel/random/boot_id" {
		return status.Errorf(codes.NotFound, "%s: no such file or directory", req.GetPath())
	}
	id, err := inspect(stream.Context(), func(n *Node) (string, error) { return n.boot.id, nil })
	if err != nil {
		return err
	}
	return stream.Send(&common.Data{Bytes: []byte(id + "\n")})
}

// List knows one folder: etcd's.
func (machineService) List(req *machine.ListRequest, stream grpc.ServerStreamingServer[machine.FileInfo]) error {
	if req.GetRoot() != constants.EtcdDataPath {
		return status.Errorf(codes.Unknown, "lstat %s: no such file or directory", req.GetRoot())
	}
	hasData, err := inspect(stream.Context(), func(n *Node) (bool, error) { return n.disk.etcd != nil, nil })
	if err != nil || !hasData {
		return err
	}
	return stream.Send(&machine.FileInfo{Name: constants.EtcdDataPath + "/member", RelativeName: "member", IsDir: true})
}

func (machineService) ServiceRestart(ctx context.Context, req *machine.ServiceRestartRequest) (*machine.ServiceRestartResponse, error) {
	if req.GetId() != "kubelet" {
		return nil, status.Error(codes.Unimplemented, "the lab restarts only the kubelet")
	}
	n := nodeOf(ctx)
	n.boot.kubeletRuns++
	n.boot.joined = nil
	n.fleet.settle()
	return &machine.ServiceRestartResponse{Messages: []*machine.ServiceRestart{{}}}, nil
}

// inspect lets a streaming handler look at its node, if that is still up.
func inspect[T any](ctx context.Context, look func(*Node) (T, error)) (T, error) {
	n := nodeOf(ctx)
	n.fleet.mu.Lock()
	defer n.fleet.mu.Unlock()
	if n.boot == nil {
		var none T
		return none, errGone
	}
	return look(n)
}

func (machineService) ServiceList(ctx context.Context, _ *emptypb.Empty) (*machine.ServiceListResponse, error) {
	n := nodeOf(ctx)
	services := []*machine.ServiceInfo{running("apid", true), running("machined", true), running("kubelet", true)}
	if n.isControlPlane() {
		services = append(services, n.etcdService())
	}
	return &machine.ServiceListResponse{Messages: []*machine.ServiceList{{Services: services}}}, nil
}

func running(id string, healthy bool) *machine.ServiceInfo {
	return &machine.ServiceInfo{Id: id, State: "Running", Events: &machine.ServiceEvents{}, Health: &machine.ServiceHealth{Healthy: healthy}}
}

func (machineService) Reboot(ctx context.Context, _ *machine.RebootRequest) (*machine.RebootResponse, error) {
	nodeOf(ctx).reboot(runtime.MachineStageRebooting, func() {})
	return &machine.RebootResponse{Messages: []*machine.Reboot{{}}}, nil
}

func (machineService) Shutdown(ctx context.Context, _ *machine.ShutdownRequest) (*machine.ShutdownResponse, error) {
	n := nodeOf(ctx)
	n.leave(runtime.MachineStageShuttingDown)
	// Proxmox calls back into the fleet, so it must be told without the lock.
	n.after(windDown, func() { go n.powerOff() })
	return &machine.ShutdownResponse{Messages: []*machine.Shutdown{{}}}, nil
}

// Reset wipes the partitions that are named, or else the whole disk.
func (machineService) Reset(ctx context.Context, req *machine.ResetRequest) (*machine.ResetResponse, error) {
	n := nodeOf(ctx)
	if !req.GetReboot() || req.GetGraceful() {
		return nil, status.Error(codes.Unimplemented, "the lab resets only with --reboot and --graceful=false")
	}
	n.reboot(runtime.MachineStageResetting, func() {
		if len(req.GetSystemPartitionsToWipe()) == 0 {
			n.disk = disk{serial: n.disk.serial}
		}
		for _, partition := range req.GetSystemPartitionsToWipe() {
			switch partition.GetLabel() {
			case constants.EphemeralPartitionLabel:
				n.disk.etcd = nil
			case constants.StatePartitionLabel:
				n.disk.config = nil
			}
		}
	})
	return &machine.ResetResponse{Messages: []*machine.Reset{{}}}, nil
}

func (machineService) Upgrade(ctx context.Context, req *machine.UpgradeRequest) (*machine.UpgradeResponse, error) {
	n := nodeOf(ctx)
	if n.leaving() {
		return nil, status.Error(codes.FailedPrecondition, "the node is going down")
	}
	image, err := n.pullInstaller(req.GetImage())
	if err != nil {
		return nil, fmt.Errorf("error validating installer image %q: %w", req.GetImage(), err)
	}
	if n.isControlPlane() && !req.GetForce() && !req.GetPreserve() {
		if err := n.checkEtcdForUpgrade(); err != nil {
			return nil, fmt.Errorf("error validating etcd for upgrade: %w", err)
		}
	}
	n.reboot(runtime.MachineStageUpgrading, func() {
		// Talos falls back to the old image when the new one does not boot.
		if image.Version != n.fleet.badRelease {
			n.disk.image = image
			n.record("upgraded")
		}
	})
	return &machine.UpgradeResponse{Messages: []*machine.Upgrade{{Ack: "Upgrade request received"}}}, nil
}

var installerName = regexp.MustCompile(`[/-]installer(?:-secureboot)?(?:/([0-9a-f]{64}))?:(v\d+\.\d+\.\d+\S*)$`)

// pullInstaller returns what an installer would put on the node's disk.
func (n *Node) pullInstaller(name string) (factory.Image, error) {
	match := installerName.FindStringSubmatch(name)
	if match == nil || match[1] != "" && !n.fleet.opts.HasSchematic(match[1]) {
		return factory.Image{}, fmt.Errorf("%s: not found", name)
	}
	image := factory.Image{Schematic: match[1], Version: match[2]}
	if semver.Compare(semver.MajorMinor(image.Version), beyondMachinery) >= 0 {
		return image, nil
	}
	from, err := compatibility.ParseTalosVersion(&machine.VersionInfo{Tag: n.disk.image.Version})
	if err != nil {
		return image, err
	}
	to, err := compatibility.ParseTalosVersion(&machine.VersionInfo{Tag: image.Version})
	if err != nil {
		return image, err
	}
	return image, to.UpgradeableFrom(from)
}
