package talosprovider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// failed adds diagnostics, and reports whether there is an error by now.
func failed(diags *diag.Diagnostics, more ...diag.Diagnostics) bool {
	for _, d := range more {
		diags.Append(d...)
	}
	return diags.HasError()
}

// report adds err, and reports whether there was one.
func report(diags *diag.Diagnostics, summary string, err error) bool {
	if err != nil {
		diags.AddError(summary, err.Error())
	}
	return err != nil
}

func planUnknown(ctx context.Context, resp *resource.ModifyPlanResponse, parent path.Path, names ...string) {
	for _, name := range names {
		resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, parent.AtName(name), types.StringUnknown())...)
	}
}

// planEndpoint defaults endpoint to node. ok is false on destroy and while either is unknown.
func planEndpoint(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) (endpoint string, ok bool) {
	var node, given types.String
	if req.Plan.Raw.IsNull() ||
		failed(&resp.Diagnostics, req.Config.GetAttribute(ctx, path.Root("node"), &node), req.Config.GetAttribute(ctx, path.Root("endpoint"), &given)) ||
		node.IsUnknown() || given.IsUnknown() {
		return "", false
	}
	if given.IsNull() {
		given = node
	}
	return given.ValueString(), !failed(&resp.Diagnostics, resp.Plan.SetAttribute(ctx, path.Root("endpoint"), given))
}

// timeout reads one duration of a timeouts attribute.
func timeout(timeouts types.Object, operation string) time.Duration {
	if value, ok := timeouts.Attributes()[operation].(types.String); ok {
		if d, err := time.ParseDuration(value.ValueString()); err == nil {
			return d
		}
	}
	return 10 * time.Minute
}

// known gives the strings of a list. ok is false while the list or an item is unknown.
func known(list types.List) (values []string, ok bool) {
	for _, element := range list.Elements() {
		if element.IsUnknown() {
			return nil, false
		}
		if s, isString := element.(types.String); isString && !s.IsNull() {
			values = append(values, s.ValueString())
		}
	}
	return values, !list.IsUnknown()
}
