package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/talosgen/talosgen/internal/tofu"
)

// call is one run of Helm.
type call struct {
	args []string
	// values go to its standard input, and are kept out of its error.
	values []byte
	server *Server
}

// Server is where Helm finds Kubernetes.
type Server struct {
	// URL is a secret, and Shown is what an error has in its place.
	URL, Shown string
}

// ownVariables would send Helm to another cluster or store, or have it print values.
var ownVariables = []string{"HELM_KUBE", "HELM_DRIVER", "HELM_NAMESPACE", "HELM_DEBUG", "KUBE"}

func (h Helm) run(ctx context.Context, c call) ([]byte, error) {
	slog.DebugContext(ctx, "call", "to", "helm", "args", c.args)
	cmd := exec.CommandContext(ctx, h.Path, c.args...)
	cmd.Env = slices.DeleteFunc(tofu.StartupEnvironment(), func(pair string) bool {
		return slices.ContainsFunc(ownVariables, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	cmd.Env = append(cmd.Env, "KUBECONFIG="+os.DevNull)
	if c.server != nil {
		// Helm caches discovery by the server's URL, which is new each time.
		cache, err := os.MkdirTemp("", "talosgen-helm-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(cache)
		cmd.Env = append(cmd.Env, "HELM_KUBEAPISERVER="+c.server.URL, "KUBECACHEDIR="+cache)
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(c.values), &stderr
	// Asked to stop, Helm marks the release as failed. Killed, it leaves it pending, which the next run repairs.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	out, err := cmd.Output()
	if err == nil {
		return out, nil
	}
	text := errorOf(stderr.String())
	if c.server != nil {
		text = strings.ReplaceAll(text, c.server.URL, c.server.Shown)
	}
	return nil, errors.New(cmp.Or(withoutValues(text, c.values), err.Error()))
}

// errorOf leaves out the warnings before the error, and advice that would print the values.
func errorOf(stderr string) string {
	if _, text, found := strings.Cut("\n"+stderr, "\nError: "); found {
		stderr = text
	}
	stderr, _, _ = strings.Cut(stderr, "Use --debug flag")
	return strings.TrimSpace(stderr)
}

// archive gives the one file that a command writes into the folder of its --destination.
func (h Helm) archive(ctx context.Context, args ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "talosgen-chart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if _, err := h.run(ctx, call{args: append(args, "--destination="+dir)}); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if len(files) != 1 {
		return nil, cmp.Or(err, errors.New("helm has not written one archive"))
	}
	return os.ReadFile(filepath.Join(dir, files[0].Name()))
}

// Pull downloads a chart. Helm does not hold it to the digest in the repository's index.
func (h Helm) Pull(ctx context.Context, repository, chart, version string) ([]byte, error) {
	if strings.HasPrefix(repository, "oci://") {
		return h.archive(ctx, "pull", strings.TrimRight(repository, "/")+"/"+chart, "--version="+version)
	}
	return h.archive(ctx, "pull", chart, "--repo="+repository, "--version="+version)
}

// Package makes an archive of a chart's folder, which must be an absolute path.
func (h Helm) Package(ctx context.Context, dir string) ([]byte, error) {
	return h.archive(ctx, "package", dir)
}

// CRDs gives those in the crds folders of a chart and its dependencies.
func (h Helm) CRDs(ctx context.Context, archive string) ([]byte, error) {
	return h.run(ctx, call{args: []string{"show", "crds", archive}})
}

// Release is a chart's archive with all that it is installed with.
type Release struct {
	Name, Namespace, Archive string
	Values                   []byte
}

// Template checks the values against the chart's schema, and renders all but the hooks, without a cluster.
func (h Helm) Template(ctx context.Context, r Release, kubernetes string) ([]byte, error) {
	return h.run(ctx, call{values: r.Values, args: []string{
		"template", r.Name, r.Archive, "--namespace=" + r.Namespace, "--values=-", "--kube-version=" + kubernetes, "--include-crds", "--no-hooks",
	}})
}

// Session is Helm with a cluster.
type Session struct {
	Helm
	Server Server
	// Timeout limits each hook.
	Timeout time.Duration
}

// Without these, Helm fails on a release that Helm 3 or the provider wrote last.
var serverSide = []string{"--server-side=true", "--force-conflicts"}

// Revision says how a release is written.
type Revision struct {
	Labels map[string]string
	// IsFirst is set unless the release has been deployed before. It then gets the hooks of an install.
	IsFirst bool
	// TakesOver adopts objects that others have made. It runs no hook, since those delete and remake their objects.
	TakesOver bool
}

// Deploy installs or upgrades a release, but for its crds folder. It waits for the hooks, and for nothing else.
func (s Session) Deploy(ctx context.Context, r Release, rev Revision) error {
	// Given no values, an upgrade would keep the old ones.
	args := []string{"upgrade", r.Name, r.Archive, "--reset-values"}
	if rev.IsFirst {
		args = []string{"install", r.Name, r.Archive, "--replace", "--create-namespace"}
	}
	if rev.TakesOver {
		args = append(args, "--take-ownership", "--no-hooks")
	}
	for _, key := range slices.Sorted(maps.Keys(rev.Labels)) {
		args = append(args, fmt.Sprintf("--labels=%s=%s", key, rev.Labels[key]))
	}
	return s.change(ctx, r, slices.Concat(args, serverSide, []string{"--values=-", "--skip-crds"}))
}

// RollBack goes back to a revision without running a hook.
func (s Session) RollBack(ctx context.Context, r Release, revision int) error {
	return s.change(ctx, r, append([]string{"rollback", r.Name, strconv.Itoa(revision), "--no-hooks"}, serverSide...))
}

// Uninstall deletes the objects in the manifest of the latest record, and then the records.
func (s Session) Uninstall(ctx context.Context, r Release) error {
	return s.change(ctx, r, []string{"uninstall", r.Name, "--ignore-not-found"})
}

func (s Session) change(ctx context.Context, r Release, args []string) error {
	_, err := s.run(ctx, call{append(args, "--namespace="+r.Namespace, "--timeout="+s.Timeout.String()), r.Values, &s.Server})
	return err
}
