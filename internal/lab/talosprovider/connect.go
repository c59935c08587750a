package talosprovider

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/siderolabs/talos/pkg/machinery/client"
	clientconfig "github.com/siderolabs/talos/pkg/machinery/client/config"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// credentials is the client_configuration attribute.
type credentials struct {
	CA   encoded `tfsdk:"ca_certificate"`
	Cert encoded `tfsdk:"client_certificate"`
	Key  encoded `tfsdk:"client_key"`
}

// credentialsOf takes the first of the attributes that is set and wholly known.
func credentialsOf(ctx context.Context, candidates ...types.Object) (c credentials, ok bool) {
	for _, o := range candidates {
		if !o.IsNull() && !o.As(ctx, &c, basetypes.ObjectAsOptions{}).HasError() {
			return c, true
		}
	}
	return c, false
}

func (c credentials) talosconfig(name string, endpoints, nodes []string) *clientconfig.Config {
	return &clientconfig.Config{Context: name, Contexts: map[string]*clientconfig.Context{
		name: {Endpoints: endpoints, Nodes: nodes, CA: string(c.CA), Crt: string(c.Cert), Key: string(c.Key)},
	}}
}

// target is a node, and the address through which it is reached.
type target struct {
	credentials
	endpoint, node string
}

type call func(ctx context.Context, c *client.Client) error

// do tries maintenance mode first, so whatever answers there without a certificate gets the call.
func (t target) do(ctx context.Context, f call) error {
	ctx = client.WithNode(ctx, t.node)
	c, err := client.New(ctx, client.WithEndpoints(t.endpoint), client.WithTLSConfig(&tls.Config{InsecureSkipVerify: true}))
	if err != nil {
		return err
	}
	if _, err := c.Disks(ctx); err != nil {
		_ = c.Close()
		if c, err = client.New(ctx, client.WithEndpoints(t.endpoint), client.WithConfig(t.talosconfig("dynamic", nil, nil))); err != nil {
			return err
		}
	}
	defer c.Close()
	return f(ctx, c)
}

// retry repeats a call on every error but a bad argument, until the time is up.
func (t target) retry(ctx context.Context, limit time.Duration, f call) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		err := t.do(ctx, f)
		if err == nil || status.Code(err) == codes.InvalidArgument {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(500 * time.Millisecond):
		}
	}
}
