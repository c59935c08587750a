// Package versions finds the way from a cluster's Talos and Kubernetes to the newest ones.
package versions

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/talosgen/talosgen/internal/addon"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// Report is what runs, what is on offer, and the path there.
type Report struct {
	Spec Pair `json:"spec"`
	// Running has each pair that a node runs. It is empty if none has told.
	Running []Running `json:"running"`
	// Offered is the last release of each line of Talos from the spec's on. Offline is set if talosgen's own list stands in for the factory's.
	Offered []talos.Version `json:"offered"`
	Offline bool            `json:"offline"`
	Path    []Hop           `json:"path"`
	Notes   []string        `json:"notes"`
}

// Pair is a [talos.Pair] for JSON.
type Pair struct {
	Talos      talos.Version `json:"talos"`
	Kubernetes talos.Version `json:"kubernetes"`
}

// Running is some nodes with the same versions.
type Running struct {
	Pair
	Nodes []string `json:"nodes"`
}

// Hop is one edit of the spec, and one apply.
type Hop struct {
	Pair
	Change string   `json:"change"`
	Notes  []string `json:"notes"`
}

// Offered asks an Image Factory for its releases of Talos.
func Offered(ctx context.Context, factory spec.FactoryURL) (offered []talos.Version, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(factory)+"/versions", nil)
	if err != nil {
		return nil, err
	}
	slog.DebugContext(ctx, "call", "to", "factory", "method", request.Method, "path", request.URL.Path)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var tags []string
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&tags) != nil {
		return nil, fmt.Errorf("%s answers with %s, and no list", request.URL, response.Status)
	}
	for _, tag := range tags {
		if v := new(talos.Version); v.UnmarshalText([]byte(tag)) == nil && v.Pre == "" {
			offered = append(offered, *v)
		}
	}
	if len(offered) == 0 {
		return nil, fmt.Errorf("%s lists no release", request.URL)
	}
	return offered, nil
}

// Survey works out the path from the spec's versions. offered is nil if the factory has not answered.
func Survey(p *project.Project, offered []talos.Version) *Report {
	c := p.Cluster
	at := talos.Pair{Talos: c.TalosVersion.Val, Kubernetes: c.KubernetesVersion.Val}
	r := &Report{Spec: Pair(at), Offline: offered == nil, Running: []Running{}, Offered: []talos.Version{}, Path: []Hop{}, Notes: []string{}}
	if r.Offline {
		offered = talos.KnownTalos
	}
	for _, v := range slices.SortedFunc(slices.Values(offered), talos.Version.Compare) {
		if v == talos.LastOf(offered, v.Line()) && !v.Line().Before(at.Talos.Line()) {
			r.Offered = append(r.Offered, v)
		}
	}
	end := talos.NewestPair(at.Talos.Line(), offered)
	switch last := slices.MaxFunc(offered, talos.Version.Compare); {
	case !end.Talos.Line().Before(last.Line()):
	case end.Talos.Line().Before(talos.Newest.Line()):
		r.Notes = append(r.Notes, fmt.Sprintf("The factory lacks the minor version after Talos %s, so the path ends there.", end.Talos.Line()))
	default:
		r.Notes = append(r.Notes, fmt.Sprintf("This talosgen does not know Talos %s, so the path ends before it. Update talosgen to go on.", last.Line()))
	}
	for _, pair := range talos.Path(at, end, offered) {
		hop := Hop{Pair(pair), pair.Change(at), []string{}}
		if pair.Kubernetes.Line() != at.Kubernetes.Line() {
			hop.Notes = append(hop.Notes, addon.UntestedWith(p.Configs.Addons, pair.Kubernetes.Line())...)
		}
		r.Path, at = append(r.Path, hop), pair
	}
	return r
}

// Add notes what a node has said that it runs.
func (r *Report) Add(node, talosVersion, kubernetesVersion string) {
	var pair Pair
	if pair.Talos.UnmarshalText([]byte(talosVersion)) != nil || pair.Kubernetes.UnmarshalText([]byte(kubernetesVersion)) != nil {
		return
	}
	if i := slices.IndexFunc(r.Running, func(o Running) bool { return o.Pair == pair }); i >= 0 {
		r.Running[i].Nodes = append(r.Running[i].Nodes, node)
		return
	}
	r.Running = append(r.Running, Running{pair, []string{node}})
}

// Lagging lists the nodes that do not run the spec's versions.
func (r *Report) Lagging() (nodes []string) {
	for _, running := range r.Running {
		if running.Pair != r.Spec {
			nodes = append(nodes, running.Nodes...)
		}
	}
	return nodes
}
