// Package factory is an Image Factory whose images hold only their version and schematic.
package factory

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"

	"github.com/talosgen/talosgen/internal/lab/fault"
)

// Image is the content of a boot image, as JSON.
type Image struct {
	Version   string `json:"version"`
	Schematic string `json:"schematic"`
}

// schematic has its fields in the order that gives the real factory's IDs.
type schematic struct {
	Customization struct {
		ExtraKernelArgs  []string `yaml:"extraKernelArgs,omitempty"`
		SystemExtensions struct {
			OfficialExtensions []string `yaml:"officialExtensions,omitempty"`
		} `yaml:"systemExtensions,omitempty"`
		Bootloader string `yaml:"bootloader,omitempty"`
		SecureBoot struct {
			IncludeWellKnownCertificates bool `yaml:"includeWellKnownCertificates,omitempty"`
		} `yaml:"secureboot,omitempty"`
	} `yaml:"customization"`
}

// Server is the factory's HTTP API.
type Server struct {
	faults     *fault.Set
	mux        http.ServeMux
	schematics sync.Map // ID to YAML
	builds     sync.Map // an image's path to when it is built
	buildTime  atomic.Int64
}

// versions are some of those that the real factory lists. The lab builds any.
var versions = []string{"v1.11.5", "v1.11.6", "v1.12.0-beta.1", "v1.12.6", "v1.12.11", "v1.13.8", "v1.13.9", "v1.14.0", "v1.14.1", "v1.15.0-alpha.0"}

// New returns a factory that knows no schematic.
func New(faults *fault.Set) *Server {
	s := &Server{faults: faults}
	s.mux.HandleFunc("GET /versions", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(versions) })
	s.mux.HandleFunc("POST /schematics", s.post)
	s.mux.HandleFunc("GET /schematics/{id}", s.get)
	s.mux.HandleFunc("GET /image/{id}/{version}/{name}", s.image)
	return s
}

// SetBuildTime says how long the first answer about an image takes. A build goes on without its caller.
func (s *Server) SetBuildTime(d time.Duration) { s.buildTime.Store(int64(d)) }

// KernelArgs are those that a schematic's images have built in.
func (s *Server) KernelArgs(id string) []string {
	var posted schematic
	if text, ok := s.schematics.Load(id); ok {
		_ = yaml.Unmarshal([]byte(text.(string)), &posted) // post has written it
	}
	return posted.Customization.ExtraKernelArgs
}

// Has reports whether a schematic was posted.
func (s *Server) Has(id string) bool {
	_, ok := s.schematics.Load(id)
	return ok
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Only once the body is read does net/http notice a client that hangs up.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	answer := httptest.NewRecorder()
	if err := s.faults.Run(r.Context(), "factory "+r.Method+" "+r.URL.Path, func() { s.mux.ServeHTTP(answer, r) }); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (s *Server) post(w http.ResponseWriter, r *http.Request) {
	var posted schematic
	decoder := yaml.NewDecoder(r.Body)
	decoder.KnownFields(true)
	if err := decoder.Decode(&posted); err != nil && !errors.Is(err, io.EOF) {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	canonical, err := yaml.Marshal(posted)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	id := fmt.Sprintf("%x", sha256.Sum256(canonical))
	s.schematics.Store(id, string(canonical))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(map[string]string{"id": id})
}

func (s *Server) get(w http.ResponseWriter, r *http.Request) {
	text, ok := s.schematics.Load(r.PathValue("id"))
	if !ok {
		http.Error(w, "schematic not found", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	fmt.Fprint(w, text)
}

var imageName = regexp.MustCompile(`^(nocloud|metal)-(amd64|arm64)(-secureboot)?\.(iso|(raw|qcow2)(\.(xz|gz|zst))?)$`)

func (s *Server) image(w http.ResponseWriter, r *http.Request) {
	image := Image{Version: r.PathValue("version"), Schematic: r.PathValue("id")}
	switch {
	case !s.Has(image.Schematic):
		http.Error(w, "schematic not found", http.StatusNotFound)
	case semver.Canonical(image.Version) != image.Version:
		http.Error(w, "version not found", http.StatusNotFound)
	case !imageName.MatchString(r.PathValue("name")):
		http.Error(w, "invalid image name", http.StatusBadRequest)
	default:
		built, _ := s.builds.LoadOrStore(r.URL.Path, time.Now().Add(time.Duration(s.buildTime.Load())))
		time.Sleep(time.Until(built.(time.Time)))
		_ = json.NewEncoder(w).Encode(image)
	}
}
