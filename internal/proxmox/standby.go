package proxmox

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"github.com/talosgen/talosgen/internal/spec"
)

// Each host serves the whole API, and a token or a ticket works at all of them. So a call goes to another
// host while the one at the user's endpoint is down.

// route is where calls go.
type route struct {
	// endpoints begin with the user's.
	endpoints []spec.Endpoint
	current   int
}

// UseStandbys gives the other hosts' endpoints.
func (c *Client) UseStandbys(standbys []spec.Endpoint) {
	next := &route{endpoints: slices.Concat([]spec.Endpoint{c.Endpoint}, standbys)}
	if old := c.route.Load(); old != nil {
		next.current = max(0, slices.Index(next.endpoints, old.endpoints[old.current]))
	}
	c.route.Store(next)
}

// Standby gives the endpoint that calls go to now, if that is not the user's.
func (c *Client) Standby() (_ spec.Endpoint, inUse bool) {
	r := c.route.Load()
	return r.endpoints[r.current], r.current > 0
}

// dial gives up soon on a host that is off, if there is another to ask.
func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	if len(c.route.Load().endpoints) > 1 {
		dialer.Timeout = 2 * time.Second
	}
	return dialer.DialContext(ctx, network, address)
}

// request tries each endpoint in turn, but sends a call that changes something only once. It gives the first error.
func (c *Client) request(ctx context.Context, method, path, form string) (*http.Response, error) {
	r := c.route.Load()
	var first error
	for i := range r.endpoints {
		at := (r.current + i) % len(r.endpoints)
		var isSent atomic.Bool
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { isSent.Store(true) }})
		req, err := http.NewRequestWithContext(traced, method, r.endpoints[at].String()+"/api2/json"+path, bytes.NewBufferString(form))
		if err != nil {
			return nil, err
		}
		if req.Header = c.header.Load().Clone(); form != "" {
			req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		resp, err := c.http.Do(req)
		if err == nil {
			c.route.CompareAndSwap(r, &route{r.endpoints, at})
			return resp, nil
		}
		if first == nil {
			first = err
		}
		_, isDistrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if ctx.Err() != nil || isDistrusted && at == 0 || isSent.Load() && (method != http.MethodGet || errors.Is(err, context.DeadlineExceeded)) {
			c.http.CloseIdleConnections() // those to a host that has lost its power would hang too
			break
		}
	}
	return nil, first
}
