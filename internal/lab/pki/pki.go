// Package pki issues the certificates of the lab's servers and clients.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Pair is a certificate and its key, as PEM.
type Pair struct{ Cert, Key []byte }

// NewAuthority makes a self-signed certificate authority.
func NewAuthority(name string, organization ...string) (Pair, error) {
	return sign(nil, &x509.Certificate{
		Subject:               pkix.Name{CommonName: name, Organization: organization},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
}

// IssueServer signs a certificate for names and addresses.
func (p Pair) IssueServer(hosts ...string) (Pair, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(&p, template)
}

// IssueClient signs a certificate for a user in a group.
func (p Pair) IssueClient(user, group string) (Pair, error) {
	return sign(&p, &x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: []string{group}},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// TLS returns a configuration that presents the pair.
func (p Pair) TLS() (*tls.Config, error) {
	cert, err := tls.X509KeyPair(p.Cert, p.Key)
	return &tls.Config{Certificates: []tls.Certificate{cert}}, err
}

// Pool trusts some certificates alone.
func Pool(certificates []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(certificates)
	return pool
}

// sign gives a template a new key, and signs it with that key if there is no authority.
func sign(authority *Pair, template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	parent, signer := template, any(key)
	if authority != nil {
		ca, err := tls.X509KeyPair(authority.Cert, authority.Key)
		if err != nil {
			return Pair{}, err
		}
		parent, signer = ca.Leaf, ca.PrivateKey
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Minute), time.Now().AddDate(1, 0, 0)
	cert, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return Pair{}, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}),
	}, err
}
