package talosapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/state"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"github.com/talosgen/talosgen/internal/snapshot"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/client"
	talosconfig "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
)

// Status is what a node says of itself.
type Status struct {
	snapshot.Talos
	// Active is the config in force. It has secrets, so it is no part of a snapshot.
	Active talosconfig.Provider
	// Err says what went wrong with a node that answers.
	Err error
}

const dialTimeout = 2 * time.Second

// asAnyone is for a node in maintenance mode, whose certificate nobody has signed.
func asAnyone() client.OptionFunc { return client.WithTLSConfig(&tls.Config{InsecureSkipVerify: true}) }

// Listening reports whether anything accepts connections at an address.
func Listening(ctx context.Context, address netip.AddrPort) bool {
	slog.DebugContext(ctx, "call", "to", "port", "at", address)
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.String())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Probe finds out who answers at the node's address, and how that node is. It sends no secret.
func (n Node) Probe(ctx context.Context) Status {
	status := Status{Talos: snapshot.Talos{Address: n.Address}}
	if !Listening(ctx, netip.AddrPortFrom(n.Address, constants.ApidPort)) {
		return status
	}
	status.Mode = snapshot.Foreign
	if n.Credentials != (Credentials{}) {
		// The error keeps the words that say which question failed.
		if err := n.call(ctx, probeTimeout, func(ctx context.Context, c *client.Client) error {
			status.Err = status.read(ctx, c)
			return nil
		}); err != nil {
			status.Err = err
		}
	}
	if status.Mode == snapshot.Foreign && n.with(ctx, askTimeout, asAnyone(), func(ctx context.Context, c *client.Client) error {
		_, err := c.Disks(ctx) // one of the few calls that every release answers in maintenance mode
		return err
	}) == nil {
		status.Mode, status.Err = snapshot.Maintenance, nil
	}
	if status.Mode == snapshot.Foreign && status.Err != nil && strings.Contains(status.Err.Error(), "certificate signed by unknown authority") {
		status.Mode = snapshot.OtherCA
	}
	status.Incomplete = status.Mode == snapshot.Ours && status.Err != nil
	return status
}

func (s *Status) read(ctx context.Context, c *client.Client) error {
	version, err := c.Version(ctx)
	if err != nil || len(version.GetMessages()) == 0 {
		return errors.Join(plain(err), errors.New("it does not answer to our certificate"))
	}
	s.Mode = snapshot.Ours
	s.Platform = version.GetMessages()[0].GetPlatform().GetName()
	if err := s.Version.UnmarshalText([]byte(version.GetMessages()[0].GetVersion().GetTag())); err != nil {
		return err
	}
	services, err := c.ServiceList(ctx)
	if err != nil {
		return fmt.Errorf("listing its services: %w", plain(err))
	}
	byID := map[string]*machineapi.ServiceInfo{}
	for _, list := range services.GetMessages() {
		for _, service := range list.GetServices() {
			byID[service.GetId()] = service
		}
	}
	s.KubeletHealthy = byID["kubelet"].GetHealth().GetHealthy()
	if s.BootID, err = readFile(ctx, c, "/proc/sys/kernel/random/boot_id"); err != nil {
		return fmt.Errorf("reading its boot ID: %w", plain(err))
	}
	machine, err := safe.StateGetByID[*runtime.MachineStatus](ctx, c.COSI, runtime.MachineStatusID)
	if err != nil {
		return fmt.Errorf("reading its stage: %w", plain(err))
	}
	s.Leaving = slices.Contains(leavingStages, machine.TypedSpec().Stage)
	if s.Active, err = readConfig(ctx, c, config.ActiveID); err != nil {
		return fmt.Errorf("reading its config: %w", plain(err))
	}
	extensions, err := safe.StateListAll[*runtime.ExtensionStatus](ctx, c.COSI)
	if err != nil {
		return fmt.Errorf("listing its extensions: %w", plain(err))
	}
	for extension := range extensions.All() {
		if meta := extension.TypedSpec().Metadata; meta.Name == "schematic" {
			s.Schematic = meta.Version
		}
	}
	s.Etcd, err = readEtcd(ctx, c, byID["etcd"])
	return err
}

// StoredConfig is the one that the node will run after its next boot. It is nil if the node has been
// sent none since it started, and on Talos before 1.10, which does not tell.
func (n Node) StoredConfig(ctx context.Context) (stored talosconfig.Provider, err error) {
	err = n.call(ctx, askTimeout, func(ctx context.Context, c *client.Client) error {
		if stored, err = readConfig(ctx, c, config.PersistentID); state.IsNotFoundError(err) {
			return nil
		}
		return err
	})
	return stored, err
}

var leavingStages = []runtime.MachineStage{runtime.MachineStageUpgrading, runtime.MachineStageRebooting, runtime.MachineStageResetting, runtime.MachineStageShuttingDown}

// Cmdline gives the arguments that the node's kernel has booted with.
func (n Node) Cmdline(ctx context.Context) (cmdline string, err error) {
	err = n.call(ctx, askTimeout, func(ctx context.Context, c *client.Client) (err error) {
		cmdline, err = readFile(ctx, c, "/proc/cmdline")
		return err
	})
	return cmdline, err
}

func readFile(ctx context.Context, c *client.Client, path string) (string, error) {
	file, err := c.Read(ctx, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	return strings.TrimSpace(string(text)), err
}
