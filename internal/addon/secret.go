package addon

import (
	"cmp"
	"maps"
	"slices"

	"github.com/talosgen/talosgen/internal/spec"
)

// Secret is a Kubernetes Secret without its secret values. The maps are by the Secret's keys.
type Secret struct {
	Name, Namespace, Type string
	Labels                map[string]string
	Text                  map[string]string // with marks in the place of secrets
	FromEnv, FromFile     map[string]string
	FromAccess            map[string]string // keys of Set.Access
}

func texts[K, V ~string](m spec.Map[K, V]) map[string]string {
	plain := map[string]string{}
	for key, value := range m.Entries {
		plain[string(key)] = string(value.Val)
	}
	return plain
}

func (b *builder) readSecrets() {
	for i := range b.cluster.Addons.Secrets {
		s := &b.cluster.Addons.Secrets[i]
		note(b, "secret "+s.Name, "", s)
		b.secrets[s.Name] = &Secret{
			Name: s.Name, Namespace: s.Namespace.String(), Type: s.Type.String(),
			Labels: texts(s.Labels), Text: texts(s.Data), FromEnv: texts(s.FromEnv), FromFile: texts(s.FromFile),
		}
		if len(s.Data.Entries)+len(s.FromEnv.Entries)+len(s.FromFile.Entries) == 0 && !s.Data.Broken() && !s.FromEnv.Broken() && !s.FromFile.Broken() {
			b.diags.Errorf(s.At, "Empty secret", `Say where its values come from, as in from_env = { key = "NAME_OF_A_VARIABLE" }.`)
		}
		for _, key := range s.Data.Keys() {
			if made := b.secrets[s.Name]; made.FromEnv[string(key)]+made.FromFile[string(key)] != "" {
				b.diags.Errorf(s.Data.Entries[key].At, "Key used twice", "from_env or from_file has %q too. Remove one.", key)
			}
		}
		for _, key := range s.FromFile.Keys() {
			if _, twice := s.FromEnv.Entries[key]; twice {
				b.diags.Errorf(s.FromFile.Entries[key].At, "Key used twice", "from_env has %q too. Remove one.", key)
			}
		}
	}
}

func (b *builder) placeSecrets() {
	for name, s := range b.secrets {
		s.Namespace = cmp.Or(s.Namespace, "default")
		b.namespace(s.Namespace)
		b.Manifests = append(b.Manifests, Manifest{Name: string(secretStage) + "secret-" + name, Block: "secret " + name, Secret: s})
	}
}

// Variables lists the environment variables that the secrets come from.
func (s *Set) Variables() []string {
	var names []string
	for _, m := range s.Manifests {
		if m.Secret != nil {
			names = slices.AppendSeq(names, maps.Values(m.Secret.FromEnv))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Texts lists all in which a mark may stand for a secret.
func (s *Set) Texts() (texts []string) {
	for _, m := range s.Manifests {
		if texts = append(append(texts, string(m.YAML)), m.SecretTexts()...); m.Chart != nil {
			texts = append(texts, string(m.Chart.Values))
		}
	}
	for _, r := range s.Installed() {
		texts = append(texts, string(r.Values))
	}
	return texts
}

// SecretTexts are the values that a Secret has as text.
func (m Manifest) SecretTexts() []string {
	if m.Secret == nil {
		return nil
	}
	return slices.Collect(maps.Values(m.Secret.Text))
}
