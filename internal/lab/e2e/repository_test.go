package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

// chart is the files of one, but for its Chart.yaml.
type chart map[string]string

func (c chart) with(more chart) chart {
	all := maps.Clone(c)
	maps.Copy(all, more)
	return all
}

func (c chart) named(name, version string) chart {
	return c.with(chart{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n%s", name, version, c["Chart.yaml"])})
}

func (c chart) archive(name, version string) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive, files := tar.NewWriter(compressed), c.named(name, version)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: name + "/" + file, Size: int64(len(files[file])), Mode: 0o644})
		_, _ = archive.Write([]byte(files[file]))
	}
	_, _ = archive.Close(), compressed.Close()
	return packed.Bytes()
}

// repository serves charts on loopback, both with an index and as an OCI registry.
type repository struct {
	*httptest.Server
	// isDown has it refuse every request.
	isDown atomic.Bool

	mu sync.Mutex
	// archives are by name and version, and blobs by digest.
	archives map[[2]string][]byte
	blobs    map[string][]byte
}

// withRepository gives the shell caches of its own, and has it trust the repository.
func (s *shell) withRepository() (*shell, *repository) {
	r := &repository{archives: map[[2]string][]byte{}, blobs: map[string][]byte{}}
	r.Server = httptest.NewUnstartedServer(r)
	r.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.StartTLS()
	s.t.Cleanup(r.Close)
	// Go reads the folder beside the file, which has the lab's authority.
	home := s.t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "charts.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o644); err != nil {
		s.t.Fatal(err)
	}
	return s.with("SSL_CERT_DIR="+home, "XDG_CACHE_HOME="+s.path("cache"), "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home), r
}

func (r *repository) oci() string { return strings.Replace(r.URL, "https", "oci", 1) + "/charts" }

func (r *repository) publish(name, version string, c chart) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.archives[[2]string{name, version}] = c.archive(name, version)
}

func (r *repository) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir, last := path.Split(req.URL.Path)
	var content []byte
	switch {
	case r.isDown.Load():
	case last == "index.yaml":
		content = r.index()
	case strings.HasSuffix(last, ".tgz"):
		content = r.archives[[2]string{path.Base(dir), strings.TrimSuffix(last, ".tgz")}]
	case path.Base(dir) == "blobs":
		content = r.blobs[last]
	case path.Base(dir) == "manifests":
		if content = r.blobs[last]; content == nil {
			content = r.manifest(path.Base(path.Dir(path.Clean(dir))), last)
		}
		w.Header().Set("Content-Type", manifestType)
	}
	if content == nil {
		http.NotFound(w, req)
		return
	}
	w.Header().Set("Docker-Content-Digest", fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	_, _ = w.Write(content)
}

func (r *repository) index() []byte {
	entries := map[string]string{}
	for key := range r.archives {
		entries[key[0]] += fmt.Sprintf("{apiVersion: v2, name: %s, version: %s, urls: [%[1]s/%[2]s.tgz]}, ", key[0], key[1])
	}
	text := []byte("apiVersion: v1\nentries:\n")
	for name, versions := range entries {
		text = fmt.Appendf(text, "  %s: [%s]\n", name, versions)
	}
	return text
}

const manifestType = "application/vnd.oci.image.manifest.v1+json"

func (r *repository) manifest(name, tag string) []byte {
	archive := r.archives[[2]string{name, tag}]
	if archive == nil {
		return nil
	}
	describe := func(mediaType string, content []byte) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
		r.blobs[digest] = content
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digest, len(content))
	}
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType,
		describe("application/vnd.cncf.helm.config.v1+json", fmt.Appendf(nil, `{"apiVersion": "v2", "name": %q, "version": %q}`, name, tag)),
		describe("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive))
	describe(manifestType, manifest)
	return manifest
}

