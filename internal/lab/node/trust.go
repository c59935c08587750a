package node

import (
	"bytes"
	"slices"

	"github.com/siderolabs/crypto/x509"

	"github.com/talosgen/talosgen/internal/lab/pki"
)

// authorities are a config's for one API. The issuer has no key on a worker.
type authorities struct {
	issuer pki.Pair
	// accepted has the issuer's certificate last.
	accepted [][]byte
}

func authoritiesOf(issuer *x509.PEMEncodedCertificateAndKey, accepted []*x509.PEMEncodedCertificate) (a authorities) {
	for _, ca := range accepted {
		a.accepted = append(a.accepted, ca.Crt)
	}
	if issuer != nil {
		a.issuer, a.accepted = pki.Pair{Cert: issuer.Crt, Key: issuer.Key}, append(a.accepted, issuer.Crt)
	}
	return a
}

func (a authorities) accepts(certificate []byte) bool {
	return slices.ContainsFunc(a.accepted, func(ca []byte) bool { return bytes.Equal(ca, certificate) })
}

func (a authorities) equal(o authorities) bool {
	return slices.EqualFunc(a.accepted, o.accepted, bytes.Equal)
}

func (a authorities) bundle() []byte { return slices.Concat(a.accepted...) }

func (n *Node) talosCAs() authorities {
	security := n.active.Machine().Security()
	return authoritiesOf(security.IssuingCA(), security.AcceptedCAs())
}

func (n *Node) kubernetesCAs() authorities {
	return authoritiesOf(n.active.Cluster().IssuingCA(), n.active.Cluster().AcceptedCAs())
}

// identity gives what a node's API serves and accepts. A worker takes both from the control plane that
// signs its certificate, and asks again only when its own authorities change. Until it gets an answer it keeps what it has.
func (n *Node) identity() authorities {
	if own := n.talosCAs(); !own.equal(n.boot.askedWith) {
		if signer := n.fleet.signer(n); signer != nil {
			n.boot.askedWith, n.boot.identity = own, signer.talosCAs()
		}
	}
	return n.boot.identity
}

// signer finds the control plane that a node gets its certificate from: itself, or one at the cluster's endpoint
// that it trusts. There is no discovery service, and a VIP or a load balancer works only with etcd.
func (f *Fleet) signer(asker *Node) *Node {
	if asker.isControlPlane() {
		return asker
	}
	trusted, endpoint := asker.talosCAs(), asker.active.Cluster().Endpoint().Hostname()
	for _, n := range f.nodes {
		if !n.running() || !n.isControlPlane() || !trusted.accepts(n.talosCAs().issuer.Cert) {
			continue
		}
		if c := n.cluster(); f.find(endpoint) == n || c != nil && c.quorate {
			return n
		}
	}
	return nil
}

// reachesAPIServer lets a kubelet keep its certificate for as long as its own node accepts that, and then get
// one of the issuer. A control plane's talks to its own server, and a worker's to any.
func (n *Node) reachesAPIServer(controlPlanes []*Node) bool {
	if n.isControlPlane() {
		controlPlanes = []*Node{n}
	}
	own := n.kubernetesCAs()
	if !own.accepts(n.disk.kubeletCA) && len(controlPlanes) > 0 {
		n.disk.kubeletCA = controlPlanes[0].kubernetesCAs().issuer.Cert
	}
	return !slices.ContainsFunc(controlPlanes, func(server *Node) bool {
		theirs := server.kubernetesCAs()
		return !theirs.accepts(n.disk.kubeletCA) || !own.accepts(theirs.issuer.Cert)
	})
}

// followAuthorities has the one real API server stand for all: it accepts only what each control plane
// does, and serves a certificate of a new issuer as soon as one of them would.
func (c *cluster) followAuthorities(controlPlanes []*Node) error {
	if len(controlPlanes) == 0 {
		return nil
	}
	next := controlPlanes[0].kubernetesCAs()
	for _, n := range controlPlanes {
		theirs := n.kubernetesCAs()
		next.accepted = slices.DeleteFunc(next.accepted, func(ca []byte) bool { return !theirs.accepts(ca) })
		if !slices.ContainsFunc(c.issuers, func(ca pki.Pair) bool { return bytes.Equal(ca.Cert, theirs.issuer.Cert) }) {
			c.issuers = append(c.issuers, theirs.issuer)
		}
	}
	for _, ca := range c.issuers {
		if slices.ContainsFunc(controlPlanes, func(n *Node) bool { return bytes.Equal(n.kubernetesCAs().issuer.Cert, ca.Cert) }) {
			next.issuer = ca
		}
	}
	return c.kube.SetAuthorities(next.issuer, next.bundle())
}
