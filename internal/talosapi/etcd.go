package talosapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

// memberTimeout is short, since a member that does not serve makes its caller wait for the whole of it.
const memberTimeout = 5 * time.Second

// readEtcd goes by the node's list of services, and asks a member that runs.
func readEtcd(ctx context.Context, c *client.Client, service *machine.ServiceInfo) (etcd snapshot.Etcd, err error) {
	etcd.Healthy = service.GetHealth().GetHealthy()
	switch service.GetState() {
	case "Running":
		etcd.State = snapshot.EtcdRunning
		etcd.Slow = isSlow(askMember(ctx, c, &etcd)) // one that fails in another way does not serve
		etcd.Serving = len(etcd.Members) > 0
	case "Finished":
		etcd.State = snapshot.EtcdLeft
	case "Preparing": // it pulls its image, or waits for a cluster to join
		if empty, err := hasNoData(ctx, c); err != nil {
			return etcd, err
		} else if etcd.State = snapshot.EtcdStarting; empty {
			etcd.State = snapshot.EtcdEmpty
		}
	}
	return etcd, nil
}

// askMember asks the node's own member only, and lists no members unless that has a leader.
func askMember(ctx context.Context, c *client.Client, etcd *snapshot.Etcd) error {
	ctx, cancel := context.WithTimeout(ctx, memberTimeout)
	defer cancel()
	status, err := c.EtcdStatus(ctx)
	if len(status.GetMessages()) == 0 || status.GetMessages()[0].GetMemberStatus().GetLeader() == 0 {
		return err
	}
	member := status.GetMessages()[0].GetMemberStatus()
	_ = etcd.Storage.UnmarshalText([]byte(member.GetStorageVersion())) // etcd 3.5 has none
	etcd.SizeMiB = int(member.GetDbSize() >> 20)
	for _, text := range member.GetErrors() {
		if _, alarm, found := strings.Cut(text, "alarm:"); found {
			etcd.Alarms = append(etcd.Alarms, strings.TrimSpace(alarm))
		}
	}
	answer, err := c.EtcdMemberList(ctx, &machine.EtcdMemberListRequest{QueryLocal: true})
	for _, list := range answer.GetMessages() {
		for _, m := range list.GetMembers() {
			member := snapshot.Member{ID: m.GetId(), Hostname: m.GetHostname(), Learner: m.GetIsLearner()}
			for _, peer := range slices.Backward(m.GetPeerUrls()) {
				address, _ := netip.ParseAddrPort(strings.TrimPrefix(peer, "https://")) // Talos writes addresses
				member.Address = address.Addr()
			}
			etcd.Members = append(etcd.Members, member)
		}
	}
	return err
}

func hasNoData(ctx context.Context, c *client.Client) (bool, error) {
	files, err := c.LS(ctx, &machine.ListRequest{Root: constants.EtcdDataPath})
	for err == nil {
		var file *machine.FileInfo
		if file, err = files.Recv(); file.GetRelativeName() == "member" {
			return false, nil
		}
	}
	if errors.Is(err, io.EOF) || strings.Contains(err.Error(), "no such file") {
		return true, nil
	}
	return false, fmt.Errorf("listing etcd's folder: %w", plain(err))
}

// LeaveEtcd takes the node out of etcd and erases its copy of the data. It joins again if it reboots.
func (n Node) LeaveEtcd(ctx context.Context) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		// This only spares the others an election.
		_, _ = c.EtcdForfeitLeadership(ctx, &machine.EtcdForfeitLeadershipRequest{})
		return c.EtcdLeaveCluster(ctx, &machine.EtcdLeaveClusterRequest{})
	})
}

// RemoveMember takes another member, which cannot leave by itself, out of etcd.
func (n Node) RemoveMember(ctx context.Context, id uint64) error {
	return n.call(ctx, orderTimeout, func(ctx context.Context, c *client.Client) error {
		return c.EtcdRemoveMemberByID(ctx, &machine.EtcdRemoveMemberByIDRequest{MemberId: id})
	})
}

// Snapshot copies etcd's database.
func (n Node) Snapshot(ctx context.Context) (snapshot []byte, err error) {
	err = n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
		stream, err := c.EtcdSnapshot(ctx, &machine.EtcdSnapshotRequest{})
		if err != nil {
			return err
		}
		defer stream.Close()
		snapshot, err = io.ReadAll(stream)
		return err
	})
	if err == nil {
		err = talos.CheckSnapshot(snapshot)
	}
	return snapshot, err
}

// Recover starts a new etcd from a snapshot, on a control plane that has no data.
func (n Node) Recover(ctx context.Context, snapshot []byte) error {
	return n.call(ctx, transferTimeout, func(ctx context.Context, c *client.Client) error {
		if _, err := c.EtcdRecover(ctx, bytes.NewReader(snapshot)); err != nil {
			return err
		}
		return c.Bootstrap(ctx, &machine.BootstrapRequest{RecoverEtcd: true})
	})
}
