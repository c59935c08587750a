package importer

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

const tokenVariable = "PROXMOX_VE_API_TOKEN"

func holdsCredential(text string) bool {
	return strings.Contains(text, "@") || !bytes.Equal(diag.Mask([]byte(text)), []byte(text))
}

// proxmoxEndpoint reads a URL without the login, query and fragment that it may have.
func (v *value) proxmoxEndpoint(fallback string) given[spec.ProxmoxEndpoint] {
	if v.kind != scalar || !strings.ContainsAny(v.text, "@?#") {
		return as[spec.ProxmoxEndpoint](v, fallback)
	}
	server := v.text[strings.LastIndex(v.text, "@")+1:]
	login := strings.TrimSuffix(v.text, server)
	server = server[:strings.IndexAny(server+"/", "/?#")]
	if login != "" || strings.Contains(v.text, "?") {
		v.in.diags.Warnf(v.at, "Secret not copied", "Only the server's address is taken from this URL. Set %s, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD, in the environment.", tokenVariable)
	}
	g := given[spec.ProxmoxEndpoint]{at: v.at, stated: true}
	// With a query before the last @, what follows that may be a part of the query.
	if strings.Contains(login, "?") || g.val.UnmarshalText([]byte(server)) != nil {
		v.in.diags.Errorf(v.at, "Invalid value", `This is not a server's address. Write only that, as in "https://pve.example.net:8006".`)
		g.val = spec.ProxmoxEndpoint{}
	}
	return g
}

// proxmoxToken gives one warning for the variables that make up the API token, the secret last.
func (v *value) proxmoxToken(names ...string) {
	var found []string
	var at hcl.Range
	for _, name := range names {
		if part := v.get(name); part.stated() {
			found, at = append(found, name), part.at
		}
	}
	if len(found) > 0 {
		v.in.diags.Warnf(at, "Secret not copied", "A spec is committed, so it holds no credentials. In place of %s, set %s in the environment, in the form %s.", diag.Join(found, "and"), tokenVariable, diag.TokenForm)
	}
}

var (
	nonWord    = regexp.MustCompile(`\W+`)
	secretWord = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|(^|_)(pass|pwd?|psk|pat|pin|key)$`)
)

func (v *value) namesSecret() bool { return diag.NamesSecret(v.name) || secretWord.MatchString(v.name) }

// withhold says where a secret goes in place of the spec.
func (v *value) withhold() {
	words := strings.FieldsFunc(v.key(), func(r rune) bool { return r == '_' || r == '-' })
	proxmox := slices.ContainsFunc(words, func(w string) bool { return w == "proxmox" || w == "pve" || w == "pm" })
	remedy := "If the cluster needs it, set " + strings.ToUpper(nonWord.ReplaceAllString(v.name, "_")) + " in the environment, and name that in the from_env of a secret block."
	if proxmox && strings.Contains(v.key(), "pass") {
		remedy = "Set PROXMOX_VE_PASSWORD and PROXMOX_VE_USERNAME in the environment."
	} else if proxmox {
		remedy = "Set " + tokenVariable + " in the environment, in the form " + diag.TokenForm + "."
	}
	v.in.diags.Warnf(v.at, "Secret not copied", "%s looks like a credential, and a spec is committed. %s", v.name, remedy)
}

// secrets withholds those of the named variables that are there.
func (v *value) secrets(names ...string) {
	for _, name := range names {
		if secret := v.get(name); secret.stated() {
			secret.withhold()
		}
	}
}
