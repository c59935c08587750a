package kube

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"

	"k8s.io/client-go/rest"
)

// Proxy lends this client's rights to a child process, which so needs no key in a file, and loses them when talosgen ends.
type Proxy struct {
	// URL is on loopback. Its path is random, and is all that keeps other users of this machine out.
	URL string
	// Target is the API's own URL.
	Target string
	io.Closer
}

// Proxy serves until it is closed.
func (c *Client) Proxy() (*Proxy, error) {
	target, err := url.Parse(c.config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(c.config)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	secret, quiet := "/"+rand.Text(), log.New(io.Discard, "", 0)
	server := &http.Server{ErrorLog: quiet, Handler: http.StripPrefix(secret, &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, ErrorLog: quiet,
		FlushInterval: -1, // for watches
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return &Proxy{"http://" + listener.Addr().String() + secret, c.config.Host, server}, nil
}
