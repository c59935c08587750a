package diag

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Code names a kind of finding for "talosgen explain" and ignore_warnings. It never changes.
type Code string

// The codes of what is found while a spec is read and expanded. internal/rules explains these, and has the others.
const (
	ContractChanges     Code = "contract-changes"
	DiskNotEncrypted    Code = "disk-not-encrypted"
	EmptyPatch          Code = "empty-patch"
	EncryptedFile       Code = "encrypted-file"
	EndpointIsOneNode   Code = "endpoint-is-one-node"
	EvenControlPlanes   Code = "even-control-planes"
	LoadBalancersOffLAN Code = "load-balancers-off-lan"
	NewerTalos          Code = "newer-talos"
	NotASpec            Code = "not-a-spec"
	Placeholder         Code = "placeholder"
	PossibleSecret      Code = "possible-secret"
	RenamedExtension    Code = "renamed-extension"
	SecretNeedsQuotes   Code = "secret-needs-quotes"
	SettingHasNoEffect  Code = "setting-has-no-effect"
	TalosWarning        Code = "talos-warning"
	UnknownExtension    Code = "unknown-extension"
	VMNameHidesNode     Code = "vm-name-hides-node"
)

var codeSyntax = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// UnmarshalText reads a code in any letter case, also with the brackets that it is printed in.
func (c *Code) UnmarshalText(text []byte) error {
	*c = Code(strings.ReplaceAll(strings.ToLower(strings.Trim(string(text), "[] ")), "_", "-"))
	if !codeSyntax.MatchString(string(*c)) {
		return fmt.Errorf(`%q is not a code: write the one in brackets after the warning's title, such as "no-gateway"`, text)
	}
	return nil
}

// Coded records the diagnostics of one code.
type Coded struct {
	list *List
	code Code
}

// Code gives the next diagnostic a code.
func (l *List) Code(code Code) Coded { return Coded{l, code} }

// Errorf is List.Errorf.
func (c Coded) Errorf(at hcl.Range, summary, detail string, args ...any) {
	c.list.Add(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at, Extra: c.code})
}

// Warnf is List.Warnf.
func (c Coded) Warnf(at hcl.Range, summary, detail string, args ...any) {
	c.list.Add(&hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at, Extra: c.code})
}

// Ignore leaves out the warnings with some codes, whenever they were recorded. Errors stay.
func (l *List) Ignore(codes ...Code) { l.ignored = append(l.ignored, codes...) }

func codeOf(d *hcl.Diagnostic) Code {
	code, _ := d.Extra.(Code)
	return code
}
