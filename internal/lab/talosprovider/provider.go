// Package talosprovider stands in for siderolabs/talos 0.11.0. It has that provider's schema for
// the types that the module uses, and its behaviour, faults included: it never reads a node back,
// and it plans a stale hash when a config is unknown.
package talosprovider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type talos struct{}

// New returns the provider.
func New() provider.Provider { return talos{} }

func (talos) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "talos"
}

func (talos) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{"image_factory_url": schema.StringAttribute{Optional: true}}
}

func (talos) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		URL types.String `tfsdk:"image_factory_url"`
	}
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	resp.ResourceData = factoryURL(cmp.Or(config.URL.ValueString(), "https://factory.talos.dev"))
}

func (talos) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &schematic{localResource: "talos_image_factory_schematic"} },
		func() resource.Resource { return machineSecrets{"talos_machine_secrets"} },
		func() resource.Resource { return configApply{"talos_machine_configuration_apply"} },
		func() resource.Resource { return bootstrap{"talos_machine_bootstrap"} },
		func() resource.Resource { return kubeconfig{"talos_cluster_kubeconfig"} },
	}
}

func (talos) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return machineConfig{"talos_machine_configuration"} },
		func() datasource.DataSource { return talosconfig{"talos_client_configuration"} },
		func() datasource.DataSource { return health{"talos_cluster_health"} },
	}
}

// localResource is a resource's type name. None of them reads anything back or deletes anything.
type localResource string

func (r localResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = string(r)
}
func (localResource) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (localResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// dataSource is a data source's type name.
type dataSource string

func (d dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = string(d)
}
