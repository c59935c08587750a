package component

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/talos"
)

// TestFlagsAreThoseOfRealKubernetes holds the tables to the one release that is at hand.
func TestFlagsAreThoseOfRealKubernetes(t *testing.T) {
	line := talos.Minor{Major: 1, Minor: 34}
	for _, p := range []Program{Kubelet, APIServer, ControllerManager, Scheduler, Proxy} {
		t.Run(string(p), func(t *testing.T) {
			binary, err := exec.LookPath("../../.tools/conda/bin/" + string(p))
			if testing.Short() || err != nil && os.Getenv("CI") != "true" {
				t.Skipf(`needs the %s of "make tools"`, p)
			} else if err != nil {
				t.Fatal(err)
			}
			help := func(args ...string) string {
				out, _ := exec.CommandContext(t.Context(), binary, append(args, "--help")...).CombinedOutput() // it fails on an unknown flag
				return string(out)
			}
			text := help()
			flags := regexp.MustCompile(`(?m)^\s+(?:-\w, )?--([\w-]+)`).FindAllStringSubmatch(text, -1)
			gates := regexp.MustCompile(`([A-Z]\w+)=true\|false`).FindAllStringSubmatch(text, -1)
			if len(flags) == 0 || len(gates) == 0 {
				t.Fatalf("no flags or gates in:\n%s", text)
			}
			for known, names := range map[*Vocabulary][][]string{p.Flags(): flags, FeatureGates: gates} {
				for _, m := range names {
					if standing, _ := known.Standing(p.Canonical(m[1]), line); standing != Taken {
						t.Errorf("it takes %s, and the table does not", m[1])
					}
				}
			}
			for value, known := range LockedGates {
				for _, gate := range known.With(Taken, line) {
					if standing, _ := FeatureGates.Standing(gate, line); standing == Taken && strings.Contains(text, gate+"=true|false") {
						t.Errorf("%s is not locked to %t: the help offers both values", gate, value)
					}
				}
			}
			// These are errors, so none may be wrong.
			for _, flag := range p.Flags().With(Removed, line) {
				if !strings.Contains(help("--"+flag+"=1"), "unknown flag") {
					t.Errorf("it still takes --%s", flag)
				}
			}
		})
	}
}
