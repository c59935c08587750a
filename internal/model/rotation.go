package model

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// authorities are those of one API in a config. They are numbered, and 0 is the one that the cluster was built with.
type authorities struct {
	Issuer    int
	HasSecond bool
	Second    int
}

func (a authorities) accepts(ca int) bool { return ca == a.Issuer || a.HasSecond && ca == a.Second }

// trust has the authorities of both APIs.
type trust struct{ Talos, Kubernetes authorities }

func (t *trust) of(authority snapshot.Authority) *authorities {
	if authority == snapshot.TalosCA {
		return &t.Talos
	}
	return &t.Kubernetes
}

func (t trust) withSecond() []snapshot.Authority {
	return slices.DeleteFunc([]snapshot.Authority{snapshot.TalosCA, snapshot.KubernetesCA}, func(a snapshot.Authority) bool { return !t.of(a).HasSecond })
}

// keys are what the state has of the authorities. Only the rotating one has a second.
type keys struct {
	snapshot.Rotation
	trust
}

// configFor gives what the module makes of a node's config under these keys.
func (k keys) configFor(n node, c config) config {
	controlPlanes, workers := k.AcceptsBoth()
	if c.Trust = k.trust; n.isControlPlane() && !controlPlanes || !n.isControlPlane() && !workers {
		rotating := c.Trust.of(k.Authority)
		*rotating = authorities{Issuer: rotating.Issuer}
	}
	return c
}

// reaches reports whether the state's client config and a server accept each other.
func (k keys) reaches(authority snapshot.Authority, server authorities) bool {
	client := *k.of(authority)
	client.HasSecond = client.HasSecond && k.HasSwitched()
	return server.accepts(client.Issuer) && client.accepts(server.Issuer)
}

func (r *run) enterPhase(s *state, a decide.EnterPhase) error {
	ca := s.Keys.of(a.Authority)
	switch {
	case a.Serial != s.Serial:
		return errors.New("the state has changed")
	case a.Phase == snapshot.ControlPlanesTrust:
		r.successor = r.next()
		ca.HasSecond, ca.Second = true, r.successor
	case a.Phase == snapshot.Switched && ca.Second != r.successor:
		return errors.New("the key is not this run's")
	case a.Phase == snapshot.Switched:
		ca.Issuer, ca.Second = r.successor, ca.Issuer
	case a.Phase == snapshot.NoRotation:
		*ca, a.Authority = authorities{Issuer: ca.Issuer}, ""
		r.count(RotationEnds)
	}
	s.Keys.Rotation = a.Rotation
	return nil
}

// signingTime is how long a worker takes to get a certificate after its authorities have changed.
const signingTime = 3 * time.Second

// settleCertificates gives a worker's API what a control plane accepts at the moment that it asks. A
// kubelet keeps its certificate for as long as its own node accepts that.
func (w *world) settleCertificates(m *machine) {
	own := m.active.Trust
	signers := slices.DeleteFunc(slices.Clone(w.vms[:perRole]), func(o *machine) bool { return !o.isConfigured() })
	if m.node.isControlPlane() {
		signers = []*machine{m}
	}
	if len(signers) == 0 {
		return
	}
	signer := signers[(m.bootID+len(signers)/2)%len(signers)].active.Trust
	if !own.Kubernetes.accepts(m.kubeletCA) {
		m.kubeletCA = signer.Kubernetes.Issuer
	}
	switch {
	case m.hasIdentity && m.askedWith == own.Talos || !own.Talos.accepts(signer.Talos.Issuer):
	case !m.hasIdentity || m.node.isControlPlane():
		m.hasIdentity, m.askedWith, m.identity = true, own.Talos, signer.Talos
	default:
		m.askedWith = own.Talos
		w.later(m, signingTime, func() { m.identity = signer.Talos })
	}
}

func (r *run) acceptsSuccessor(m *machine) bool {
	if r.command == RotateTalos {
		return m.isConfigured() && m.identity.accepts(r.successor)
	}
	return m.isConfigured() && m.active.Trust.Kubernetes.accepts(r.successor)
}

