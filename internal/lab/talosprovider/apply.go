package talosprovider

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/client"
)

type configApply struct{ localResource }

type applyModel struct {
	ID           types.String `tfsdk:"id"`
	Node         types.String `tfsdk:"node"`
	Endpoint     types.String `tfsdk:"endpoint"`
	Mode         types.String `tfsdk:"apply_mode"`
	ResolvedMode types.String `tfsdk:"resolved_apply_mode"`
	Client       types.Object `tfsdk:"client_configuration"`
	ClientWO     types.Object `tfsdk:"client_configuration_wo"`
	Input        types.String `tfsdk:"machine_configuration_input"`
	InputWO      types.String `tfsdk:"machine_configuration_input_wo"`
	Patches      types.List   `tfsdk:"config_patches"`
	Config       types.String `tfsdk:"machine_configuration"`
	Hash         types.String `tfsdk:"machine_configuration_hash"`
	OnDestroy    types.Object `tfsdk:"on_destroy"`
	Timeouts     types.Object `tfsdk:"timeouts"`
}

func (configApply) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	applyMode := text(optional | computed)
	applyMode.Default = stringdefault.StaticString("auto")
	flag := func(value bool) schema.BoolAttribute {
		return schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(value)}
	}
	resp.Schema.Version = 1
	resp.Schema.Attributes = attributes{
		"id":                             text(computed | kept),
		"node":                           text(required),
		"endpoint":                       text(optional | computed),
		"apply_mode":                     applyMode,
		"resolved_apply_mode":            text(computed),
		"client_configuration":           object(optional, credentialAttributes(required)),
		"client_configuration_wo":        object(optional|writeOnly, credentialAttributes(required|writeOnly)),
		"machine_configuration_input":    text(optional | sensitive),
		"machine_configuration_input_wo": text(optional | writeOnly),
		"config_patches":                 texts(optional),
		"machine_configuration":          text(computed | sensitive | kept),
		"machine_configuration_hash":     text(computed | kept),
		"on_destroy":                     object(optional, attributes{"graceful": flag(true), "reboot": flag(false), "reset": flag(false)}),
		"timeouts":                       timeoutsAttribute("create", "update", "delete"),
	}
}

func (configApply) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var m applyModel
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &m)) {
		return
	}
	if m.Input.IsNull() || m.Client.IsNull() || !m.InputWO.IsNull() || !m.ClientWO.IsNull() || !m.OnDestroy.IsNull() {
		resp.Diagnostics.AddError("Beyond the stand-in", "It needs machine_configuration_input and client_configuration, and acts on neither write-only arguments nor on_destroy.")
	}
}

// ModifyPlan leaves the state's config and hash in the plan while an input is unknown. That is
// the real provider's fault behind "inconsistent final plan".
func (configApply) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var m, prior applyModel
	endpoint, ok := planEndpoint(ctx, req, resp)
	if !ok || failed(&resp.Diagnostics, resp.Plan.Get(ctx, &m)) {
		return
	}
	patches, ok := known(m.Patches)
	if !ok || m.Input.IsUnknown() {
		return
	}
	merged, err := patch(m.Input.ValueString(), patches)
	if report(&resp.Diagnostics, "Error applying config patches", err) {
		return
	}
	if !req.State.Raw.IsNull() && failed(&resp.Diagnostics, req.State.Get(ctx, &prior)) {
		return
	}
	mode := m.Mode.ValueString()
	if mode == "staged_if_needing_reboot" {
		if mode = prior.ResolvedMode.ValueString(); mode == "" || prior.Config.ValueString() != merged {
			mode = dryRun(ctx, m, endpoint, merged, &resp.Diagnostics)
		}
	}
	failed(&resp.Diagnostics,
		resp.Plan.SetAttribute(ctx, path.Root("machine_configuration"), merged),
		resp.Plan.SetAttribute(ctx, path.Root("machine_configuration_hash"), fmt.Sprintf("%x", sha256.Sum256([]byte(merged)))),
		resp.Plan.SetAttribute(ctx, path.Root("resolved_apply_mode"), mode))
}

// dryRun asks the node whether a config needs a reboot. Without an answer it falls back to auto.
func dryRun(ctx context.Context, m applyModel, endpoint, merged string, diags *diag.Diagnostics) string {
	creds, ok := credentialsOf(ctx, m.Client)
	if !ok {
		return "auto"
	}
	node, reboots := m.Node.ValueString(), false
	err := target{creds, endpoint, node}.do(ctx, func(ctx context.Context, c *client.Client) error {
		resp, err := c.ApplyConfiguration(ctx, &machine.ApplyConfigurationRequest{Data: []byte(merged), Mode: machine.ApplyConfigurationRequest_AUTO, DryRun: true})
		reboots = len(resp.GetMessages()) > 0 && resp.GetMessages()[0].GetMode() == machine.ApplyConfigurationRequest_REBOOT
		return err
	})
	if err != nil {
		diags.AddWarning("Cannot check reboot requirement", fmt.Sprintf("Node %s: %v. Using 'auto' mode (may reboot).", node, err))
	} else if reboots {
		diags.AddWarning("Reboot prevented - using staged mode", fmt.Sprintf("Node %s: the config waits for a reboot.", node))
		return "staged"
	}
	return "auto"
}

func (configApply) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	send(ctx, req.Plan, "create", &resp.State, &resp.Diagnostics)
}

func (configApply) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	send(ctx, req.Plan, "update", &resp.State, &resp.Diagnostics)
}

// send returns when the node has accepted the config, without waiting for what follows.
func send(ctx context.Context, plan tfsdk.Plan, operation string, state *tfsdk.State, diags *diag.Diagnostics) {
	var m applyModel
	if failed(diags, plan.Get(ctx, &m)) {
		return
	}
	creds, _ := credentialsOf(ctx, m.Client)
	mode := machine.ApplyConfigurationRequest_Mode(machine.ApplyConfigurationRequest_Mode_value[strings.ToUpper(m.ResolvedMode.ValueString())])
	err := target{creds, m.Endpoint.ValueString(), m.Node.ValueString()}.retry(ctx, timeout(m.Timeouts, operation), func(ctx context.Context, c *client.Client) error {
		_, err := c.ApplyConfiguration(ctx, &machine.ApplyConfigurationRequest{Data: []byte(m.Config.ValueString()), Mode: mode})
		return err
	})
	if m.ID = types.StringValue("machine_configuration_apply"); !report(diags, "Error applying configuration", err) {
		diags.Append(state.Set(ctx, m)...)
	}
}
