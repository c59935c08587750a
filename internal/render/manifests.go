package render

import (
	"maps"
	"path"
	"slices"

	"github.com/talosgen/talosgen/internal/addon"
)

// addManifests adds the files of manifests and chart values, and returns the variables for them.
func (f Files) addManifests(set *addon.Set, toSpec string) object {
	if len(set.Manifests) == 0 {
		return nil
	}
	var manifests, access object
	for _, m := range set.Manifests {
		record := object{only(m.Frozen, flag("frozen", true)), optional("url", m.URL)}
		switch file := path.Join(manifestDir, m.Name); {
		case m.YAML != nil:
			f.add(file+".yaml", m.YAML)
			record = append(record, text("file", file+".yaml"))
		case m.Chart != nil:
			c := m.Chart
			f.add(file+".values.yaml", c.Values)
			record = append(record, nested("chart", text("name", c.Chart), text("repository", c.Repository), text("version", c.Version),
				text("namespace", c.Namespace), text("values", file+".values.yaml"), flag("hooks", c.Hooks), only(len(c.APIVersions) > 0, texts("api_versions", c.APIVersions))))
		case m.Secret != nil:
			s, files := m.Secret, map[string]string{}
			for key, name := range s.FromFile {
				files[key] = path.Join(toSpec, name)
			}
			record = append(record, nested("secret", text("name", s.Name), text("namespace", s.Namespace), text("type", s.Type),
				textMap("labels", s.Labels), textMap("text", s.Text), textMap("from_env", s.FromEnv), textMap("from_file", files), textMap("from_access", s.FromAccess)))
		}
		manifests = append(manifests, nested(m.Name, record...))
	}
	vars := object{nested("manifests", manifests...), blank}
	for _, client := range slices.Sorted(maps.Keys(set.Access)) {
		access = append(access, texts(client, set.Access[client]))
	}
	if len(access) > 0 {
		vars = append(vars, nested("access", access...), blank)
	}
	return vars
}
