package talosprovider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type talosconfig struct{ dataSource }

func (talosconfig) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = dataAttributes(attributes{
		"id":                   text(computed),
		"cluster_name":         text(required),
		"client_configuration": object(required, credentialAttributes(required)),
		"endpoints":            texts(optional),
		"nodes":                texts(optional),
		"talos_config":         text(computed | sensitive),
	})
}

func (talosconfig) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m struct {
		ID        types.String `tfsdk:"id"`
		Name      string       `tfsdk:"cluster_name"`
		Client    credentials  `tfsdk:"client_configuration"`
		Endpoints []string     `tfsdk:"endpoints"`
		Nodes     []string     `tfsdk:"nodes"`
		Config    types.String `tfsdk:"talos_config"`
	}
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &m)) {
		return
	}
	data, err := m.Client.talosconfig(m.Name, m.Endpoints, m.Nodes).Bytes()
	if m.ID, m.Config = types.StringValue(m.Name), types.StringValue(string(data)); !report(&resp.Diagnostics, "failed to generate talos config", err) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}
