package model

import (
	"errors"
	"strconv"
	"time"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// kubernetes is what etcd holds.
type kubernetes struct {
	nodes    [maxNodes]object
	lease    lease
	releases [maxCharts]release
	manifest manifestObject
}

// object is a Node.
type object struct {
	exists, held, drained bool
	// bootID and release are what its kubelet last reported.
	bootID, release int
	// silence numbers the spell for which that has been silent, and lost is set once Kubernetes has noticed.
	silence int
	lost    bool
	due     snapshot.Due
	// taint is the one that talosgen has set, if it has.
	taint    int
	hasTaint bool
}

type lease struct {
	holder  snapshot.Holder
	version int
	renewed time.Duration
}

const renewalPeriod = 10 * time.Second

var errNoAPI = errors.New("the API does not answer")

// settleNode lets a kubelet report, or Kubernetes notice in time that it does not.
func (w *world) settleNode(n node) {
	m, o := w.ours(n), &w.kubernetes.nodes[n]
	if !w.hasAPI() {
		o.silence = 0
		return
	}
	reports := m != nil && m.kubeletUp && (m.phase == up || m.phase == leaving)
	// A kubelet makes its Node only when it starts.
	if reports && !m.registered {
		m.registered, o.exists, w.reportsSince[n] = true, true, w.now
	}
	switch {
	case !o.exists:
	case reports:
		o.bootID, o.release, o.silence, o.lost, m.hasReported = m.bootID, m.active.Kubernetes, 0, false, true
		m.hasVolume = m.hasVolume || m.usesVolume && !o.held
	case o.silence == 0 && !o.lost:
		silence := w.next()
		o.silence = silence
		w.after(nodeLag, func() { o.lost = o.lost || o.silence == silence })
	}
}

// drain ends a node's pods. The driver takes their volume off some time later.
func (w *world) drain(n node) error {
	m, o := w.ours(n), &w.kubernetes.nodes[n]
	switch {
	case !w.hasAPI():
		return errNoAPI
	case !o.exists || o.drained:
		return nil
	case m == nil || !m.kubeletUp || m.phase != up:
		return errors.New("the pods do not end")
	}
	if o.drained = o.held; m.hasVolume {
		w.after(detachTime, func() { m.hasVolume = m.hasVolume && !o.drained })
	}
	return nil
}

// keepLease does what the Lease's holder does in the background.
func (w *world) keepLease() {
	l := &w.kubernetes.lease
	for _, r := range w.runs {
		if r.renews && !r.isAsleep && l.holder.Run == r.options.Holder.Run && w.hasAPI() && w.now-l.renewed >= renewalPeriod {
			l.version, l.renewed = w.next(), w.now
		}
	}
}

func (l *lease) seen() snapshot.Lease {
	if l.version == 0 {
		return snapshot.Lease{}
	}
	return snapshot.Lease{Holder: l.holder, Renewed: epoch.Add(l.renewed), Version: strconv.Itoa(l.version)}
}

// writeLease puts a holder into the Lease, if what the writer demands of it holds.
func (w *world) writeLease(holder snapshot.Holder, isAsExpected bool) error {
	switch {
	case !w.hasAPI():
		return errNoAPI
	case !isAsExpected:
		return errors.New("the Lease has changed")
	case holder.Run == "":
		w.kubernetes.lease = lease{}
	default:
		w.kubernetes.lease = lease{holder, w.next(), w.now}
	}
	return nil
}
