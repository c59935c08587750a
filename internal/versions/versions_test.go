package versions

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/talos"
)

func version(minor, patch int) talos.Version {
	return talos.Version{Major: 1, Minor: minor, Patch: patch}
}

func TestWithHopChangesOnlyTheVersion(t *testing.T) {
	from, hop := Pair{version(13, 8), version(36, 3)}, Hop{Pair: Pair{version(13, 9), version(36, 3)}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`talos_version = "1.13.8"`)
	for text, want := range map[string]string{
		"\ufeffcluster \"a\" {\r\n\ttalos_version=\" V1.13.8 \" # 1.13.8\r\n": "\ufeffcluster \"a\" {\r\n\ttalos_version=\" V1.13.9 \" # 1.13.8\r\n",
		"# talos_version = \"1.13.8\"\ntalos_version = \"1.13.8\"":            "# talos_version = \"1.13.8\"\ntalos_version = \"1.13.9\"",
		"locals { v = \"1.13.8\" }\ntalos_version = local.v":                  "locals { v = \"1.13.9\" }\ntalos_version = local.v",
		wide: `talos_version = "1.13.9"`,

		`talos_version = "1.13.${local.patch}"`:                          "",
		"/*\ntalos_version = \"1.13.8\"\n*/\ntalos_version = \"1.13.8\"": "",
	} {
		if got, err := WithHop([]byte(text), from, hop); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestSurveyHasNotes(t *testing.T) {
	example, err := os.ReadFile("../../golden/minimal/cluster.hcl")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Replace(string(example), `"1.36.3"`, `"1.34.13"`, 1) + `addon "cilium" {}`
	var diags diag.List
	p, err := project.Load(project.Locate("cluster.hcl", ""), func(name string) ([]byte, error) {
		if name != "cluster.hcl" {
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}, &diags)
	if err != nil {
		t.Fatal(err, diags.Items())
	}
	r := Survey(p, []talos.Version{version(12, 3), version(13, 9), version(15, 0)})
	var got []string
	for _, hop := range r.Path {
		got = append(append(got, hop.Change), hop.Notes...)
	}
	want := `Kubernetes 1.35.12
Kubernetes 1.36.8
Cilium 1.19 is tested with Kubernetes 1.32 to 1.35 only. First raise its version to 1.20, one minor version at a time.
The factory lacks the minor version after Talos 1.13, so the path ends there.`
	if got := strings.Join(append(got, r.Notes...), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if notes := Survey(p, []talos.Version{talos.Newest, version(99, 0)}).Notes; !strings.Contains(notes[0], "does not know Talos 1.99") {
		t.Errorf("got %q", notes)
	}
}
