package spec

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/talosgen/talosgen/internal/diag"
)

const wholeBase = `
cluster {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
}
control_plane "cp" { count = 1 }
`

type fileSet map[string]string

func (f fileSet) read(name string) ([]byte, error) {
	if text, ok := f[name]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

// load reads the spec in env/, and gives its problems as "FILE:LINE SUMMARY".
func (f fileSet) load() (s *Spec, problems string) {
	var diags diag.List
	var lines []string
	s = Load("env/cluster.hcl", []byte(f["cluster.hcl"]), f.read, &diags)
	for _, r := range diags.Records() {
		lines = append(lines, fmt.Sprintf("%s:%d %s", r.File, r.Line, r.Summary))
	}
	return s, strings.Join(lines, "; ")
}

func over(base, own string) fileSet {
	return fileSet{"../base.hcl": wholeBase + base, "cluster.hcl": "extends = \"../base.hcl\"\ncluster \"a\" {}\n" + own}
}

func TestASpecIsLaidOverItsBase(t *testing.T) {
	defaults := func(s *Spec) *Machine { return &s.Defaults.Machine }
	for name, c := range map[string]struct {
		base, own string
		get       func(*Spec) string
		want      string
	}{
		"a value wins":      {"defaults { cores = 4 }", "defaults { cores = 6 }", func(s *Spec) string { return defaults(s).Cores.String() }, "6"},
		"null leaves it":    {"defaults { cores = 4 }", "defaults { cores = null }", func(s *Spec) string { return defaults(s).Cores.String() }, "4"},
		"tags add up":       {`defaults { tags = ["a"] }`, `defaults { tags = ["b"] }`, func(s *Spec) string { return defaults(s).Tags.String() }, "a, b"},
		"another list wins": {`proxmox { hosts = ["a"] }`, `proxmox { hosts = ["b"] }`, func(s *Spec) string { return s.Proxmox.Hosts.String() }, "b"},
		"maps merge":        {`defaults { labels = { a = 1, b = 1 } }`, `defaults { labels = { b = 2 } }`, func(s *Spec) string { return defaults(s).Labels.String() }, "a=1, b=2"},
		"inner blocks merge": {"defaults {\ndata_disk \"d\" { size = \"10G\" }\n}", "defaults {\ndata_disk \"D\" { keep = true }\n}",
			func(s *Spec) string {
				return fmt.Sprint(len(defaults(s).DataDisks), " ", defaults(s).DataDisks[0].Size.Val, " ", defaults(s).DataDisks[0].Keep.Val)
			}, "1 10GiB true"},
		"values merge at every depth": {`addon "cilium" { values = { a = { b = 1, c = [1] }, d = 12345678901234567890 } }`, `addon "cilium" { values = { a = { c = [2] } } }`,
			func(s *Spec) string { return s.Cilium.Values.String() }, `{"a":{"b":1,"c":[2]},"d":12345678901234567890}`},
		"a local of the spec counts in the base": {"locals { n = 1 }\ndefaults { cores = local.n + 1 }", "locals { n = 7 }", func(s *Spec) string { return defaults(s).Cores.String() }, "8"},
		"a backend's settings merge": {"state {\nbackend \"s3\" { bucket = \"b\" }\n}", "state {\nbackend \"s3\" { key = \"k\" }\n}",
			func(s *Spec) string { return fmt.Sprint(len(s.State.Backend.Body.Attributes())) }, "2"},
		"another backend has only its own": {"state {\nbackend \"s3\" { bucket = \"b\" }\n}", "state {\nbackend \"pg\" {}\n}",
			func(s *Spec) string { return fmt.Sprint(s.State.Backend.Name, len(s.State.Backend.Body.Attributes())) }, "pg0"},
		"a path starts at its own file": {`secret "s" { from_file = { a = "x" } }`, `secret "s" { from_file = { b = "x" } }`,
			func(s *Spec) string { return s.Secrets[0].FromFile.String() }, "a=../x, b=x"},
		"so does a function's": {`locals { a = file("name") }`, `defaults { description = "${local.a} ${file("name")}" }`,
			func(s *Spec) string { return defaults(s).Description.String() }, "outer inner"},
	} {
		t.Run(name, func(t *testing.T) {
			files := over(c.base, c.own)
			files["../name"], files["name"] = "outer", "inner"
			if s, problems := files.load(); problems != "" {
				t.Error(problems)
			} else if got := c.get(s); got != c.want || s.Cluster.Name != "a" {
				t.Errorf("got %s for %q, want %s", got, s.Cluster.Name, c.want)
			}
		})
	}
}

func TestABaseOfTwoCountsOnce(t *testing.T) {
	files := fileSet{
		"cluster.hcl": "extends = [\"left.hcl\", \" .\\\\right.hcl\"]\ncluster \"a\" {}", "../base.hcl": wholeBase + `defaults { kernel_args = ["base"] }`,
		"left.hcl": "extends = \"../base.hcl\"\ndefaults { kernel_args = [\"left\"] }", "right.hcl": "extends = \"../base.hcl\"\ndefaults { kernel_args = [\"right\"] }",
	}
	if s, problems := files.load(); problems != "" || s.Defaults.KernelArgs.String() != "base, left, right" {
		t.Errorf("got %v (%s)", s, problems)
	}
	if got := Bases("env/cluster.hcl", files.read); !slices.Equal(got, []string{"left.hcl", "../base.hcl", "right.hcl"}) {
		t.Errorf("its bases are %v", got)
	}
}

func chainOf(length int) fileSet {
	files := fileSet{"cluster.hcl": "extends = \"1.hcl\"\ncluster \"a\" {}", fmt.Sprint(length, ".hcl"): wholeBase}
	for i := 1; i < length; i++ {
		files[fmt.Sprint(i, ".hcl")] = fmt.Sprintf("extends = \"%d.hcl\"", i+1)
	}
	return files
}

func TestAMistakeIsShownInItsOwnFile(t *testing.T) {
	for want, files := range map[string]fileSet{
		"":                                      chainOf(maxExtendsDepth),
		"env/8.hcl:1 Too many bases":            chainOf(maxExtendsDepth + 1),
		"env/b:1 File extends itself":           {"cluster.hcl": `extends = "a"`, "a": `extends = "b"`, "b": `extends = "a"`},
		"env/cluster.hcl:1 File extends itself": {"cluster.hcl": `extends = "./cluster.hcl"`},
		"env/cluster.hcl:1 Cannot read base":    {"cluster.hcl": `extends = "base.hcl"`},
		"env/cluster.hcl:1 Invalid extends":     {"cluster.hcl": `extends = local.base`},
		"base.hcl:7 Invalid extends":            over(`extends = ["/etc/base.hcl"]`, ""),
		"base.hcl:7 Invalid cores":              over("defaults { cores = 0 }", "defaults { cores = 2 }"),
		"base.hcl:7 Unknown setting":            over("defaults { coers = 2 }", "defaults {}"),
		"base.hcl:7 Unclosed quote":             over("a = \"\n", ""),
		"base.hcl:7 Cannot read patch":          over(`defaults { patches = ["cluster.hcl"] }`, ""),
		"base.hcl:8 Block written twice":        over("defaults {}\ndefaults {}", "defaults {}"),
		"env/cluster.hcl:4 Block written twice": over("defaults {}", "defaults {}\ndefaults {}"),
		"env/cluster.hcl:4 Name used twice":     over("locals { a = 1 }", "locals { a = 2 }\nlocals { a = 3 }"),
		"env/cluster.hcl:3 Unknown setting":     over("", "defaults { extends = \"x\" }"),

		"env/b:1 File has variables, and is not a spec": {"cluster.hcl": `extends = "b"`, "b": `password = "x"`},
	} {
		if _, got := files.load(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALocalOfABaseThatAPatchUsesIsNotQuoted(t *testing.T) {
	files := over(`locals { text = upper("hunter2", 1) }`, "defaults { patches = [local.text] }")
	var diags diag.List
	Load("env/cluster.hcl", []byte(files["cluster.hcl"]), files.read, &diags)
	if records := diags.Records(); len(records) != 1 || records[0].File != "base.hcl" || records[0].Source != "" {
		t.Errorf("got %v", records)
	}
}
