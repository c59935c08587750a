package talosprovider

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type factoryURL string

type schematic struct {
	localResource
	factory factoryURL
}

func (s *schematic) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	s.factory, _ = req.ProviderData.(factoryURL)
}

func (*schematic) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = attributes{"id": text(computed), "schematic": text(optional)}
}

func (s *schematic) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	s.upload(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (s *schematic) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	s.upload(ctx, req.Plan, &resp.State, &resp.Diagnostics)
}

func (s *schematic) upload(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State, diags *diag.Diagnostics) {
	var m struct {
		ID        types.String `tfsdk:"id"`
		Schematic types.String `tfsdk:"schematic"`
	}
	if failed(diags, plan.Get(ctx, &m)) {
		return
	}
	id, err := s.post(ctx, m.Schematic.ValueString())
	if m.ID = types.StringValue(id); !report(diags, "failed to create schematic", err) {
		diags.Append(state.Set(ctx, m)...)
	}
}

func (s *schematic) post(ctx context.Context, body string) (id string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, string(s.factory)+"/schematics", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	var answer struct{ ID string }
	err = json.NewDecoder(resp.Body).Decode(&answer)
	return answer.ID, err
}
