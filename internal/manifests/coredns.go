package manifests

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/talosgen/talosgen/internal/kube"
)

const corefileKey = "Corefile"

var servedDomain = regexp.MustCompile(`(?m)^\s*kubernetes (\S+)`)

// withNewDomain gives CoreDNS's ConfigMap if the one in the cluster serves another domain. It has
// the Corefile as people have tuned it, and only the domain of the manifest.
func withNewDomain(ctx context.Context, api *kube.Objects, o kube.Object) (_ kube.Object, differs bool, err error) {
	wanted, _, _ := unstructured.NestedString(o.Object, "data", corefileKey)
	domain := servedDomain.FindStringSubmatch(wanted)
	if domain == nil {
		return o, false, nil
	}
	live, err := api.Data(ctx, o, corefileKey)
	old := servedDomain.FindStringSubmatch(live)
	if old == nil || old[1] == domain[1] {
		return o, false, err
	}
	next := kube.NewObject(o.DeepCopy().Object)
	err = unstructured.SetNestedField(next.Object, strings.ReplaceAll(live, " "+old[1], " "+domain[1]), "data", corefileKey)
	return next, true, err
}
