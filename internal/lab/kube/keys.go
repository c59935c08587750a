package kube

import (
	"bytes"
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/talosgen/talosgen/internal/lab/pki"
)

// ownName is what the lab's kubelets and controllers call the API server. They have an authority of their own,
// since whether a node's kubelet is let in is decided for that node.
const ownName = "lab.internal"

// keys are those that the API server's files have.
type keys struct {
	own      pki.Pair
	hosts    []string
	issuer   []byte
	accepted []byte
}

func (s *Server) writeKeys(opts Options) (err error) {
	s.keys.hosts = append([]string{opts.Address.String()}, opts.Hosts...)
	if s.keys.own, err = pki.NewAuthority("lab"); err != nil {
		return err
	}
	server, errServer := s.keys.own.IssueServer(ownName)
	admin, errAdmin := s.keys.own.IssueClient("kubelets", adminGroup)
	kubeconfig, errKubeconfig := Kubeconfig("lab", "https://"+s.api+"\n      tls-server-name: "+ownName, s.keys.own, s.keys.own.Cert)
	if err := cmp.Or(errServer, errAdmin, errKubeconfig); err != nil {
		return err
	}
	config, err := admin.TLS()
	config.RootCAs, config.ServerName = pki.Pool(s.keys.own.Cert), ownName
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
	return cmp.Or(err, s.write("own.pem", server.Cert, server.Key), s.write("accounts.key", opts.ServiceAccountKey), s.write("kubeconfig", kubeconfig),
		s.SetAuthorities(opts.CA, opts.CA.Cert))
}

// SetAuthorities says which one signs the API server's certificate, and whose clients it accepts. It reads both as it runs.
func (s *Server) SetAuthorities(issuer pki.Pair, accepted []byte) error {
	if !bytes.Equal(s.keys.issuer, issuer.Cert) {
		server, err := issuer.IssueServer(s.keys.hosts...)
		if err := cmp.Or(err, s.write("server.pem", server.Cert, server.Key)); err != nil {
			return err
		}
		s.keys.issuer = issuer.Cert
	}
	if bytes.Equal(s.keys.accepted, accepted) {
		return nil
	}
	s.keys.accepted = accepted
	return s.write("ca.crt", s.keys.own.Cert, accepted)
}

// write replaces a file at once.
func (s *Server) write(name string, parts ...[]byte) error {
	path := filepath.Join(s.dir, name)
	return cmp.Or(os.WriteFile(path+".new", slices.Concat(parts...), 0o600), os.Rename(path+".new", path))
}
