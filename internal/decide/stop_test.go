package decide

import (
	"testing"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestStopCluster(t *testing.T) {
	const workers, controlPlanes = "ShutDown w1 w2", "ShutDown cp1 cp2 cp3"
	theirs := func(w *world) { w.lease = snapshot.Lease{Holder: snapshot.Holder{Run: "another run"}, Version: "7"} }
	verifyAll(t, runOf(StopCluster), []scenario{
		{"a backup, the workers, and then the control planes", showing("BackUpEtcd"), steps("BackUpEtcd", workers, controlPlanes)},
		{"it is off already", off(cp1, cp2, cp3, w1, w2), ""},
		{"a killed one goes on", off(w1, w2, cp1, cp2), "ShutDown cp3"},
		{"HA is told", underHA(w1), steps("ShutDown w1 through Proxmox", workers, controlPlanes)},
		{"a node that does not answer is asked through Proxmox", mute(w1), steps("ShutDown w1 through Proxmox, ShutDown w2", controlPlanes)},
		{"workers that hang lose their power last", ignored(workers), steps(workers, controlPlanes, "PowerOff w1 w2")},
		{"even that fails", with(ignored(workers), failing("PowerOff")), steps(workers, controlPlanes, "PowerOff w1 w2, STOP not_stopped w1 w2")},
		{"the backup fails", failing("BackUpEtcd"), steps("Notify etcd not backed up", workers, controlPlanes)},
		{"Proxmox does not answer", noAnswerFrom(proxmoxAPI), steps(workers, controlPlanes)},
		{"Kubernetes does not", noAnswerFrom(kubernetesAPI), steps(workers, controlPlanes)},
		{"a host is down", hostDown(pve2), "ShutDown w1, ShutDown cp1 cp3"},
		{"another run loses the Lease", with(theirs, showing("TakeLease", "ReleaseLease")), steps("TakeLease", workers, "ReleaseLease", controlPlanes)},
		{"a stranger has a node's ID", idReused(w1), steps("ShutDown w2", controlPlanes)},
		{"a node has other keys", answersAs(w1, snapshot.OtherCA), steps("ShutDown w2", controlPlanes)},
		{"all have", with(off(cp1, cp2, cp3, w2), answersAs(w1, snapshot.OtherCA)), "refused: state_has_other_keys w1"},
	})
	verifyAll(t, warningsOf(StopCluster), []scenario{
		{"without Proxmox", noAnswerFrom(proxmoxAPI), "stops without Proxmox"},
		{"under another run", theirs, "takes Lease away"},
	})
}

func TestAStopKeepsItsTimeLimit(t *testing.T) {
	w := healthyWorld()
	with(ignored("ShutDown"), ignored("PowerOff"), func(w *world) { w.opts.Timeout = 5 * time.Minute })(w)
	began := w.now
	if runOf(StopCluster)(t, w); w.now.Sub(began) > w.opts.Timeout {
		t.Errorf("it went on for %s of the world's time", w.now.Sub(began))
	}
}
