package talosapi

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// Credentials are an administrator's. The zero value has none.
type Credentials struct{ config *tls.Config }

// NewCredentials takes PEM. A node is called thousands of times in a rollout, so its sessions are resumed.
func NewCredentials(ca, cert, key []byte) (Credentials, error) {
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return Credentials{}, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(ca) {
		return Credentials{}, errors.New("the CA of Talos is no certificate")
	}
	return Credentials{&tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}, ClientSessionCache: tls.NewLRUClientSessionCache(0)}}, nil
}