// standIn takes the place of an add-on's chart. It has no namespace, as some public charts have none.
var standIn = chart{"templates/values.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
  {{- if .Capabilities.APIVersions.Has "example.net/v1" }}
  api: found
  {{- end }}
  {{- if .Values.random }}
  random: {{ randAlpha 20 }}
  {{- end }}
{{- if contains "cloud-controller-manager" .Chart.Name }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Chart.Name }}
spec:
  selector: {matchLabels: {app: {{ .Chart.Name }}}}
  template:
    metadata: {labels: {app: {{ .Chart.Name }}}}
    spec: {containers: [{name: main, image: {{ .Values.image | default "controller" }}}], tolerations: [{operator: Exists}]}
{{- end }}
`}

// standInFor has the kinds that talosgen configures the add-on with.
func standInFor(name string) chart {
	if definitions := definitionsOf(name); definitions != "" {
		return standIn.with(chart{"crds/all.yaml": definitions})
	}
	return standIn
}

// definitionOf gives a CRD that has v1, and then these versions.
func definitionOf(kind, versions string) string {
	return strings.NewReplacer("KIND", kind, "PLURAL", strings.ToLower(kind)+"s", "MORE", versions).Replace(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: PLURAL.example.net}
spec:
  group: example.net
  scope: Namespaced
  names: {kind: KIND, plural: PLURAL}
  versions: [{name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}MORE]
`)
}

// definitionsOf declares a chart's kinds without a schema, since its own definitions cannot be had.
func definitionsOf(name string) (definitions string) {
	for _, kind := range map[string][]string{
		"cilium": {
			"cilium.io v2 CiliumLoadBalancerIPPool Cluster", "cilium.io v2alpha1 CiliumL2AnnouncementPolicy Cluster",
			"cilium.io v2 CiliumBGPClusterConfig Cluster", "cilium.io v2 CiliumBGPPeerConfig Cluster", "cilium.io v2 CiliumBGPAdvertisement Cluster",
		},
		"argo-cd": {"argoproj.io v1alpha1 Application Namespaced"},
		"flux2":   {"source.toolkit.fluxcd.io v1 GitRepository Namespaced", "kustomize.toolkit.fluxcd.io v1 Kustomization Namespaced"},
	}[name] {
		f := strings.Fields(kind)
		definitions += "---\n" + strings.NewReplacer("example.net", f[0], "name: v1", "name: "+f[1], "Namespaced", f[3]).Replace(definitionOf(f[2], ""))
	}
	return definitions
}

var (
	addonCharts   = strings.Fields("argo-cd cilium flux2 metrics-server proxmox-cloud-controller-manager proxmox-csi-plugin talos-cloud-controller-manager")
	addonHeader   = regexp.MustCompile(`(?m)^(addon "(?:cilium|\w+-ccm|proxmox-csi|metrics-server|argocd|flux)") \{(\})?`)
	statedVersion = regexp.MustCompile(`(?i)\bversion *[:=] "(\d[^"]*)"`)
)

// mirrorCharts points each add-on at a repository with small charts. It renders, and returns the shell to use.
func (s *shell) mirrorCharts() *shell {
	s.t.Helper()
	sh, _ := s.mirror(standInFor)
	return sh
}

// stock publishes each add-on's chart in every version that talosgen pins or a spec states, and in 9.9.9.
func (r *repository) stock(spec string, chartOf func(name string) chart) {
	texts := []string{`version = "9.9.9"`, spec}
	for _, source := range must(filepath.Glob(filepath.Join(tools.Root(), "internal", "addon", "*.go"))) {
		texts = append(texts, string(must(os.ReadFile(source))))
	}
	versions := strings.Join(texts, "\n")
	for _, name := range addonCharts {
		for _, m := range statedVersion.FindAllStringSubmatch(versions, -1) {
			r.publish(name, m[1], chartOf(name))
		}
	}
}

// mirror is mirrorCharts with other charts.
func (s *shell) mirror(chartOf func(name string) chart) (*shell, *repository) {
	s.t.Helper()
	sh, r := s.withRepository()
	r.stock(s.read("cluster.hcl"), chartOf)
	s.write("cluster.hcl", addonHeader.ReplaceAllString(s.read("cluster.hcl"), fmt.Sprintf("$1 {\n  chart_repository = %q\n$2", r.URL)))
	s.run(talosgen(s.t), "render")
	return sh, r
}
