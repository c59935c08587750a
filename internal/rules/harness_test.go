package rules_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/project"
)

// base has a comment in each block, for a case to put its text there.
const base = `cluster "demo" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
  #<cluster>
}
proxmox { hosts = ["pve-1"] }
network "lan" {
  cidr    = "192.168.1.0/24"
  gateway = "192.168.1.1"
}
defaults {
  #<defaults>
}
control_plane "cp" {
  count    = 1
  first_ip = 101
  #<cp>
}
workers "worker" {
  count    = 2
  first_ip = 111
  #<worker>
}
#<file>
`

// here marks the line that a finding must name.
const here = " # here"

// site is a spec's folder.
type site struct {
	spec     string
	files    map[string]string
	override bool
	locked   bool
}

type edit func(*site)

func with(edits ...edit) edit {
	return func(s *site) {
		for _, e := range edits {
			e(s)
		}
	}
}

func replaced(old, text string) edit {
	return func(s *site) {
		if !strings.Contains(s.spec, old) {
			panic("the spec has no " + old)
		}
		s.spec = strings.Replace(s.spec, old, text, 1)
	}
}

func in(block, text string) edit { return replaced("#<"+block+">", text+"\n#<"+block+">") }

// patch gives a block one patch, of documents in YAML's flow style or of several lines.
func patch(block string, documents ...string) edit {
	return in(block, "patches = [<<YAML\n"+strings.Join(documents, "\n---\n")+"\nYAML\n]")
}

// file writes p.yaml.
func file(text string) edit { return func(s *site) { s.files["p.yaml"] = text } }

func doc(kind, fields string) string {
	return "{apiVersion: v1alpha1, kind: " + kind + ", " + fields + "}"
}

func versions(talos, kubernetes string) edit {
	return with(replaced("1.13.9", talos), replaced("1.36.3", kubernetes))
}

func overridden(s *site) { s.override = true }
func locked(s *site)     { s.locked = true }

var threePlanes = with(replaced("count    = 1", "count = 3"), in("cluster", `vip = "192.168.1.100"`))

// judged gives what is found, and the text of the files by their names.
func judged(t *testing.T, edits edit) (records []diag.Record, files map[string]string) {
	t.Helper()
	s := &site{spec: base, files: map[string]string{}}
	edits(s)
	s.files["cluster.hcl"] = s.spec
	paths := project.Paths{Spec: "cluster.hcl", Lock: "cluster.lock.hcl", Module: t.TempDir()}
	if s.override {
		if err := os.WriteFile(filepath.Join(paths.Module, "vms_override.tf"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	load := func(files map[string]string, diags *diag.List) *project.Project {
		p, _, _ := project.Render(paths, func(name string) ([]byte, error) {
			if text, ok := files[name]; ok {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		}, diags)
		return p
	}
	if s.locked {
		s.files[paths.Lock] = string(load(map[string]string{"cluster.hcl": base}, new(diag.List)).Cluster.Lock())
	}
	var diags diag.List
	load(s.files, &diags)
	return diags.Records(), s.files
}

// example is a spec, and what a rule must say of it: "error: WORDS" or "warning: WORDS". With "" the
// spec must give no finding at all.
type example struct {
	name string
	edit edit
	want string
}

func (e example) verify(t *testing.T, code diag.Code) {
	t.Helper()
	records, files := judged(t, e.edit)
	if e.want == "" {
		if len(records) > 0 {
			t.Errorf("want nothing, got %+v", records)
		}
		return
	}
	severity, words, _ := strings.Cut(e.want, ": ")
	i := slices.IndexFunc(records, func(r diag.Record) bool {
		return r.Code == code && r.Severity == severity && strings.Contains(r.Detail, words)
	})
	if i < 0 || severity == "warning" && slices.ContainsFunc(records, func(r diag.Record) bool { return r.Severity == "error" }) {
		t.Fatalf("want %s, got %+v", e.want, records)
	}
	for name, text := range files {
		if before, _, isMarked := strings.Cut(text, here); isMarked && (records[i].File != name || records[i].Line != 1+strings.Count(before, "\n")) {
			t.Errorf("want %s line %d, got %+v", name, 1+strings.Count(before, "\n"), records[i])
		}
	}
}
