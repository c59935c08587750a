package talosprovider

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
)

type machineConfig struct{ dataSource }

type machineConfigModel struct {
	ID         types.String `tfsdk:"id"`
	Name       string       `tfsdk:"cluster_name"`
	Endpoint   string       `tfsdk:"cluster_endpoint"`
	Type       string       `tfsdk:"machine_type"`
	Secrets    secretsModel `tfsdk:"machine_secrets"`
	Talos      types.String `tfsdk:"talos_version"`
	Kubernetes types.String `tfsdk:"kubernetes_version"`
	Patches    []string     `tfsdk:"config_patches"`
	Docs       types.Bool   `tfsdk:"docs"`
	Examples   types.Bool   `tfsdk:"examples"`
	Config     types.String `tfsdk:"machine_configuration"`
}

func (machineConfig) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = dataAttributes(attributes{
		"id":                    text(computed),
		"cluster_name":          text(required),
		"cluster_endpoint":      text(required),
		"machine_type":          text(required),
		"machine_secrets":       secretsAttribute(required),
		"talos_version":         text(optional),
		"kubernetes_version":    text(optional),
		"config_patches":        texts(optional),
		"docs":                  schema.BoolAttribute{Optional: true},
		"examples":              schema.BoolAttribute{Optional: true},
		"machine_configuration": text(computed | sensitive),
	})
}

func (machineConfig) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var m machineConfigModel
	if failed(&resp.Diagnostics, req.Config.Get(ctx, &m)) {
		return
	}
	generated, err := m.generate()
	if m.ID, m.Config = types.StringValue(m.Name), types.StringValue(generated); !report(&resp.Diagnostics, "failed to generate machine configuration", err) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

// generate keeps the real provider's defaults, which do not follow talos_version.
func (m machineConfigModel) generate() (string, error) {
	contract, contractErr := config.ParseContractFromVersion(cmp.Or(m.Talos.ValueString(), embeddedTalos))
	role, roleErr := machine.ParseType(m.Type)
	if err := errors.Join(contractErr, roleErr); err != nil {
		return "", err
	}
	input, err := generate.NewInput(m.Name, m.Endpoint, strings.TrimPrefix(cmp.Or(m.Kubernetes.ValueString(), "1.36.0"), "v"),
		generate.WithVersionContract(contract), generate.WithSecretsBundle(m.Secrets.bundle()),
		generate.WithDNSDomain("cluster.local"), generate.WithClusterDiscovery(true),
		generate.WithInstallDisk("/dev/sda"), generate.WithInstallImage("ghcr.io/siderolabs/installer:"+embeddedTalos))
	if err != nil {
		return "", err
	}
	cfg, err := input.Config(role)
	if err != nil {
		return "", err
	}
	comments := encoder.CommentsDisabled
	if m.Docs.ValueBool() {
		comments |= encoder.CommentsDocs
	}
	if m.Examples.ValueBool() {
		comments |= encoder.CommentsExamples
	}
	generated, err := cfg.EncodeString(encoder.WithComments(comments))
	if err != nil {
		return "", err
	}
	return patch(generated, m.Patches)
}

// patch merges and does not validate.
func patch(input string, patches []string) (string, error) {
	loaded, err := configpatcher.LoadPatches(patches)
	if err != nil {
		return "", err
	}
	out, err := configpatcher.Apply(configpatcher.WithBytes([]byte(input)), loaded)
	if err != nil {
		return "", err
	}
	merged, err := out.Bytes()
	return string(merged), err
}
