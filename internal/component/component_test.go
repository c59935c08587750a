package component

import (
	"testing"

	"github.com/talosgen/talosgen/internal/talos"
)

func TestStanding(t *testing.T) {
	for _, c := range []struct {
		flag           string
		minor, changed int
		want           Standing
	}{
		{"cloud-provider", 32, 0, Taken},
		{"cloud-provider", 33, 33, Removed},
		{"emulated-version", 30, 31, NotYet},
		{"emulated-version", 31, 0, Taken},
		{"max-pods", 34, 0, Unknown},
	} {
		if got, changed := APIServer.Flags().Standing(c.flag, talos.Minor{Major: 1, Minor: c.minor}); got != c.want || changed.Minor != c.changed {
			t.Errorf("%s in 1.%d: got %v since %s", c.flag, c.minor, got, changed)
		}
	}
}

// A denied flag that no release has would be a typing mistake in one of the two tables.
func TestDeniedFlagsExist(t *testing.T) {
	for p, groups := range denied {
		for name := range vocabulary(groups).groups() {
			if standing, _ := p.Flags().Standing(name, talos.Minor{}); standing == Unknown {
				t.Errorf("%s has no flag %s", p, name)
			}
		}
	}
}
