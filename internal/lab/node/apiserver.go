package node

import (
	"encoding/json"
	"math"
	"slices"
	"time"
)

// apiServerStart is how long an API server's process runs before it serves. Its pod is Ready from the first moment.
const apiServerStart = 500 * time.Millisecond

// apiServer is the run of a control plane's own one.
type apiServer struct {
	revision string
	serves   bool
}

// SetAPIServerStart says how long each that starts from now on takes to serve.
func (f *Fleet) SetAPIServerStart(d time.Duration) { f.change(func() { f.apiServerStart = d }) }

// SetReleaseWithoutAPI names a version that boots, and whose API server never serves.
func (f *Fleet) SetReleaseWithoutAPI(version string) {
	f.change(func() { f.releaseWithoutAPI = version })
}

// FewestAPIServers is the least that have served at once since the last call.
func (f *Fleet) FewestAPIServers() (fewest int) {
	f.change(func() { fewest, f.fewestAPIServers = f.fewestAPIServers, math.MaxInt })
	return fewest
}

// runAPIServer restarts it when its section of the config, or an authority, has changed. It reads new names for its certificate as it runs.
func (n *Node) runAPIServer() {
	section := n.active.RawV1Alpha1().ClusterConfig.APIServerConfig.DeepCopy()
	if section != nil {
		section.CertSANs = nil
	}
	revision, _ := json.Marshal(section) // it came as YAML
	revision = append(revision, n.kubernetesCAs().bundle()...)
	if n.boot.apiServer.revision == string(revision) {
		return
	}
	b := n.boot
	b.apiServer = apiServer{revision: string(revision)}
	n.after(n.fleet.apiServerStart, func() {
		if n.boot == b && b.apiServer.revision == string(revision) {
			b.apiServer.serves = true
			n.fleet.settle()
		}
	})
}

func (n *Node) servesAPI() bool {
	if !n.runsKubelet() || !n.isControlPlane() || !n.isMember() || !n.disk.etcd.hasQuorum() {
		return false
	}
	return n.boot.apiServer.serves && n.disk.image.Version != n.fleet.releaseWithoutAPI && n.lacks(n.active.Cluster().APIServer().Image()) == nil
}

func (n *Node) reachesKubernetes() bool {
	return slices.ContainsFunc(n.fleet.nodes, func(o *Node) bool { return o.servesAPI() && o.cluster() == n.cluster() })
}
