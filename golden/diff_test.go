package golden

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
)

func TestDiff(t *testing.T) {
	shown := map[spec.Effect]bool{}
	dirs, ran := cases(t, "after.hcl"), 0
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var diags diag.List
			p, report, err := project.Diff(here, reader(dir, "before.hcl", "none"), reader(dir, "after.hcl", "none"), &diags)
			if err != nil {
				t.Fatalf("%v\n%s", err, printed(t, &diags))
			}
			var document bytes.Buffer
			enc := json.NewEncoder(&document)
			enc.SetIndent("", "  ")
			enc.SetEscapeHTML(false)
			if err := enc.Encode(report.Document(p.Cluster.Name, diags.Records())); err != nil {
				t.Fatal(err)
			}
			got := map[string]string{
				"diff.txt":  printed(t, &diags) + report.Text(),
				"diff.md":   report.Markdown(p.Cluster.Name, diags.Records()),
				"diff.json": document.String(),
			}
			compare(t, dir, got, "diff.txt", "diff.md", "diff.json")
			for name, text := range got {
				if strings.Contains(text, "hunter2") {
					t.Errorf("%s shows a secret", name)
				}
			}
			for _, row := range report.Rows() {
				shown[row.Effect] = true
			}
			ran++
		})
	}
	for e := spec.Create; e <= spec.Destroy && ran == len(dirs); e++ {
		if !shown[e] {
			t.Errorf("no case shows the effect %s", e)
		}
	}
}
