package talosprovider

import (
	"context"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"golang.org/x/mod/semver"
)

// embeddedTalos is the release that the real provider was built with.
const embeddedTalos = "v1.13.0"

const renewalWindow = 30 * 24 * time.Hour

type machineSecrets struct{ localResource }

type secretsState struct {
	ID           string       `tfsdk:"id"`
	TalosVersion string       `tfsdk:"talos_version"`
	Secrets      secretsModel `tfsdk:"machine_secrets"`
	Client       credentials  `tfsdk:"client_configuration"`
}

func (machineSecrets) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	version := text(optional | computed)
	version.Default = stringdefault.StaticString(semver.MajorMinor(embeddedTalos))
	resp.Schema.Version = 1
	resp.Schema.Attributes = attributes{
		"id":                   text(computed | kept),
		"talos_version":        version,
		"machine_secrets":      secretsAttribute(computed),
		"client_configuration": object(computed, credentialAttributes(computed)),
	}
}

func (machineSecrets) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var prior secretsState
	var version types.String
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() ||
		failed(&resp.Diagnostics, req.State.Get(ctx, &prior), req.Plan.GetAttribute(ctx, path.Root("talos_version"), &version)) {
		return
	}
	tag := func(v string) string { return "v" + strings.TrimPrefix(v, "v") }
	if !version.IsUnknown() && semver.Compare(tag(version.ValueString()), tag(prior.TalosVersion)) < 0 {
		resp.RequiresReplace.Append(path.Root("talos_version"))
	}
	if prior.Client.Cert.expiresWithin(renewalWindow) {
		planUnknown(ctx, resp, path.Root("client_configuration"), "client_certificate", "client_key")
	}
}

func (machineSecrets) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var version string
	if failed(&resp.Diagnostics, req.Plan.GetAttribute(ctx, path.Root("talos_version"), &version)) {
		return
	}
	contract, err := config.ParseContractFromVersion(version)
	if report(&resp.Diagnostics, "failed to validate talos version", err) {
		return
	}
	bundle, err := secrets.NewBundle(secrets.NewFixedClock(time.Now()), contract)
	if !report(&resp.Diagnostics, "failed to generate secrets bundle", err) {
		storeSecrets(ctx, bundle, version, &resp.State, &resp.Diagnostics)
	}
}

func (machineSecrets) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var state secretsState
	if failed(&resp.Diagnostics, req.State.Get(ctx, &state), req.Plan.GetAttribute(ctx, path.Root("talos_version"), &state.TalosVersion)) {
		return
	}
	if state.Client.Cert.expiresWithin(renewalWindow) {
		storeSecrets(ctx, state.Secrets.bundle(), state.TalosVersion, &resp.State, &resp.Diagnostics)
		return
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, state)...)
}

// ImportState takes the path of a "talosctl gen secrets" file.
func (machineSecrets) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	bundle, err := secrets.LoadBundle(req.ID)
	if report(&resp.Diagnostics, "failed to read secrets file", err) {
		return
	}
	version := "v1.3"
	if bundle.Secrets.AESCBCEncryptionSecret != "" {
		version = "v1.2"
	}
	bundle.Clock = secrets.NewFixedClock(time.Now())
	storeSecrets(ctx, bundle, version, &resp.State, &resp.Diagnostics)
}

func storeSecrets(ctx context.Context, bundle *secrets.Bundle, version string, state *tfsdk.State, diags *diag.Diagnostics) {
	admin, err := bundle.GenerateTalosAPIClientCertificate(role.MakeSet(role.Admin))
	if report(diags, "failed to generate client certificate", err) {
		return
	}
	client := credentials{encode(bundle.Certs.OS.Crt), encode(admin.Crt), encode(admin.Key)}
	diags.Append(state.Set(ctx, secretsState{"machine_secrets", version, modelOf(bundle), client})...)
}
