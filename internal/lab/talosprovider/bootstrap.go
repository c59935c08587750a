package talosprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
)

type bootstrap struct{ localResource }

type bootstrapModel struct {
	ID       types.String `tfsdk:"id"`
	Node     types.String `tfsdk:"node"`
	Endpoint types.String `tfsdk:"endpoint"`
	Client   types.Object `tfsdk:"client_configuration"`
	ClientWO types.Object `tfsdk:"client_configuration_wo"`
	Timeouts types.Object `tfsdk:"timeouts"`
}

const bootstrapID = "machine_bootstrap"

func (bootstrap) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Version = 1
	resp.Schema.Attributes = attributes{
		"id":                      text(computed | kept),
		"node":                    text(required),
		"endpoint":                text(optional | computed),
		"client_configuration":    object(optional, credentialAttributes(required)),
		"client_configuration_wo": object(optional|writeOnly, credentialAttributes(required|writeOnly)),
		"timeouts":                timeoutsAttribute("create"),
	}
}

func (bootstrap) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	planEndpoint(ctx, req, resp)
}

// Create also retries AlreadyExists until the timeout, as the real provider does.
func (bootstrap) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m, config bootstrapModel
	if failed(&resp.Diagnostics, req.Plan.Get(ctx, &m), req.Config.Get(ctx, &config)) {
		return
	}
	creds, _ := credentialsOf(ctx, config.ClientWO, m.Client)
	err := target{creds, m.Endpoint.ValueString(), m.Node.ValueString()}.retry(ctx, timeout(m.Timeouts, "create"), func(ctx context.Context, c *client.Client) error {
		return c.Bootstrap(ctx, &machine.BootstrapRequest{})
	})
	if m.ID = types.StringValue(bootstrapID); !report(&resp.Diagnostics, "Error bootstrapping node", err) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (bootstrap) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

// ImportState accepts any ID.
func (bootstrap) ImportState(ctx context.Context, _ resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), bootstrapID)...)
}
