package talosprovider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/client"
)

// health checks each node's services, and that Kubernetes lists every node. The real one also waits for them and their pods to be ready.
type health struct{ dataSource }

func (health) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = dataAttributes(attributes{
		"id":                     text(computed),
		"client_configuration":   object(required, credentialAttributes(required)),
		"endpoints":              texts(required),
		"control_plane_nodes":    texts(required),
		"worker_nodes":           texts(optional),
		"skip_kubernetes_checks": schema.BoolAttribute{Optional: true},
		"timeouts":               timeoutsAttribute("read"),
	})
}

func (health) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m struct {
		ID            types.String `tfsdk:"id"`
		Client        credentials  `tfsdk:"client_configuration"`
		Endpoints     []string     `tfsdk:"endpoints"`
		ControlPlanes []string     `tfsdk:"control_plane_nodes"`
		Workers       []string     `tfsdk:"worker_nodes"`
		Skip          types.Bool   `tfsdk:"skip_kubernetes_checks"`
		Timeouts      types.Object `tfsdk:"timeouts"`
	}
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &m)) {
		return
	}
	for i, node := range slices.Concat(m.ControlPlanes, m.Workers) {
		services := []string{"kubelet"}
		if i < len(m.ControlPlanes) {
			services = append(services, "etcd")
		}
		_, err := netip.ParseAddr(node)
		if err == nil {
			err = target{m.Client, node, node}.retry(ctx, timeout(m.Timeouts, "read"), healthy(services))
		}
		if report(&resp.Diagnostics, "cluster health check failed", err) {
			return
		}
	}
	if first := m.ControlPlanes; !m.Skip.ValueBool() && len(first) > 0 {
		err := target{m.Client, first[0], first[0]}.retry(ctx, timeout(m.Timeouts, "read"), listsNodes(len(m.ControlPlanes)+len(m.Workers)))
		if report(&resp.Diagnostics, "cluster health check failed", err) {
			return
		}
	}
	m.ID = types.StringValue("cluster_health")
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func healthy(services []string) call {
	return func(ctx context.Context, c *client.Client) error {
		for _, name := range services {
			info, err := c.ServiceInfo(ctx, name)
			if err != nil {
				return err
			}
			if len(info) == 0 || !info[0].Service.GetHealth().GetHealthy() {
				return fmt.Errorf("%s is not healthy", name)
			}
		}
		return nil
	}
}

// listsNodes asks Kubernetes at the endpoint of the node's kubeconfig.
func listsNodes(want int) call {
	return func(ctx context.Context, c *client.Client) error {
		raw, err := c.Kubeconfig(ctx)
		if err != nil {
			return err
		}
		admin, err := parseKubeconfig(raw)
		if err != nil {
			return err
		}
		pair, err := tls.X509KeyPair(admin.Cert.bytes(), admin.Key.bytes())
		if err != nil {
			return err
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(admin.CA.bytes())
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, admin.Host+"/api/v1/nodes", nil)
		if err != nil {
			return err
		}
		api := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}}}
		answer, err := api.Do(request)
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		var nodes struct{ Items []struct{} }
		if err := json.NewDecoder(answer.Body).Decode(&nodes); err != nil || len(nodes.Items) >= want {
			return err
		}
		return fmt.Errorf("%d of %d nodes have registered", len(nodes.Items), want)
	}
}
