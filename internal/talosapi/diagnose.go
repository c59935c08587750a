package talosapi

import (
	"context"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
)

// Trouble is a reason that a node gives for not being up. Subject and Detail are the node's own words.
type Trouble struct {
	Kind            TroubleKind
	Subject, Detail string
}

// TroubleKind says what sort of reason that is.
type TroubleKind int

// The kinds.
const (
	NoDNS TroubleKind = iota
	NoTime
	NoNetwork
	CannotPull
	ServiceWaits
	PodWaits
	VolumeFails
	// NoSuchDisk has the disk to install on as its Subject, and those that there are as its Detail.
	NoSuchDisk
	Diagnosed
)

// Diagnose asks a node of ours what it lacks. A question that fails is left out.
func (n Node) Diagnose(ctx context.Context) (troubles []Trouble) {
	_ = n.call(ctx, probeTimeout, func(ctx context.Context, c *client.Client) error {
		troubles = slices.Concat(unmetConditions(ctx, c), failedVolumes(ctx, c), diagnostics(ctx, c))
		// Every service waits for the time and the network.
		if !slices.ContainsFunc(troubles, func(t Trouble) bool { return t.Kind <= NoNetwork }) {
			troubles = slices.Concat(troubles, waitingServices(ctx, c), waitingPods(ctx, c))
		}
		return nil
	})
	return troubles
}

func unmetConditions(ctx context.Context, c *client.Client) (troubles []Trouble) {
	machine, err := safe.StateGetByID[*runtime.MachineStatus](ctx, c.COSI, runtime.MachineStatusID)
	if err != nil {
		return nil
	}
	for _, unmet := range machine.TypedSpec().Status.UnmetConditions {
		switch unmet.Name {
		case "network":
			troubles = append(troubles, Trouble{Kind: NoNetwork, Detail: unmet.Reason})
		case "time":
			const lastLines = 500
			log, _ := c.Logs(ctx, constants.SystemContainerdNamespace, common.ContainerDriver_CONTAINERD, "controller-runtime", false, lastLines)
			// A time server is the first name that a node looks up.
			if line := lastLineWith(log, "failed looking up", "time query error"); strings.HasPrefix(line, "failed looking up") {
				troubles = append(troubles, Trouble{Kind: NoDNS, Detail: line})
			} else {
				troubles = append(troubles, Trouble{Kind: NoTime, Detail: line})
			}
		}
	}
	return troubles
}

// lastLineWith gives the last line of a stream that has one of some phrases, from that phrase on.
func lastLineWith(stream interface{ Recv() (*common.Data, error) }, phrases ...string) (found string) {
	var text strings.Builder
	for stream != nil {
		piece, err := stream.Recv()
		if err != nil {
			break
		}
		text.Write(piece.GetBytes())
	}
	for line := range strings.Lines(text.String()) {
		for _, phrase := range phrases {
			if at := strings.Index(line, phrase); at >= 0 {
				found = strings.TrimSpace(line[at:])
			}
		}
	}
	return found
}

func waitingServices(ctx context.Context, c *client.Client) (troubles []Trouble) {
	answer, _ := c.ServiceList(ctx)
	for _, list := range answer.GetMessages() {
		for _, service := range list.GetServices() {
			health, events := service.GetHealth(), service.GetEvents().GetEvents()
			t := Trouble{Kind: ServiceWaits, Subject: service.GetId(), Detail: health.GetLastMessage()}
			switch state := service.GetState(); {
			case state == "Finished", state == "Skipped", state == "Running" && (health.GetHealthy() || health.GetUnknown()):
				continue
			case state != "Running" && len(events) > 0:
				t.Detail = events[len(events)-1].GetMsg()
			}
			// Talos tries a pull for twenty minutes, and tells only the kernel's log meanwhile.
			if service.GetState() == "Preparing" {
				log, _ := c.Dmesg(ctx, false, false)
				if line := lastLineWith(log, "failed to pull image"); strings.Contains(line, service.GetId()) {
					t.Kind, t.Detail = CannotPull, line
				}
			}
			troubles = append(troubles, t)
		}
	}
	return troubles
}

// waitingPods reads what the kubelet says of the static pods, which needs no API server.
func waitingPods(ctx context.Context, c *client.Client) (troubles []Trouble) {
	pods, err := safe.StateListAll[*k8s.StaticPodStatus](ctx, c.COSI)
	if err != nil {
		return nil
	}
	for pod := range pods.All() {
		containers, _ := pod.TypedSpec().PodStatus["containerStatuses"].([]any)
		for _, container := range containers {
			t := Trouble{Kind: PodWaits, Subject: textAt(container, "name"), Detail: textAt(container, "state", "waiting", "message")}
			if reason := textAt(container, "state", "waiting", "reason"); strings.Contains(reason, "ImagePull") {
				t.Kind = CannotPull
			}
			if t.Detail != "" {
				troubles = append(troubles, t)
			}
		}
	}
	return troubles
}

// textAt follows keys through decoded YAML.
func textAt(value any, keys ...string) string {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	text, _ := value.(string)
	return text
}

func failedVolumes(ctx context.Context, c *client.Client) (troubles []Trouble) {
	volumes, err := safe.StateListAll[*block.VolumeStatus](ctx, c.COSI)
	if err != nil {
		return nil
	}
	for volume := range volumes.All() {
		if status := volume.TypedSpec(); status.Phase == block.VolumePhaseFailed {
			troubles = append(troubles, Trouble{VolumeFails, volume.Metadata().ID(), status.ErrorMessage})
		}
	}
	return troubles
}

// diagnostics are the mistakes that Talos knows by itself.
func diagnostics(ctx context.Context, c *client.Client) (troubles []Trouble) {
	all, err := safe.StateListAll[*runtime.Diagnostic](ctx, c.COSI)
	if err != nil {
		return nil
	}
	for d := range all.All() {
		troubles = append(troubles, Trouble{Diagnosed, d.Metadata().ID(), d.TypedSpec().Message})
	}
	return troubles
}

// DiagnoseInstall asks a node in maintenance mode whether it has the disk that its config installs on.
func (n Node) DiagnoseInstall(ctx context.Context, wanted string) (troubles []Trouble) {
	_ = n.with(ctx, askTimeout, asAnyone(), func(ctx context.Context, c *client.Client) error {
		disks, err := safe.StateListAll[*block.Disk](ctx, c.COSI)
		if err != nil || wanted == "" {
			return err
		}
		var paths []string
		for disk := range disks.All() {
			d := disk.TypedSpec()
			// Talos 1.9 does not tell the links.
			if d.DevPath == wanted || slices.Contains(d.Symlinks, wanted) || !d.Readonly && len(d.Symlinks) == 0 && strings.HasPrefix(wanted, "/dev/disk/") {
				return nil
			}
			if !d.Readonly && !d.CDROM {
				paths = append(paths, d.DevPath)
			}
		}
		troubles = []Trouble{{NoSuchDisk, wanted, strings.Join(paths, ", ")}}
		return nil
	})
	return troubles
}
