package kube

import (
	"slices"
	"testing"

	"github.com/talosgen/talosgen/internal/talos"
)

func TestRequestedAndRemoved(t *testing.T) {
	const metrics = `# TYPE apiserver_requested_deprecated_apis gauge
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1
apiserver_requested_deprecated_apis{group="flowcontrol.apiserver.k8s.io",removed_release="1.32",resource="flowschemas",subresource="",version="v1beta3"} 1
apiserver_requested_deprecated_apis{group="flowcontrol.apiserver.k8s.io",removed_release="1.32",resource="flowschemas",subresource="status",version="v1beta3"} 1
apiserver_requested_deprecated_apis{group="networking.k8s.io",removed_release="1.37",resource="ipaddresses",subresource="",version="v1beta1"} 1
`
	got := requestedAndRemoved(metrics, talos.Minor{Major: 1, Minor: 32})
	if want := []string{"flowschemas.v1beta3.flowcontrol.apiserver.k8s.io"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
