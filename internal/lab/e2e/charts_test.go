package e2e

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
)

// chartTemplate has no namespace, as some public charts have none.
const chartTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
  {{- if .Values.random }}
  random: {{ randAlpha 20 }}
  {{- end }}
`

var (
	addonHeader = regexp.MustCompile(`(?m)^(addon "[^"]+") \{(\})?`)
	chartRecord = regexp.MustCompile(`chart = \{\s+name += "(.*)"\s+repository += .*\s+version += "(.*)"`)
)

// mirrorCharts points each add-on at a repository on loopback, which has a small chart under
// whatever name and version the module asks for. It renders, and returns the shell to use.
func (s *shell) mirrorCharts() *shell {
	s.t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			fmt.Fprintln(w, "apiVersion: v1\nentries:")
			for _, m := range chartRecord.FindAllStringSubmatch(s.read("tofu/terraform.tfvars"), -1) {
				fmt.Fprintf(w, "  %s: [{apiVersion: v2, name: %[1]s, version: %s, urls: [%[1]s/%[2]s.tgz]}]\n", m[1], m[2])
			}
			return
		}
		name, version := path.Base(path.Dir(r.URL.Path)), strings.TrimSuffix(path.Base(r.URL.Path), ".tgz")
		compressed := gzip.NewWriter(w)
		archive := tar.NewWriter(compressed)
		for file, content := range map[string]string{
			"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version), "templates/values.yaml": chartTemplate,
		} {
			_ = archive.WriteHeader(&tar.Header{Name: name + "/" + file, Size: int64(len(content)), Mode: 0o644})
			_, _ = archive.Write([]byte(content))
		}
		_, _ = archive.Close(), compressed.Close()
	}))
	s.t.Cleanup(server.Close)
	s.write("cluster.hcl", addonHeader.ReplaceAllString(s.read("cluster.hcl"), fmt.Sprintf("$1 {\n  chart_repository = %q\n$2", server.URL)))
	s.run(talosgen(s.t), "render")
	cache := s.t.TempDir()
	return s.with("HELM_CACHE_HOME="+cache, "HELM_CONFIG_HOME="+cache, "HELM_DATA_HOME="+cache)
}
