package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestConcerns(t *testing.T) {
	concerns := func(t *testing.T, w *world) string {
		return listed(See(w.survey(t, Status)).Concerns(), func(c Concern) string { return phrase(string(c.Kind), nodeWords(c.Nodes), c.Name) })
	}
	const day = 24 * time.Hour
	kubeconfig := func(left time.Duration) edit { return func(w *world) { w.state.KubeconfigExpires = w.now.Add(left) } }
	authority := func(left time.Duration) edit {
		return func(w *world) { w.state.AuthoritiesExpire = map[string]time.Time{"etcd": w.now.Add(left)} }
	}
	size := func(mib int) edit { return talosOf(cp2, func(t *snapshot.Talos) { t.Etcd.SizeMiB = mib }) }
	alarmed := func(name NodeName) edit {
		return talosOf(name, func(t *snapshot.Talos) { t.Etcd.Alarms = []string{"NOSPACE"} })
	}
	verifyAll(t, concerns, []scenario{
		{"none", with(kubeconfig(31*day), authority(181*day), size(1638)), ""},
		{"a worker", notReady(w1), "node_unhealthy w1"},
		{"a control plane", off(cp3), "node_unhealthy cp3; etcd_member_unhealthy cp3"},
		{"the quorum", with(never(w1, w2), off(cp2, cp3)), "node_unhealthy cp1 cp2 cp3; etcd_no_quorum"},
		{"a member that is no node", func(w *world) { w.members = append(w.members, snapshot.Member{ID: 9, Hostname: "cp9"}) }, "etcd_member_unhealthy cp9"},
		{"an alarm, which each member tells", with(alarmed(cp1), alarmed(cp2)), "etcd_alarm NOSPACE"},
		{"the quota", size(1639), "etcd_near_quota cp2"},
		{"a larger one", with(size(1639), talosOf(cp2, func(t *snapshot.Talos) { t.Config.EtcdQuotaMiB = 8192 })), ""},
		{"a certificate", kubeconfig(29 * day), "certificate_ends kubeconfig"},
		{"an authority", authority(179 * day), "authority_ends etcd"},
		{"Proxmox", func(w *world) { w.outages[proxmoxAPI] = true }, "proxmox_silent"},
		{"drift", patchedLive(w2), "drifted w2"},
		{"a VM that HA has moved is none", movedTo(pve2, w1), ""},
	})
}
