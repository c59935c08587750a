package spec

import (
	"net/url"
	"slices"

	"github.com/talosgen/talosgen/internal/diag"
)

// OIDC is the cluster's oidc block.
type OIDC struct {
	Block
	Issuer        Value[URL]  `hcl:"issuer,required" doc:"Its https URL, exactly as its tokens name it. The control planes must reach it, and trust its certificate."`
	ClientID      Value[Text] `hcl:"client_id,required" doc:"The client that tokens are issued for."`
	UsernameClaim Value[Text] `hcl:"username_claim" unset:"sub" doc:"The claim with the user's name. Unless it is email, Kubernetes puts the issuer and a # before the name."`
	GroupsClaim   Value[Text] `hcl:"groups_claim" unset:"users have no groups" doc:"The claim with the user's groups."`
}

// Flags are the API server's.
func (o *OIDC) Flags() map[string]string {
	flags := map[string]string{}
	for name, value := range map[string]string{
		"oidc-issuer-url": o.Issuer.String(), "oidc-client-id": o.ClientID.String(), "oidc-username-claim": o.UsernameClaim.String(), "oidc-groups-claim": o.GroupsClaim.String(),
	} {
		if value != "" {
			flags[name] = value
		}
	}
	return flags
}

// Scopes are those that a client has to ask for to get the claims, where a standard or common use says so.
func (o *OIDC) Scopes() (scopes []string) {
	if claim := o.UsernameClaim.String(); claim == "email" {
		scopes = append(scopes, claim)
	} else if slices.Contains([]string{"name", "nickname", "preferred_username"}, claim) {
		scopes = append(scopes, "profile")
	}
	if claim := o.GroupsClaim.String(); claim == "groups" {
		scopes = append(scopes, claim)
	}
	return scopes
}

// checkOIDC refuses what would keep every API server from starting.
func checkOIDC(o *OIDC, diags *diag.List) {
	if issuer, err := url.Parse(o.Issuer.String()); o.Issuer.Stated() && err == nil && (issuer.Scheme != "https" || issuer.RawQuery+issuer.Fragment != "") {
		diags.Errorf(o.Issuer.At, "Invalid issuer", "Kubernetes takes only an https URL without a query. Write the issuer that its /.well-known/openid-configuration names.")
	}
	if o.ClientID.Stated() && o.ClientID.String() == "" {
		diags.Errorf(o.ClientID.At, "Empty client_id", "Write the ID of the client that the issuer has for this cluster.")
	}
}