func (k keys) kubernetesCAs() []string {
	known := []string{strconv.Itoa(k.Kubernetes.Issuer)}
	if k.Kubernetes.HasSecond && k.HasSwitched() {
		known = append(known, strconv.Itoa(k.Kubernetes.Second))
	}
	return known
}

// judgeKeys holds that no node is locked out, now or at its next boot, and no kubelet.
func (r *run) judgeKeys() {
	k := r.state.Keys
	if r.state.Secrets == 0 {
		return
	}
	for _, m := range r.vms {
		if !m.isOurs() || !m.stored.exists() || r.hosts[m.hardware.Host] == hostLost {
			continue
		}
		isBehind := m.node.isControlPlane() && (!k.reaches(snapshot.TalosCA, m.stored.Trust.Talos) || !k.reaches(snapshot.KubernetesCA, m.stored.Trust.Kubernetes))
		if isBehind || m.hasIdentity && !k.reaches(snapshot.TalosCA, m.identity) {
			r.breaks(KeepsKeys, "%s leaves the state without a way to a node: %s", r, m.node)
		}
		for _, server := range r.vms[:perRole] {
			if m.node.isControlPlane() || !server.isConfigured() {
				continue
			}
			own, theirs := m.stored.Trust, server.active.Trust
			isCutOff := own.Kubernetes.accepts(m.kubeletCA) && !theirs.Kubernetes.accepts(m.kubeletCA)
			if isCutOff || !own.Talos.accepts(theirs.Talos.Issuer) || !own.Kubernetes.accepts(theirs.Kubernetes.Issuer) {
				r.breaks(KeepsKeys, "%s cuts a worker off from a control plane: %s", r, m.node)
			}
		}
	}
}

// judgeRotated holds a rotation that has succeeded to what it is for.
func (r *run) judgeRotated(before keys) {
	authority := r.options.Authority
	now := *r.state.Keys.of(authority)
	if r.pass(signingTime); now.Issuer == before.of(authority).Issuer && !before.HasSwitched() {
		r.breaks(KeepsKeys, "%s leaves the old authority in the state", r)
	}
	for _, m := range r.vms {
		if !m.isOurs() || !m.stored.exists() || r.state.Keys.Phase != snapshot.NoRotation { // another has begun
			continue
		}
		if *m.stored.Trust.of(authority) != now || authority == snapshot.TalosCA && m.hasIdentity && m.identity != now {
			r.breaks(KeepsKeys, "%s leaves a node that accepts the old authority: %s", r, m.node)
		}
	}
}

// drawRotations puts rotations in the place of some commands, and kills most of them.
func drawRotations(d Dice, h *History) {
	usual := pick(d, RotateTalos, RotateKubernetes)
	for i := range h.Turns {
		t := &h.Turns[i]
		if d.oneIn(3) {
			continue
		}
		t.Call = Call{Command: pick(d, usual, usual, usual, RotateTalos, RotateKubernetes)}
		if !d.oneIn(6) {
			t.Edits, t.AddonEdits, t.Keeps, t.Undoes = nil, nil, false, false
		}
		late := Fault{Kind: pick(d, KilledBefore, KilledAfter, KilledAfter, KilledUnsaved, Interrupted), When: InAction, Skip: d(30), Choice: d(maxChoice)}
		if d.oneIn(2) {
			late = drawFault(d)
			late.Skip *= 1 + d(8) // a rotation has many more moments than most runs
		}
		if t.Faults = nil; !d.oneIn(5) {
			t.Faults = []Fault{late}
		}
	}
}

var rotated = map[Command]snapshot.Authority{RotateTalos: snapshot.TalosCA, RotateKubernetes: snapshot.KubernetesCA}

// finishRotation runs the command of the one that is under way, if any is, which has to finish it.
func (p *player) finishRotation(pause time.Duration) {
	for command, authority := range rotated {
		if p.state.Keys.Authority != authority || p.outcome.Breach != nil {
			continue
		}
		p.pass(pause)
		if end := p.run(command, decide.Options{}, "here", nil); !end.Done {
			p.breaks(Finishes, "%s does not finish: %s", command, summary(end.Violations))
		}
	}
}
