package versions

import (
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/talos"
)

func TestAHopChangesOnlyItsVersion(t *testing.T) {
	from := Pair{Talos: talos.Version{Major: 1, Minor: 12, Patch: 6}}
	hop := Hop{Pair: Pair{Talos: talos.Version{Major: 1, Minor: 13, Patch: 9}}}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`talos_version = "1.12.6"`)
	for text, want := range map[string]string{
		"# was 1.12.6\n  talos_version  = \"1.12.6\" # pinned\n":                       "# was 1.12.6\n  talos_version  = \"1.13.9\" # pinned\n",
		"\ufeff# talos_version = \"1.12.6\"\r\ntalos_version=\" V1.12.6\"\r\n":         "\ufeff# talos_version = \"1.12.6\"\r\ntalos_version=\" V1.13.9\"\r\n",
		"locals { talos = \"1.12.6\" }\ntalos_version = local.talos\n":                 "locals { talos = \"1.13.9\" }\ntalos_version = local.talos\n",
		"locals { talos_version = \"1.12.6\" }\ntalos_version = local.talos_version\n": "locals { talos_version = \"1.13.9\" }\ntalos_version = local.talos_version\n",
		utf16:                                  `talos_version = "1.13.9"`,
		`talos_version = "1.${local.minor}.6"`: "",
	} {
		if got, err := WithHop([]byte(text), from, hop); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestAVersionOfTheBaseIsSetInTheSpec(t *testing.T) {
	const line = `  talos_version = "1.13.9"`
	for text, want := range map[string]string{
		"cluster \"a\" {\n  vip = 1 # }\n}\n":         "cluster \"a\" {\n  vip = 1 # }\n" + line + "\n}\n",
		"\ufeffcluster \"a\" {\r\n}\r\n":              "\ufeffcluster \"a\" {\r\n" + line + "\r\n}\r\n",
		"cluster \"a\" {}\n":                          "cluster \"a\" {\n" + line + "\n}\n",
		"cluster \"a\" { vip = 1 }\n":                 "cluster \"a\" {\n  vip = 1\n" + line + "\n}\n",
		"cluster \"a\" { talos_version = local.v }\n": "",
		"extends = \"base.hcl\"\n":                    "",
	} {
		if got, ok := withSetting([]byte(text), "talos_version", talos.Version{Major: 1, Minor: 13, Patch: 9}); ok != (want != "") || ok && string(got) != want {
			t.Errorf("%q gives %q, %v", text, got, ok)
		}
	}
}
