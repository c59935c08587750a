package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/protobuf/types/known/emptypb"
)

// errNoLocalEtcd makes a call fail only when its caller gives up. Talos's client of etcd waits for
// a connection, where others would report that it was refused.
var errNoLocalEtcd = errors.New("nothing listens on etcd's port")

// leader is the ID of the oldest member that is alive, or 0 without a quorum.
func (e *etcd) leader() uint64 {
	if !e.hasQuorum() {
		return 0
	}
	return e.members[slices.IndexFunc(e.members, e.alive)].id
}

// EtcdStatus asks the node's own member, which answers without a quorum too.
func (machineService) EtcdStatus(ctx context.Context, _ *emptypb.Empty) (*machine.EtcdStatusResponse, error) {
	n := nodeOf(ctx)
	if err := n.requireControlPlane(); err != nil {
		return nil, err
	}
	if !n.isMember() {
		return nil, errNoLocalEtcd
	}
	e, version, storage := n.disk.etcd, fmt.Sprintf("3.%d.0", n.etcdRelease()), ""
	if n.etcdRelease() > 5 {
		storage = fmt.Sprintf("3.%d.0", e.storage)
	}
	own := e.members[slices.IndexFunc(e.members, func(m member) bool { return m.node == n })]
	// The sizes and positions are fixed: no member lags in the lab.
	status := &machine.EtcdMemberStatus{
		MemberId: own.id, Leader: e.leader(), ProtocolVersion: version, StorageVersion: storage,
		DbSize: 2 << 20, DbSizeInUse: 1 << 20, RaftTerm: 2, RaftIndex: 1000, RaftAppliedIndex: 1000,
	}
	if status.Leader == 0 {
		status.Errors = []string{"etcdserver: no leader"}
	}
	return &machine.EtcdStatusResponse{Messages: []*machine.EtcdStatus{{MemberStatus: status}}}, nil
}
