package node

import (
	"bytes"
	"crypto/tls"
	"net"
	"net/netip"

	cosi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/api/storage"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/talosgen/talosgen/internal/lab/pki"
)

// api is a node's port 50000 during one boot.
type api struct {
	listeners []net.Listener
	// servers holds the current server last, after those that are finishing their calls.
	servers []*grpc.Server
	ca      []byte // the one that is being served, or nil
}

// retire takes no more calls, but lets those under way be answered.
func (a *api) retire() {
	for _, l := range a.listeners {
		l.Close()
	}
	a.listeners, a.ca = nil, nil
	for _, server := range a.servers {
		go server.GracefulStop()
	}
}

func (a *api) close() {
	a.retire()
	for _, server := range a.servers {
		go server.Stop() // It may wait for a call that wants the fleet's lock.
	}
}

func (n *Node) serveMaintenance() error {
	ca, err := pki.NewAuthority("maintenance")
	if err != nil {
		return err
	}
	return n.serve(ca, true)
}

// secure puts a configured node behind mutual TLS as soon as it can get a certificate.
func (n *Node) secure() error {
	if !n.running() {
		return nil
	}
	ca := n.machineCA().Cert
	if bytes.Equal(n.boot.api.ca, ca) {
		return nil
	}
	n.boot.api.retire()
	if issuer, ok := n.fleet.issuer(n); ok {
		n.boot.issuer = issuer
	}
	if !bytes.Equal(n.boot.issuer.Cert, ca) {
		return nil
	}
	return n.serve(n.boot.issuer, false)
}

// machineCA has no key on a worker.
func (n *Node) machineCA() pki.Pair {
	security := n.active.Machine().Security()
	if ca := security.IssuingCA(); ca != nil {
		return pki.Pair{Cert: ca.Crt, Key: ca.Key}
	}
	return pki.Pair{Cert: security.AcceptedCAs()[0].Crt}
}

func (n *Node) serve(ca pki.Pair, maintenance bool) error {
	hosts := []string{n.hostname()}
	for _, address := range n.addresses {
		hosts = append(hosts, address.String())
	}
	pair, err := ca.IssueServer(hosts...)
	if err != nil {
		return err
	}
	config, err := pair.TLS()
	if err != nil {
		return err
	}
	if !maintenance {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	}
	r := router{node: n, boot: n.boot, maintenance: maintenance}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)), grpc.UnaryInterceptor(r.unary), grpc.StreamInterceptor(r.stream))
	machine.RegisterMachineServiceServer(server, machineService{})
	if n.atLeast("v1.13") {
		machine.RegisterImageServiceServer(server, imageService{})
		machine.RegisterLifecycleServiceServer(server, lifecycleService{})
	}
	storage.RegisterStorageServiceServer(server, storageService{})
	cosi.RegisterStateServer(server, stateService{})

	a := &n.boot.api
	a.servers = append(a.servers, server)
	for _, address := range n.addresses {
		l, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, constants.ApidPort)))
		if err != nil {
			return err
		}
		a.listeners = append(a.listeners, l)
		go func() { _ = server.Serve(l) }()
	}
	a.ca = ca.Cert
	return nil
}
