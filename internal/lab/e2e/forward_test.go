package e2e

import (
	"io"
	"net"
	"strings"
)

// forward gives a server of the lab a second port, at the same address.
func (s *site) forward(server string) string {
	server = strings.TrimSuffix(server, "/")
	host, _, err := net.SplitHostPort(server)
	s.check(err)
	listener := must(new(net.ListenConfig).Listen(s.t.Context(), "tcp", net.JoinHostPort(host, "0")))
	s.t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", server); err == nil {
				go pipe(upstream, client)
				go pipe(client, upstream)
			}
		}
	}()
	return listener.Addr().String()
}
