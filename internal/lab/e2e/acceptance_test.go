package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/lab"
	"github.com/talosgen/talosgen/internal/lab/tools"
)

// TestLongAcceptance runs what "make acceptance" runs, with the privileges that doctor prints.
func TestLongAcceptance(t *testing.T) {
	s := newSite(t)
	s.edit("count    = 4", "count = 1")
	s.grantPrinted()
	s.check(s.lab.AddGuest(lab.Guest{ID: 100, Name: "nas", Running: true}))
	guests, volumes, spec := s.lab.Guests(), s.lab.Volumes(), s.read("cluster.hcl")
	newShell(t).run("go", "build", "-C", tools.Root(), "-o", s.path("acceptance"), "./scripts/acceptance")
	temporary := t.TempDir()
	accept := func(code int) (report string) {
		t.Helper()
		r := s.with("TMPDIR="+temporary).try(s.path("acceptance"), "-talosgen", talosgen(t), "-spec", ".", "-report", "report.md")
		if r.code != code {
			t.Fatalf("exit code %d, want %d\n%s", r.code, code, r)
		}
		s.checkSecrets("the report", s.read("report.md"))
		s.equal("the guests", guests, s.lab.Guests())
		s.equal("the volumes", volumes, s.lab.Volumes())
		s.equal("the spec", spec, s.read("cluster.hcl"))
		s.equal("the temporary files", 0, len(must(os.ReadDir(temporary))))
		return s.read("report.md")
	}

	report := accept(0)
	s.equal("the steps that passed", 8, strings.Count(report, "| passed |"))
	s.equal("the upgrades", 4, s.count("upgraded"))

	defer s.lab.Inject(lab.Fault{Call: "^POST .*/qemu$", Skip: 2}).Release()
	contains(t, accept(1), "| create | **failed** |", "| destroy | passed |", "injected fault")
}
