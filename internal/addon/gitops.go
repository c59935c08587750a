package addon

import (
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/spec"
)

// follows reports whether a GitOps add-on has a repository.
func (b *builder) follows(a *spec.GitOps) bool {
	for _, setting := range []spec.Source{a.Path.Source, a.Revision.Source, a.Secret.Source} {
		if setting.Stated() && a.Source.Unset() {
			b.diags.Errorf(setting.At, "Setting needs a repository", "This says how to follow a repository. Set repository, or remove it.")
		}
	}
	b.needInstall(a.Chart, a.Path.At, a.Revision.At)
	if a.Secret.Unset() {
		b.needInstall(a.Chart, a.Source.At)
	}
	return a.Source.Stated()
}

// credentials gives the secret of an add-on's repository, or nil.
func (b *builder) credentials(a *spec.GitOps, namespace string) *Secret {
	s := b.claimSecret(a.Secret, namespace)
	if s != nil && s.Namespace == namespace {
		b.Settings["secret "+s.Name]["repository"] = a.Source.String()
	}
	return s
}

// claimSecret finds the secret that an add-on names, and moves it to that add-on's namespace.
func (b *builder) claimSecret(name spec.Value[spec.DNSName], namespace string) *Secret {
	s := b.secrets[name.String()]
	switch {
	case !name.Stated():
	case s == nil:
		b.diags.Errorf(name.At, "Unknown secret", "There is no secret block %q. %s", name.Val, diag.Suggest(name.String(), slices.Sorted(maps.Keys(b.secrets)), "Add one."))
	case s.Namespace != "" && s.Namespace != namespace:
		b.diags.Errorf(name.At, "Secret in another namespace", "This add-on reads its secret in %s, and that one is in %s. Remove its namespace, or name another.", namespace, s.Namespace)
	default:
		s.Namespace, b.Settings["secret "+s.Name]["namespace"] = namespace, namespace
	}
	return s
}
