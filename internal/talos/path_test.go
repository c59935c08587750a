package talos

import (
	"strings"
	"testing"
)

func versions(t *testing.T, text string) (all []Version) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		var v Version
		if err := v.UnmarshalText([]byte(word)); err != nil {
			t.Fatal(err)
		}
		all = append(all, v)
	}
	return all
}

func TestPathToTheNewestPair(t *testing.T) {
	for _, c := range []struct{ name, from, offered, want string }{
		{"it is there", "1.14.1 1.37.4", "", ""},
		{"it is beyond what is known", "1.15.0 1.38.0", "", ""},
		{"patches", "1.14.0 1.37.0", "", "Talos 1.14.1, Kubernetes 1.37.4"},
		{"Talos goes first", "1.13.2 1.35.2", "", "Talos 1.13.9, Talos 1.14.1, Kubernetes 1.36.8, Kubernetes 1.37.4"},
		{"unless it would not run the Kubernetes", "1.12.11 1.30.0", "1.12.11 1.13.9", "Kubernetes 1.31.14, Talos 1.13.9, Kubernetes 1.32.13, Kubernetes 1.33.13, Kubernetes 1.34.13, Kubernetes 1.35.12, Kubernetes 1.36.8"},
		{"the factory has a later patch, and an unknown line", "1.14.1 1.37.4", "1.14.1 1.14.7 1.15.0", "Talos 1.14.7"},
		{"it has only a pre-release of the newest", "1.13.9 1.36.8", "1.13.9 1.14.0-rc.1", ""},
		{"it lacks a line on the way", "1.11.5 1.34.13", "1.11.6 1.13.9", "Talos 1.11.6"},
		{"a pre-release goes to its release", "1.14.0-rc.1 1.37.4", "", "Talos 1.14.1"},
	} {
		pair, offered := versions(t, c.from), versions(t, c.offered)
		if offered == nil {
			offered = KnownTalos
		}
		from := Pair{pair[0], pair[1]}
		if got := strings.Join(Changes(from, Path(from, NewestPair(from.Talos.Line(), offered), offered)), ", "); got != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestEveryHopIsOneThatTalosRuns(t *testing.T) {
	newest := NewestPair(Oldest, KnownTalos)
	for _, release := range KnownTalos {
		oldest, last, _ := KubernetesRange(release.Line())
		for line := oldest; !last.Before(line); line = line.next() {
			at := Pair{Version{Major: 1, Minor: release.Minor}, Version{Major: 1, Minor: line.Minor}}
			for _, hop := range Path(at, newest, KnownTalos) {
				from, to, _ := KubernetesRange(hop.Talos.Line())
				if steps := hop.Talos.Minor - at.Talos.Minor + hop.Kubernetes.Minor - at.Kubernetes.Minor; steps > 1 || !hop.Kubernetes.Line().Within(from, to) {
					t.Errorf("from %v to %v", at, hop)
				}
				at = hop
			}
			if at != newest {
				t.Errorf("the path from Talos %s and Kubernetes %s ends at %v", release.Line(), line, at)
			}
		}
	}
}
