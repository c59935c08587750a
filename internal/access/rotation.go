package access

import (
	"bytes"
	"errors"
	"time"

	"github.com/siderolabs/crypto/x509"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"

	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/tfmodule"
)

// successor is the authority that a rotation has made. Its key is nowhere else until the switch.
type successor struct {
	authority snapshot.Authority
	issuer    *x509.PEMEncodedCertificateAndKey
	// trial has certificates that it has signed.
	trial *Clients
}

var errOtherSuccessor = errors.New("the state does not have the authority that this run has made")

// KeysOf gives what the state has to hold in a phase, when it has some records in the one before. The first makes the new authority.
func (c *Clients) KeysOf(next snapshot.Rotation, records *tfmodule.Records) (keys tfmodule.Keys, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	certs := records.Secrets().Certs
	keys = tfmodule.Keys{Rotation: next, Issuer: tfmodule.Issuer(certs, next.Authority), Second: records.SecondAuthority()}
	switch next.Phase {
	case snapshot.ControlPlanesTrust:
		if c.successor, err = newSuccessor(next.Authority, certs); err != nil {
			return keys, err
		}
		return tfmodule.Keys{Rotation: next, Second: c.successor.issuer.Crt}, nil
	case snapshot.AllTrust:
		return tfmodule.Keys{Rotation: next, Second: keys.Second}, nil
	case snapshot.Switched:
		if c.successor == nil || !bytes.Equal(c.successor.issuer.Crt, keys.Second) {
			return keys, errOtherSuccessor
		}
		keys.Issuer, keys.Second = c.successor.issuer, keys.Issuer.Crt
	case snapshot.NoRotation:
		keys.Second = nil
	}
	keys.Admin, err = signAdmin(next.Authority, keys.Issuer, records.AdminExpires(next.Authority))
	return keys, err
}

func newSuccessor(authority snapshot.Authority, certs *secrets.Certs) (_ *successor, err error) {
	var ca *x509.CertificateAuthority
	signers, since := *certs, time.Now().Add(-skew)
	issuer := &signers.OS
	if authority == snapshot.TalosCA {
		ca, err = secrets.NewTalosCA(since)
	} else {
		issuer = &signers.K8s
		ca, err = secrets.NewKubernetesCA(since, config.TalosVersionCurrent)
	}
	if err != nil {
		return nil, err
	}
	*issuer = x509.NewCertificateAndKeyFromCertificateAuthority(ca)
	s := &successor{authority: authority, issuer: *issuer, trial: new(Clients)}
	return s, s.trial.use(&signers, trust{certs.OS.Crt, certs.K8s.Crt})
}

// signAdmin makes a certificate like the one that the provider keeps, and renews. It ends when that would have,
// since a patch may have limited its life.
func signAdmin(authority snapshot.Authority, issuer *x509.PEMEncodedCertificateAndKey, until time.Time) (*x509.PEMEncodedCertificateAndKey, error) {
	if authority == snapshot.TalosCA {
		return SignForTalos(&secrets.Certs{OS: issuer}, role.MakeSet(role.Admin), until)
	}
	admin, err := SignForKubernetes(&secrets.Certs{K8s: issuer}, constants.KubernetesAdminCertCommonName, []string{constants.KubernetesAdminCertOrganization}, until)
	return &x509.PEMEncodedCertificateAndKey{Crt: admin.Cert, Key: admin.Key}, err
}

// OnTrial gives clients whose certificate is signed by the authority that this run has made. They are nil without one.
func (c *Clients) OnTrial() (*Clients, snapshot.Authority) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.successor == nil {
		return nil, ""
	}
	return c.successor.trial, c.successor.authority
}
