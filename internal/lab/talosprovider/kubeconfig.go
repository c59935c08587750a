package talosprovider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"go.yaml.in/yaml/v3"
)

type kubeconfig struct{ localResource }

type kubeconfigModel struct {
	ID       types.String `tfsdk:"id"`
	Node     types.String `tfsdk:"node"`
	Endpoint types.String `tfsdk:"endpoint"`
	Client   types.Object `tfsdk:"client_configuration"`
	Renewal  types.String `tfsdk:"certificate_renewal_duration"`
	Raw      types.String `tfsdk:"kubeconfig_raw"`
	Admin    types.Object `tfsdk:"kubernetes_client_configuration"`
	Timeouts types.Object `tfsdk:"timeouts"`
}

type kubernetesAdmin struct {
	Host string  `tfsdk:"host" yaml:"server"`
	CA   encoded `tfsdk:"ca_certificate" yaml:"certificate-authority-data"`
	Cert encoded `tfsdk:"client_certificate" yaml:"client-certificate-data"`
	Key  encoded `tfsdk:"client_key" yaml:"client-key-data"`
}

var adminPath = path.Root("kubernetes_client_configuration")

func (kubeconfig) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	renewal, admin := text(optional|computed), credentialAttributes(computed)
	renewal.Default, admin["host"] = stringdefault.StaticString("720h"), text(computed)
	resp.Schema.Version = 1
	resp.Schema.Attributes = attributes{
		"id":                              text(computed | kept),
		"node":                            text(required),
		"endpoint":                        text(optional | computed),
		"client_configuration":            object(required, credentialAttributes(required)),
		"certificate_renewal_duration":    renewal,
		"kubeconfig_raw":                  text(computed | sensitive | kept),
		"kubernetes_client_configuration": object(computed|kept, admin),
		"timeouts":                        timeoutsAttribute("create", "update"),
	}
}

func (kubeconfig) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var cert encoded
	var renewal string
	if _, ok := planEndpoint(ctx, req, resp); !ok || req.State.Raw.IsNull() || failed(&resp.Diagnostics,
		req.State.GetAttribute(ctx, adminPath.AtName("client_certificate"), &cert),
		req.Plan.GetAttribute(ctx, path.Root("certificate_renewal_duration"), &renewal)) {
		return
	}
	window, err := time.ParseDuration(renewal)
	if !report(&resp.Diagnostics, "failed to parse certificate renewal duration", err) && cert.expiresWithin(window) {
		planUnknown(ctx, resp, path.Empty(), "kubeconfig_raw")
		planUnknown(ctx, resp, adminPath, "host", "ca_certificate", "client_certificate", "client_key")
	}
}

func (kubeconfig) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	fetchKubeconfig(ctx, req.Plan, "create", &resp.State, &resp.Diagnostics)
}

func (kubeconfig) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	fetchKubeconfig(ctx, req.Plan, "update", &resp.State, &resp.Diagnostics)
}

// fetchKubeconfig asks a node only when the plan has no kubeconfig, so other updates leave it stale.
func fetchKubeconfig(ctx context.Context, plan tfsdk.Plan, operation string, state *tfsdk.State, diags *diag.Diagnostics) {
	var m kubeconfigModel
	if failed(diags, plan.Get(ctx, &m)) {
		return
	}
	if !m.Raw.IsUnknown() {
		state.Raw = plan.Raw
		return
	}
	var raw []byte
	var admin kubernetesAdmin
	creds, _ := credentialsOf(ctx, m.Client)
	err := target{creds, m.Endpoint.ValueString(), m.Node.ValueString()}.retry(ctx, timeout(m.Timeouts, operation), func(ctx context.Context, c *client.Client) (err error) {
		if raw, err = c.Kubeconfig(ctx); err == nil {
			admin, err = parseKubeconfig(raw)
		}
		return err
	})
	if m.ID, m.Raw = types.StringValue("kubeconfig"), types.StringValue(string(raw)); !report(diags, "failed to retrieve kubeconfig", err) {
		failed(diags, state.Set(ctx, m), state.SetAttribute(ctx, adminPath, admin))
	}
}

func parseKubeconfig(raw []byte) (kubernetesAdmin, error) {
	var file struct {
		Clusters []struct{ Cluster kubernetesAdmin }
		Users    []struct{ User kubernetesAdmin }
	}
	if err := yaml.Unmarshal(raw, &file); err != nil || len(file.Clusters) == 0 || len(file.Users) == 0 {
		return kubernetesAdmin{}, errors.Join(errors.New("not a kubeconfig"), err)
	}
	cluster, user := file.Clusters[0].Cluster, file.Users[0].User
	return kubernetesAdmin{cluster.Host, cluster.CA, user.Cert, user.Key}, nil
}
