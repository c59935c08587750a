package lsp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
)

// expect demands one problem in a file, which underlines marked. With marked empty, it demands none.
func (e *editor) expect(name, content, marked, message string) {
	e.t.Helper()
	got := e.problems(name)
	if marked == "" && len(got) == 0 {
		return
	}
	if marked == "" || len(got) != 1 || within(content, got[0].Range) != marked || !strings.Contains(got[0].Message, message) {
		e.t.Errorf("%s has %+v, want %q at %q", name, got, message, marked)
	}
}

func TestAnUnsavedMistakeComesAndGoes(t *testing.T) {
	e, misspelt := newEditor(t, "{}"), strings.Replace(minimal, "cores", "coers", 1)
	e.save("cluster.hcl", minimal)
	e.open("cluster.hcl", minimal)
	e.expect("cluster.hcl", "", "", "")
	for _, content := range []string{
		misspelt,
		bom + strings.ReplaceAll(misspelt, "\n", "\r\n"),
		"locals {\n  a = <<EOT   \ntext\nEOT\n}\n" + misspelt,
	} {
		e.change("cluster.hcl", content)
		e.expect("cluster.hcl", content, "coers", `Did you mean "cores"?`)
	}
	e.change("cluster.hcl", minimal)
	e.expect("cluster.hcl", "", "", "")
	e.change("cluster.hcl", misspelt)
	e.settle()
	e.notify("textDocument/didClose", protocol.DidCloseTextDocumentParams{TextDocument: e.id("cluster.hcl")})
	e.expect("cluster.hcl", "", "", "")
}

func TestColumnsAreUTF16(t *testing.T) {
	e := newEditor(t, "{}")
	// The emoji takes two units and four bytes, the é one and two, and the BOM one and three.
	e.open("cluster.hcl", bom+"/*😀é*/ typo {}\n"+minimal)
	want := protocol.Range{Start: protocol.Position{Character: 9}, End: protocol.Position{Character: 13}}
	if got := e.problems("cluster.hcl"); len(got) != 1 || got[0].Range != want {
		t.Errorf("got %+v", got)
	}
}

func TestEveryProblemOfValidateIsShown(t *testing.T) {
	for _, path := range slices.Concat(must(filepath.Glob("../../golden/invalid/*/cluster.hcl")), []string{"../../golden/warnings/cluster.hcl"}) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			e := newEditor(t, "{}")
			e.dir = must(filepath.Abs(filepath.Dir(path)))
			paths, diags := project.Locate(e.dir, ""), new(diag.List)
			_, _, _ = project.Render(paths, paths.Disk, diags)
			e.open("cluster.hcl", string(must(os.ReadFile(path))))
			e.await("cluster.hcl")
			e.change("cluster.hcl", string(must(os.ReadFile(path)))) // by its answer, the other files have theirs
			e.await("cluster.hcl")
			if len(diags.Records()) == 0 {
				t.Fatal("validate finds nothing")
			}
			for _, r := range diags.Records() {
				if got := e.shown[uriOf(r.File)]; !slices.ContainsFunc(got, func(s shown) bool {
					return int(s.Range.Start.Line)+1 == r.Line && s.Code == string(r.Code) && s.Message == r.Summary+". "+r.Detail &&
						(s.Severity == protocol.DiagnosticSeverityWarning) == (r.Severity == "warning")
				}) {
					t.Errorf("%+v is not among %+v", r, got)
				}
			}
		})
	}
}

func TestAPatchsProblemIsShownThereAndInTheSpec(t *testing.T) {
	const bad, good = "machine:\n  sysctls: {}\n  pasword: hunter2hunter2\n", "machine:\n  sysctls: {a: b}\n"
	e, content := newEditor(t, "{}"), minimal+`defaults { patches = ["patches/a.yaml"] }`
	e.save("patches/a.yaml", bad)
	e.open("cluster.hcl", content)
	e.expect("patches/a.yaml", bad, "pasword: hunter2hunter2", "pasword")
	e.expect("cluster.hcl", content, "patches/a.yaml", "In patches/a.yaml line 3: ")
	if all := fmt.Sprint(e.shown); strings.Contains(all, "hunter2") {
		t.Errorf("the secret is in %s", all)
	}

	e.open("patches/a.yaml", good)
	e.expect("patches/a.yaml", "", "", "")
	e.expect("cluster.hcl", "", "", "")
	e.notify("textDocument/didClose", protocol.DidCloseTextDocumentParams{TextDocument: e.id("patches/a.yaml")})
	e.expect("cluster.hcl", content, "patches/a.yaml", "line 3")
	e.save("patches/a.yaml", good)
	e.notify("workspace/didChangeWatchedFiles", struct{}{})
	e.expect("cluster.hcl", "", "", "")
}

