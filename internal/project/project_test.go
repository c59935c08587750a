package project

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/render"
)

// folder is a spec's folder in memory.
type folder map[string]string

func (f folder) read(name string) ([]byte, error) {
	if content, ok := f[name]; ok {
		return []byte(content), nil
	}
	return nil, fs.ErrNotExist
}

func (f folder) render() (*Project, render.Files, string) {
	var diags diag.List
	var text bytes.Buffer
	diags.Ignore("quorum-on-one-host") // these specs have few hosts
	p, files, _ := Render(Paths{"cluster.hcl", "cluster.lock.hcl", "tofu"}, f.read, &diags)
	_ = diags.Print(&text, diag.Style{})
	return p, files, text.String()
}

// output is the module and the lock, which must come without a diagnostic.
func (f folder) output(t *testing.T) map[string]string {
	t.Helper()
	p, files, messages := f.render()
	if messages != "" {
		t.Fatal(messages)
	}
	all := map[string]string{"lock": string(p.Cluster.Lock())}
	for name, content := range files {
		all[name] = string(content)
	}
	return all
}

func goldenFolder(t testing.TB, name string, files ...string) folder {
	t.Helper()
	f := folder{}
	for _, file := range append(files, "cluster.hcl") {
		content, err := os.ReadFile("../../golden/" + name + "/" + file)
		if err != nil {
			t.Fatal(err)
		}
		f[file] = string(content)
	}
	return f
}

func TestSavedAsPeopleDo(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
			return encoded
		}
	}
	clean := goldenFolder(t, "pools", "patches/mirror.yaml", "cluster.lock.hcl")
	for name, save := range map[string]func(string) string{
		"BOM":          func(text string) string { return "\ufeff" + text },
		"CRLF":         crlf,
		"UTF-16LE":     utf16(unicode.LittleEndian),
		"UTF-16BE":     utf16(unicode.BigEndian),
		"CR":           func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"no final EOL": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		t.Run(name, func(t *testing.T) {
			saved := folder{}
			for file, text := range clean {
				saved[file] = save(text)
			}
			if diff := cmp.Diff(clean.output(t), saved.output(t)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSpaceAfterAHeredocOpener(t *testing.T) {
	clean := goldenFolder(t, "pools", "patches/mirror.yaml")
	want := clean.output(t)
	clean["cluster.hcl"] = strings.Replace(clean["cluster.hcl"], "<<-YAML", "<<-YAML \t", 1)
	if diff := cmp.Diff(want, clean.output(t)); diff != "" {
		t.Error(diff)
	}
}

func TestTypedAsPeopleDo(t *testing.T) {
	clean := goldenFolder(t, "minimal")
	for _, edit := range [][2]string{
		{`"1.13.9"`, `"v1.13.9"`},
		{`"1.36.3"`, `" V1.36.3 "`},
		{`"8GiB"`, `"8 gb"`},
		{`"100GiB"`, `"102400M"`},
		{`count    = 4`, `count = "4"`},
		{`cores    = 4`, `cores = " 4"`},
		{`first_ip = 111`, `first_ip = "111"`},
		{`first_ip = 111`, `first_ip = "192.168.1.111/24"`},
		{`"192.168.1.0/24"`, `"192.168.1.1/24"`},
		{`"192.168.1.100"`, `"192.168.1.100 "`},
		{`"pve-2"`, `" pve-2 "`},
		{`"https://pve-1.example.net:8006"`, `"pve-1.example.net"`},
		{`"https://pve-1.example.net:8006"`, `"https://PVE-1.example.net:8006/api2/json"`},
		{`workers "worker" {`, `workers " Worker" {`},
		{`cores    = 4`, "cores = 4\nhosts = [\"PVE-1\", \"Pve-2\", \"pve-3\"]\nbios = \"SeaBIOS\"\nvga = null"},
		{`cores    = 4`, "cores = 4\nextensions = [\"siderolabs/QEMU-guest-agent\"]\nnode \"WORKER-01\" {}"},
	} {
		typed := folder{"cluster.hcl": strings.Replace(clean["cluster.hcl"], edit[0], edit[1], 1)}
		if diff := cmp.Diff(clean.output(t), typed.output(t)); diff != "" || typed["cluster.hcl"] == clean["cluster.hcl"] {
			t.Errorf("%s written as %s:\n%s", edit[0], edit[1], diff)
		}
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	f := goldenFolder(t, "minimal")
	f["cluster.hcl"] += "defaults {\n  description = \"caf\xe9\"\n  patches = [\"p.yaml\"]\n}\n"
	if _, _, messages := f.render(); !strings.Contains(messages, "save the file as UTF-8") {
		t.Errorf("a spec in Latin-1:\n%s", messages)
	}
	f["cluster.hcl"], f["p.yaml"] = strings.Replace(f["cluster.hcl"], "\xe9", "e", 1), "# caf\xe9\n"
	if _, _, messages := f.render(); !strings.Contains(messages, "p.yaml is not UTF-8") {
		t.Errorf("a patch in Latin-1:\n%s", messages)
	}
}

func TestOneMoreWorkerChangesOnlyData(t *testing.T) {
	f := goldenFolder(t, "minimal", "cluster.lock.hcl")
	before := f.output(t)
	f["cluster.hcl"] = strings.Replace(f["cluster.hcl"], "count    = 4", "count = 5", 1)
	changed := map[string]bool{}
	for name, content := range f.output(t) {
		if content != before[name] {
			changed[name] = true
		}
	}
	want := map[string]bool{"lock": true, "README.md": true, "terraform.tfvars": true, "patches/nodes/worker-05.yaml": true}
	if diff := cmp.Diff(want, changed); diff != "" {
		t.Error(diff)
	}
}

func TestLocate(t *testing.T) {
	for spec, want := range map[string]Paths{
		"cluster.hcl":  {"cluster.hcl", "cluster.lock.hcl", "tofu"},
		"env/prod.hcl": {"env/prod.hcl", "env/prod.lock.hcl", "env/tofu-prod"},
		"..":           {"../cluster.hcl", "../cluster.lock.hcl", "../tofu"},
	} {
		if got := Locate(spec, ""); got != want {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}

func TestSecretsStayOutOfTheModule(t *testing.T) {
	for _, patch := range []string{
		"machine: {env: {TS_AUTHKEY: hunter22}}",
		"cluster: {extraManifestHeaders: {Authorization: Bearer hunter22}}",
		`machine: {files: [{op: create, path: /var/x, content: 'password = "hunter22"'}]}`,
		"- {op: replace, path: /cluster/secretboxEncryptionSecret, value: hunter22}",
		"- {op: add, path: /machine/registries, value: {config: {r: {auth: {username: u, password: hunter22}}}}}",
	} {
		f := goldenFolder(t, "listed")
		f["cluster.hcl"], f["p.yaml"] = f["cluster.hcl"]+`defaults { patches = ["p.yaml"] }`, patch
		for name, content := range f.output(t) {
			if strings.Contains(content, "hunter22") {
				t.Errorf("%s is copied to %s", patch, name)
			}
		}
	}
}
