package change_test

import (
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/change"
	"github.com/talosgen/talosgen/internal/talos"
)

func version(t *testing.T, text string) (v talos.Version) {
	t.Helper()
	if err := v.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return v
}

// says reports whether there is an error with this text or, for "", none.
func says(err error, want string) bool {
	return err == nil && want == "" || err != nil && want != "" && strings.Contains(err.Error(), want)
}

func TestTalosSteps(t *testing.T) {
	for _, c := range []struct{ from, to, kubernetes, want string }{
		{"1.12.0", "1.12.6", "1.35.2", ""},
		{"1.12.6", "1.13.9", "1.35.2", ""},
		{"1.13.9", "1.12.6", "1.35.2", ""},
		{"1.10.1", "1.13.9", "1.33.0", "Go through Talos 1.10.9, then Talos 1.11.6, then Talos 1.12.11, then Talos 1.13.9,"},
		{"1.13.9", "1.10.1", "1.33.0", "last release of 1.12, then 1.11,"},
		{"1.12.6", "1.13.9", "1.30.0", "Talos 1.13.9 cannot run Kubernetes 1.30.0"},
		{"1.13.9", "1.12.6", "1.36.3", "Talos 1.12.6 cannot run Kubernetes 1.36.3"},
	} {
		if err := change.CheckTalosStep(version(t, c.from), version(t, c.to), version(t, c.kubernetes)); !says(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestKubernetesSteps(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"1.35.2", "1.36.3", ""},
		{"1.35.4", "1.35.2", ""},
		{"1.35.2", "1.34.9", "Stay on 1.35,"},
		{"1.33.0", "1.36.3", "Go through Kubernetes 1.34.13, then Kubernetes 1.35.12, then Kubernetes 1.36.3,"},
	} {
		if err := change.CheckKubernetesStep(version(t, c.from), version(t, c.to)); !says(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