func TestABaseIsCheckedAsPartOfItsSpecs(t *testing.T) {
	base, pools, _ := strings.Cut(minimal, "control_plane")
	environment, misspelt := `extends = "../base.hcl"`+"\ncontrol_plane"+pools, strings.Replace(base, "gateway", "gatway", 1)
	e := newEditor(t, "{}")
	e.save("base.hcl", base)
	e.save("prod/cluster.hcl", environment)
	e.save("staging/cluster.hcl", environment)
	e.open("base.hcl", base)
	e.expect("base.hcl", "", "", "")
	e.change("base.hcl", misspelt)
	e.expect("base.hcl", misspelt, "gatway", `Did you mean "gateway"?`)
	e.open("prod/cluster.hcl", environment)
	e.expect("prod/cluster.hcl", environment, "../base.hcl", "In ../base.hcl line 16: Unknown setting")

	e.change("base.hcl", base)
	e.change("prod/cluster.hcl", environment+"typo {}")
	e.expect("prod/cluster.hcl", environment+"typo {}", "typo", "Unknown block")
	e.expect("base.hcl", base, strings.Split(base, "\n")[0], "In prod/cluster.hcl line")

	e = newEditor(t, "{}") // with nothing saved
	e.open("base.hcl", base)
	e.open("prod/cluster.hcl", environment)
	e.expect("base.hcl", "", "", "")
	e.expect("prod/cluster.hcl", "", "", "")

	e.change("base.hcl", `extends = "prod/cluster.hcl"`)
	if got := fmt.Sprint(e.problems("base.hcl")); !strings.Contains(got, "circle") {
		t.Errorf("a circle gives %s", got)
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	e := newEditor(t, "{}")
	for name, content := range map[string]string{
		"cluster.lock.hcl": `cluster = "homelab"`, "terragrunt.hcl": "locals {}\ninputs = {", "talconfig.yaml": "cluster: {}",
	} {
		e.open(name, content)
		e.expect(name, "", "", "")
	}
}

func TestADeviceIsNotRead(t *testing.T) {
	e := newEditor(t, "{}")
	e.save("cluster.hcl", "")
	if err := os.Symlink(os.DevNull, filepath.Join(e.dir, "a.yaml")); err != nil {
		t.Skip(err)
	}
	content := minimal + `defaults { patches = ["a.yaml"] }`
	e.open("cluster.hcl", content)
	e.expect("cluster.hcl", content, `"a.yaml"`, "is not a plain file")
}

// BenchmarkDiagnostics times an edit from its message to the diagnostics. Each edit makes a new spec that is
// valid, which is the slow case, since all stages then run.
func BenchmarkDiagnostics(b *testing.B) {
	counted := strings.NewReplacer("count    = 4", "count    = 97", `"8GiB"`, `"%dMiB"`).Replace(minimal)
	listed := strings.Replace(counted, "count    = 97", "", 1)
	listed = strings.TrimSuffix(listed, "}\n")
	for i := range 97 {
		listed += fmt.Sprintf("  node \"w-%d\" {\n    labels  = { rack = \"r%[1]d\" }\n    patches = [{ machine = { sysctls = { \"vm.swappiness\" = \"%[1]d\" } } }]\n  }\n", i)
	}
	for _, c := range []struct{ name, spec string }{{"counted", counted}, {"patch-per-node", listed + "}\n"}} {
		b.Run(c.name, func(b *testing.B) {
			e := newEditor(b, "{}")
			e.open("cluster.hcl", fmt.Sprintf(c.spec, 4096))
			e.await("cluster.hcl")
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				e.change("cluster.hcl", fmt.Sprintf(c.spec, 4096+e.version))
				e.await("cluster.hcl")
				times = append(times, time.Since(start))
			}
			if got := e.problems("cluster.hcl"); len(got) > 0 {
				b.Fatal(got)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}
