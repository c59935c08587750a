package node

import (
	"cmp"
	"context"
	"errors"
	"path"

	cosi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	"github.com/cosi-project/runtime/pkg/state/protobuf/server"
	"github.com/cosi-project/runtime/pkg/state/registry"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	configres "github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc"
)

// publishResources brings the node's COSI state up to date.
func (n *Node) publishResources() error {
	ctx := context.Background()
	var resources []resource.Resource
	if n.boot.resources == nil {
		n.boot.resources = state.WrapCore(namespaced.NewState(inmem.Build))
		// talosctl looks a type's definition up before it gets anything.
		types := registry.NewResourceRegistry(n.boot.resources)
		if err := errors.Join(types.RegisterDefault(ctx),
			types.Register(ctx, &configres.MachineConfig{}), types.Register(ctx, &runtime.ExtensionStatus{}),
			types.Register(ctx, &runtime.MachineStatus{}), types.Register(ctx, &k8s.Manifest{})); err != nil {
			return err
		}
	}
	machine := runtime.NewMachineStatus()
	machine.TypedSpec().Stage, machine.TypedSpec().Status.UnmetConditions = n.stage(), n.unmetConditions()
	resources = append(resources, machine)
	for _, d := range n.devices {
		disk := block.NewDisk(block.NamespaceName, path.Base(d.Path))
		if disk.TypedSpec().DevPath = d.Path; n.atLeast("v1.10") {
			disk.TypedSpec().Symlinks = []string{cmp.Or(d.ByID, "/dev/disk/by-path/pci-"+path.Base(d.Path))}
		}
		resources = append(resources, disk)
	}
	if err := n.publishManifests(ctx); err != nil {
		return err
	}
	if id := n.disk.image.Schematic; id != "" {
		extension := runtime.NewExtensionStatus(runtime.NamespaceName, "0")
		extension.TypedSpec().Metadata.Name, extension.TypedSpec().Metadata.Version = "schematic", id
		resources = append(resources, extension)
	}
	if n.active != nil {
		resources = append(resources, configres.NewMachineConfigWithID(n.active, configres.ActiveID))
	}
	// Talos does not publish a config that it has only read from its disk, so a boot begins without this one.
	if n.boot.stored != nil && n.atLeast("v1.10") {
		resources = append(resources, configres.NewMachineConfigWithID(n.boot.stored, configres.PersistentID))
	}
	for _, r := range resources {
		if err := put(ctx, n.boot.resources, r); err != nil {
			return err
		}
	}
	return nil
}

func put(ctx context.Context, st state.State, r resource.Resource) error {
	old, err := st.Get(ctx, r.Metadata())
	if state.IsNotFoundError(err) {
		return st.Create(ctx, r)
	}
	if err != nil {
		return err
	}
	r.Metadata().SetVersion(old.Metadata().Version())
	return st.Update(ctx, r)
}

// stateService serves the COSI state of the node that a call is for, read-only.
type stateService struct{ cosi.UnimplementedStateServer }

func stateOf(n *Node) (*server.State, error) { return server.NewState(n.boot.resources), nil }

func (stateService) Get(ctx context.Context, req *cosi.GetRequest) (*cosi.GetResponse, error) {
	return server.NewState(nodeOf(ctx).boot.resources).Get(ctx, req)
}

func (stateService) List(req *cosi.ListRequest, stream grpc.ServerStreamingServer[cosi.ListResponse]) error {
	st, err := inspect(stream.Context(), stateOf)
	if err != nil {
		return err
	}
	return st.List(req, stream)
}

func (stateService) Watch(req *cosi.WatchRequest, stream grpc.ServerStreamingServer[cosi.WatchResponse]) error {
	st, err := inspect(stream.Context(), stateOf)
	if err != nil {
		return err
	}
	return st.Watch(req, stream)
}
