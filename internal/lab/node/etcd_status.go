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
	// The positions are fixed: no member lags in the lab.
	status := &machine.EtcdMemberStatus{
		MemberId: own.id, Leader: e.leader(), ProtocolVersion: version, StorageVersion: storage,
		DbSize: max(2<<20, n.fleet.etcdSize), DbSizeInUse: 1 << 20, RaftTerm: 2, RaftIndex: 1000, RaftAppliedIndex: 1000,
	}
	if status.Leader == 0 {
		status.Errors = []string{"etcdserver: no leader"}
	}
	if alarm := n.fleet.etcdAlarm; alarm != "" {
		status.Errors = append(status.Errors, fmt.Sprintf("memberID:%d alarm:%s ", own.id, alarm))
	}
	return &machine.EtcdStatusResponse{Messages: []*machine.EtcdStatus{{MemberStatus: status}}}, nil
}

// SetEtcdStatus says what size of its database each member reports, and which alarm, if any. The real etcd behind them has neither.
func (f *Fleet) SetEtcdStatus(size int64, alarm string) {
	f.change(func() { f.etcdSize, f.etcdAlarm = size, alarm })
}
