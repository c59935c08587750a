package manifests

import (
	"testing"

	"github.com/talosgen/talosgen/internal/snapshot"
)

func TestTalosKeys(t *testing.T) {
	role, note := snapshot.Ref{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "system:a"}, snapshot.Ref{Kind: "ConfigMap", Namespace: "n", Name: "a"}
	for key, want := range map[string]snapshot.Ref{
		"_system__a_rbac.authorization.k8s.io_ClusterRole":  role,
		"n_system__a_rbac.authorization.k8s.io_ClusterRole": role,
		"n_a__ConfigMap":     note,
		"other_a__ConfigMap": {},
		"n_a__Secret":        {},
	} {
		for _, ref := range []snapshot.Ref{role, note} {
			if got := isTalosKeyOf(key, ref); got != (ref == want) {
				t.Errorf("%s for %s: %t", key, ref, got)
			}
		}
	}
}
