package decide

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Concern is something that a person has to see to.
type Concern struct {
	Kind  ConcernKind
	Nodes []NodeName
	// Name is that of a certificate, an authority or an alarm.
	Name       string
	Ends       time.Time
	Have, Need int
}

// ConcernKind says what about. Scripts know these names.
type ConcernKind string

// The kinds.
const (
	NodeUnhealthy      ConcernKind = "node_unhealthy"
	EtcdHasNoQuorum    ConcernKind = "etcd_no_quorum"
	MemberUnhealthy    ConcernKind = "etcd_member_unhealthy"
	EtcdAlarm          ConcernKind = "etcd_alarm"
	EtcdNearQuota      ConcernKind = "etcd_near_quota" // Have and Need MiB
	CertificateEnds    ConcernKind = "certificate_ends"
	AuthorityEnds      ConcernKind = "authority_ends"
	RotationUnfinished ConcernKind = "rotation_unfinished"
	ProxmoxIsSilent    ConcernKind = "proxmox_silent"
	Drifted            ConcernKind = "drifted"
)

const (
	// An apply renews a certificate within its last 30 days. A new authority takes planning.
	certificateNotice = 30 * 24 * time.Hour
	authorityNotice   = 180 * 24 * time.Hour
	defaultQuotaMiB   = 2048
	quotaPercent      = 80
)

// Concerns lists all that monitoring should raise.
func (c *Cluster) Concerns() []Concern {
	var concerns []Concern
	add := func(kind ConcernKind, holds func(*Node) bool) {
		if nodes := filter(c.Nodes, holds); len(nodes) > 0 {
			concerns = append(concerns, Concern{Kind: kind, Nodes: names(nodes)})
		}
	}
	add(NodeUnhealthy, func(n *Node) bool { return n.Configured && c.Condition(n).Kind != Healthy })
	concerns = slices.Concat(concerns, c.etcdConcerns(), c.endings())
	if authority := c.State.Value.Rotation.Authority; authority != "" {
		concerns = append(concerns, Concern{Kind: RotationUnfinished, Name: string(authority)})
	}
	if !c.Guests.Known() {
		concerns = append(concerns, Concern{Kind: ProxmoxIsSilent})
	}
	add(Drifted, func(n *Node) bool { return len(c.Pending(n).Causes) > 0 })
	return concerns
}

func (c *Cluster) etcdConcerns() (concerns []Concern) {
	if len(c.Members()) == 0 {
		return []Concern{{Kind: EtcdHasNoQuorum}}
	}
	for _, m := range c.Members() {
		if m.Learner || !slices.ContainsFunc(c.Nodes, func(n *Node) bool { return n.Is(m) && n.Talos.Etcd.Healthy }) {
			concerns = append(concerns, Concern{Kind: MemberUnhealthy, Name: c.NameOf(m)})
		}
	}
	var alarms []string
	for _, n := range filter(c.Nodes, func(n *Node) bool { return n.Talos.Config != nil }) {
		alarms = append(alarms, n.Talos.Etcd.Alarms...)
		if size, quota := n.Talos.Etcd.SizeMiB, cmp.Or(max(0, n.Talos.Config.EtcdQuotaMiB), defaultQuotaMiB); size*100 >= quota*quotaPercent {
			concerns = append(concerns, Concern{Kind: EtcdNearQuota, Nodes: []NodeName{n.Name}, Have: size, Need: quota})
		}
	}
	slices.Sort(alarms)
	for _, alarm := range slices.Compact(alarms) {
		concerns = append(concerns, Concern{Kind: EtcdAlarm, Name: alarm})
	}
	return concerns
}

func (c *Cluster) endings() (concerns []Concern) {
	add := func(kind ConcernKind, name string, end time.Time, notice time.Duration) {
		if !end.IsZero() && end.Sub(c.Now) < notice {
			concerns = append(concerns, Concern{Kind: kind, Name: name, Ends: end})
		}
	}
	state := &c.State.Value
	add(CertificateEnds, "kubeconfig", state.KubeconfigExpires, certificateNotice)
	add(CertificateEnds, "talosconfig", state.TalosconfigExpires, certificateNotice)
	for _, name := range slices.Sorted(maps.Keys(state.AuthoritiesExpire)) {
		add(AuthorityEnds, name, state.AuthoritiesExpire[name], authorityNotice)
	}
	return concerns
}
