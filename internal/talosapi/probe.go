package talosapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/client"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/talosgen/talosgen/internal/talos"
)

// Mode is who answers at an address.
type Mode int

// The modes.
const (
	Silent      Mode = iota // nobody does
	Maintenance             // a Talos that takes a config from anyone
	Ours                    // a node with our certificate authority
	OtherCA                 // a node of another cluster
	Foreign                 // something else, or a node between two modes
)

// Status is what a node says of itself. All but Mode is known only of our own.
type Status struct {
	Mode      Mode
	Version   talos.Version
	Schematic string // "" when the image does not tell
	BootID    string
	Platform  string
	// Leaving is set while it upgrades, reboots, resets or shuts down.
	Leaving  bool
	Config   talosconfig.Provider
	Services map[string]Service
	// Members are etcd's, on a control plane with a healthy etcd.
	Members []Member
	// EtcdEmpty is set for a control plane whose etcd has no data, and waits for some.
	EtcdEmpty bool
	// Err says what went wrong with a node that answers.
	Err error
}

// Service is the state of one of a node's services.
type Service struct {
	State   ServiceState
	Healthy bool
}

// ServiceState is where a service is in its life.
type ServiceState string

// The states that tell something of etcd.
const (
	Preparing ServiceState = "Preparing" // it pulls its image, or waits for a cluster to join
	Running   ServiceState = "Running"
	Finished  ServiceState = "Finished" // it has left its cluster
)

// Etcd is the state of the node's etcd.
func (s Status) Etcd() Service { return s.Services["etcd"] }

const dialTimeout = 2 * time.Second

// Listening reports whether anything accepts connections at an address.
func Listening(ctx context.Context, address netip.AddrPort) bool {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.String())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Probe finds out who answers at the node's address, and how that node is. It sends no secret.
func (n Node) Probe(ctx context.Context) Status {
	if !Listening(ctx, netip.AddrPortFrom(n.Address, constants.ApidPort)) {
		return Status{Mode: Silent}
	}
	status := Status{Mode: Foreign}
	if n.Credentials != (Credentials{}) {
		status.Err = n.call(ctx, askTimeout, status.read)
	}
	if status.Mode == Foreign && n.with(ctx, askTimeout, client.WithTLSConfig(&tls.Config{InsecureSkipVerify: true}), func(ctx context.Context, c *client.Client) error {
		_, err := c.Disks(ctx) // one of the few calls that every release answers in maintenance mode
		return err
	}) == nil {
		return Status{Mode: Maintenance}
	}
	if status.Mode == Foreign && status.Err != nil && strings.Contains(status.Err.Error(), "certificate signed by unknown authority") {
		status.Mode = OtherCA
	}
	return status
}

func (s *Status) read(ctx context.Context, c *client.Client) error {
	version, err := c.Version(ctx)
	if err != nil || len(version.GetMessages()) == 0 {
		return errors.Join(err, errors.New("it does not answer to our certificate"))
	}
	s.Mode, s.Services = Ours, map[string]Service{}
	s.Platform = version.GetMessages()[0].GetPlatform().GetName()
	if err := s.Version.UnmarshalText([]byte(version.GetMessages()[0].GetVersion().GetTag())); err != nil {
		return err
	}
	services, err := c.ServiceList(ctx)
	if err != nil {
		return fmt.Errorf("listing its services: %w", err)
	}
	for _, list := range services.GetMessages() {
		for _, service := range list.GetServices() {
			s.Services[service.GetId()] = Service{ServiceState(service.GetState()), service.GetHealth().GetHealthy()}
		}
	}
	if s.BootID, err = bootID(ctx, c); err != nil {
		return fmt.Errorf("reading its boot ID: %w", err)
	}
	machine, err := safe.StateGetByID[*runtime.MachineStatus](ctx, c.COSI, runtime.MachineStatusID)
	if err != nil {
		return fmt.Errorf("reading its stage: %w", err)
	}
	s.Leaving = slices.Contains(leavingStages, machine.TypedSpec().Stage)
	active, err := safe.StateGetByID[*config.MachineConfig](ctx, c.COSI, config.ActiveID)
	if err != nil {
		return fmt.Errorf("reading its config: %w", err)
	}
	s.Config = active.Provider()
	extensions, err := safe.StateListAll[*runtime.ExtensionStatus](ctx, c.COSI)
	if err != nil {
		return fmt.Errorf("listing its extensions: %w", err)
	}
	for extension := range extensions.All() {
		if meta := extension.TypedSpec().Metadata; meta.Name == "schematic" {
			s.Schematic = meta.Version
		}
	}
	if s.Etcd().Healthy {
		s.Members, err = members(ctx, c)
	} else if s.Etcd().State == Preparing {
		s.EtcdEmpty, err = hasNoData(ctx, c)
	}
	return err
}

var leavingStages = []runtime.MachineStage{runtime.MachineStageUpgrading, runtime.MachineStageRebooting, runtime.MachineStageResetting, runtime.MachineStageShuttingDown}

func bootID(ctx context.Context, c *client.Client) (string, error) {
	file, err := c.Read(ctx, "/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	defer file.Close()
	id, err := io.ReadAll(file)
	return strings.TrimSpace(string(id)), err
}
