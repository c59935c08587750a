package talosapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/talos/pkg/machinery/client"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
)

// parsedConfigs has each config that a node has sent, by its hash. Parsing one costs more than all the rest of a look.
var parsedConfigs sync.Map

func readConfig(ctx context.Context, c *client.Client, id resource.ID) (talosconfig.Provider, error) {
	pointer := resource.NewMetadata(config.NamespaceName, config.MachineConfigType, id, resource.VersionUndefined)
	found, err := c.COSI.Get(ctx, pointer, state.WithGetUnmarshalOptions(state.WithSkipProtobufUnmarshal()))
	if err != nil {
		return nil, err
	}
	raw, ok := found.(*protobuf.Resource)
	if !ok {
		return nil, errors.New("its answer is no resource")
	}
	message, err := raw.Marshal()
	if err != nil {
		return nil, err
	}
	encoded := message.GetSpec().GetProtoSpec()
	hash := sha256.Sum256(encoded)
	if parsed, known := parsedConfigs.Load(hash); known {
		return parsed.(talosconfig.Provider), nil
	}
	var parsed config.MachineConfig
	if err := parsed.UnmarshalProto(&pointer, encoded); err != nil {
		return nil, err
	}
	parsedConfigs.Store(hash, parsed.Provider())
	return parsed.Provider(), nil
}
