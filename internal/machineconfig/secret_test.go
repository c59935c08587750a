package machineconfig_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/diag"
	"github.com/talosgen/talosgen/internal/machineconfig"
	"github.com/talosgen/talosgen/internal/project"
)

// Every secret here has these letters in it. Talos's decoder cuts a value after seven.
const secret = "zq7xw"

const oneNode = `cluster "c" {
  talos_version      = "1.13.9"
  kubernetes_version = "1.36.3"
}
proxmox { hosts = ["a"] }
network "lan" {
  cidr    = "10.0.0.0/24"
  gateway = "10.0.0.1"
}
control_plane "cp" {
  count    = 1
  first_ip = 10
}
`

// outcome is all that talosgen shows of a spec, and writes for it.
type outcome struct {
	problems             []diag.Record
	printed              string
	module, mergedConfig string
}

// renderWith adds text to the spec, from line 14 on. Any other file that it reads has the patch.
func renderWith(t *testing.T, text, patch string) outcome {
	t.Helper()
	read := func(name string) ([]byte, error) {
		if content, ok := map[string]string{"cluster.hcl": oneNode + text + "\n", "p.yaml": patch}[name]; ok {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}
	var diags diag.List
	diags.Ignore("unknown-flag") // extraConfig stands for any free-form map here
	var printed strings.Builder
	p, files, err := project.Render(project.Paths{Spec: "cluster.hcl", Lock: "cluster.lock.hcl", Module: "tofu"}, read, &diags)
	if err := diags.Print(&printed, diag.Style{}); err != nil {
		t.Fatal(err)
	}
	o := outcome{problems: diags.Records(), printed: printed.String()}
	if err != nil {
		return o
	}
	for _, content := range files {
		o.module += string(content)
	}
	cfg, err := p.Configs.Merged(p.Cluster.Nodes[0])
	if err != nil {
		t.Fatal(err)
	}
	shown, err := machineconfig.Redact(cfg)
	if err != nil {
		t.Fatal(err)
	}
	o.mergedConfig = string(shown)
	return o
}

const fromFile = `defaults { patches = ["p.yaml"] }`

func inline(patch string) string {
	return "defaults {\npatches = [<<EOT\n" + strings.NewReplacer("${", "$${", "%{", "%%{").Replace(patch) + "\nEOT\n]\n}"
}

func (o outcome) mustNotLeak(t *testing.T, input string) {
	t.Helper()
	for where, text := range map[string]string{"printed": o.printed + fmt.Sprint(o.problems), "in the module": o.module, "in the config shown": o.mergedConfig} {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is %s for\n%s\n%s", where, input, o.printed)
		}
	}
}

const registry = "machine:\n  registries:\n    config:\n      r.example.net:\n        auth:\n          username: u\n          password: "

func TestNoSecretLeaksHoweverYAMLReadsIt(t *testing.T) {
	places := []string{
		registry + "@",
		"machine:\n  env:\n    API_TOKEN: @",
		"machine:\n  kubelet:\n    extraConfig:\n      password: @",
		"machine:\n  ca:\n    key: @",
		"apiVersion: v1alpha1\nkind: RegistryAuthConfig\nname: r.example.net\nauth: @",
		"machine: {registries: {config: {r: {auth: {username: u, password: @}}}}}",
		"machine: {env: {API_TOKEN: @}}",
	}
	values := []string{
		"@", "[@", "[@]", "[a]@", "{@", "{@}", "{@: a}", "{a: @}", "|@", ">@", "*@", "&@", "&@ a", "!@", "!!@", "!@ a", "!<@", "!a!@", "!!int @", "!!binary @-",
		"%@", "`@", "`a`@`", "#@", "# @", "?@", "? @", "-@", "- @", ",@", "a,@", "a: @", "@: a", "]@", "}@", "'@", "'a'@", `"@`, `"\@"`, "\t@", "a\t@",
		"\n>@", "\n>[@", "\n>- @", "\n>@: a", "\n>#@", "\n@", "|\n>@", "|\n@", "\n\t@",
	}
	for _, place := range places {
		for _, value := range append(values, "at@") {
			value = strings.NewReplacer("at@", "@"+secret, "@", secret, "\n>", "\n            ").Replace(value)
			patch := strings.Replace(place, "@", value, 1)
			renderWith(t, fromFile, patch).mustNotLeak(t, patch)
			// Where any value may stand, a map can be meant, so it is copied with a warning.
			o := renderWith(t, inline(patch), "")
			if isMap := strings.Contains(value, ": "); isMap && strings.Contains(o.printed, "Patch may hold a secret") {
				o.module = ""
			}
			o.mustNotLeak(t, inline(patch))
		}
	}
}

func TestNoSecretLeaksHoweverTheFileIsSaved(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for _, value := range []string{"", "[", "*", "#", "!", "&"} {
		patch := registry + value + secret + "\n"
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(patch))
		for _, saved := range []string{crlf(patch), "\ufeff" + patch, utf16} {
			renderWith(t, fromFile, saved).mustNotLeak(t, patch)
		}
	}
}

func TestAFaultHasItsLineCauseAndRemedy(t *testing.T) {
	for _, c := range []struct {
		patch         string
		line          int
		cause, remedy string
	}{
		{registry + "[@\n\n# end", 7, "did not find expected ',' or ']'", "needs single quotes"},
		{registry + "{@\n\n# end", 7, "did not find expected ',' or '}'", "needs single quotes"},
		{registry + "'@\n\n# end", 7, "quoted scalar", "needs single quotes"},
		{registry + "|@", 7, "block scalar", "needs single quotes"},
		{registry + "*@", 7, "begins with *, and names no anchor", "needs single quotes"},
		{registry + "[@]", 7, "needs text at machine.registries.config.r.example.net.auth.password.", "needs single quotes"},
		{registry + "#@", 7, "takes it for a comment", "single quotes"},
		{registry + "!@", 7, "drops its first word", "single quotes"},
		{registry + "&@", 7, "drops its first word", "single quotes"},
		{registry + "a\n          password: @", 8, "written twice", "Merge"},
		{registry + "a\n          @: b", 8, "Unknown field in machine.registries.config.r.example.net.auth ", "not shown"},
		{strings.Replace(registry, "password", "pasword", 1) + "@", 7, "auth.pasword", `Did you mean "password"?`},
		{"machine:\n  env: {API_TOKEN: a,@}", 2, "at a comma", "single quotes"},
		{"machine:\n  env: {API_TOKEN:@}", 2, "part of its key", "space after the colon"},
		{"machine:\n  sysctls:\n    a: b\n   token: @", 4, "did not find expected key", "indentation"},
		{"machine:\n\ttoken: @", 2, "cannot start any token", "tabs"},
		{"```yaml\nmachine: {token: @}\n```", 1, "cannot start any token", "backticks"},
		{"machine:\n  certSANs: @", 2, "needs a list at machine.certSANs", "Correct the value"},
		{"machine:\n  kubelet: @", 2, "needs a map at machine.kubelet", "Correct the value"},
		{"machine:\n  time:\n    disabled: @", 3, "needs true or false", "Correct the value"},
		{"cluster:\n  controlPlane:\n    endpoint: https://u:%@", 3, "value of cluster.controlPlane.endpoint", "reference"},
		{"# a comment\n\ntoken: @", 3, "has no kind", "Add one"},
		{"machine: {}\n---\nmachine: {token: @}", 3, "already", "Merge the two"},
		{"machine: {}\n---\n@", 3, "neither a map nor a list", "Begin it with"},
		{`[{"op": "add", "value": *@}]`, 1, "names no anchor", "needs single quotes"},
		{"machine:\n  nodeLabels:\n    token: '@ !'", 1, "REDACTED", "Correct the patch"},
		{"machine:\n  files:\n    - content: password=@\n      $patch: delete", 1, "lookup failed", "Only what exists"},
	} {
		patch := strings.ReplaceAll(c.patch, "@", secret)
		o := renderWith(t, fromFile, patch)
		o.mustNotLeak(t, patch)
		if len(o.problems) != 1 {
			t.Errorf("want one problem for\n%s\ngot\n%s", patch, o.printed)
			continue
		}
		words := o.problems[0].Summary + " " + o.problems[0].Detail
		if !strings.Contains(o.printed, fmt.Sprintf("  on p.yaml line %d\n\n", c.line)) || !strings.Contains(words, c.cause) || !strings.Contains(words, c.remedy) {
			t.Errorf("want line %d, %q and %q for\n%s\ngot\n%s", c.line, c.cause, c.remedy, patch, o.printed)
		}
	}
}

func TestAPatchInTheSpecIsNotQuoted(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
	}{
		{`defaults { patches = [{ machine = { ca = { key = "@-" } } }] }`, 14},
		{`defaults { patches = [{ machine = { token = @ } }] }`, 14},
		{`defaults { patches = [{ machine = { token = @(1) } }] }`, 14},
		{`defaults { patches = [{ machine = { token = "a"@" } }] }`, 14},
		{`defaults { patches = ["machine: {token: a${@}}"] }`, 14},
		{`defaults { patches = ["machine: {token: a%{@}}"] }`, 14},
		{`defaults { patches = ["token:@"] }`, 14},
		{`defaults { patchs = ["key: @"] }`, 14},
		{`defaults { patches = [yamldecode(file("p.yaml"))] }`, 14},
		{`defaults { patches = [templatefile("p.yaml", {})] }`, 14},
		{"defaults {\npatches = [{\nmachine = {\n}\nkey = ]@\n}]\n}", 18},
		{"locals {\na = @\nb = { machine = { token = local.a } }\n}\ndefaults { patches = [local.b] }", 15},
		{"locals {\na = \"@\n}\ndefaults { patches = [local.a] }", 15},
		{"secret \"s\" {\nfrom_env = { a = \"A\" }\ndata = [\"@\"]\n}", 16},
		{"secret \"s\" {\nfrom_env = { a = @ }\n}", 15},
	} {
		text := strings.ReplaceAll(c.text, "@", secret)
		o := renderWith(t, text, registry+"*"+secret+" ${"+secret+"}")
		o.mustNotLeak(t, text)
		if len(o.problems) == 0 || o.problems[0].Line != c.line || o.problems[0].Source != "" {
			t.Errorf("want line %d without its text for\n%s\ngot\n%s", c.line, text, o.printed)
		}
	}
	for _, text := range []string{fromFile + "\nworkers \"w\" { count = many }", fromFile + "\nworkers \"w\" { count = ] }"} {
		if o := renderWith(t, text, "machine: {}"); !strings.Contains(o.printed, `15: workers "w" { count =`) {
			t.Errorf("the line after a patch is not quoted:\n%s", o.printed)
		}
	}
}

func TestAParserDoesNotRepeatASecretOfAnotherFile(t *testing.T) {
	for _, text := range []string{
		`manifest "m" { content = file("p.yaml") }`,
		`addon "cilium" { values = yamldecode(file("p.yaml")) }`,
	} {
		for _, sign := range []string{"*", "!", "[", "|"} {
			o := renderWith(t, text, "kind: Secret\nstringData:\n  password: "+sign+secret)
			if o.mustNotLeak(t, text+" with "+sign); len(o.problems) == 0 {
				t.Errorf("no problem for %s with %s", text, sign)
			}
		}
	}
}

func TestWhichPatchesAreCopied(t *testing.T) {
	type fate string
	const copied, warned, inPlace, refused fate = "copied", "copied with a warning", "read in place", "refused"
	fateOf := func(o outcome) fate {
		switch {
		case o.module == "":
			return refused
		case strings.Contains(o.module, `"../p.yaml"`):
			return inPlace
		case len(o.problems) > 0:
			return warned
		}
		return copied
	}
	const kubelet, file = "machine:\n  kubelet:\n    extraConfig:\n      ", "machine:\n  files:\n    - op: create\n      path: /var/a\n      content: |\n        "
	for _, c := range []struct {
		patch          string
		asFile, inSpec fate
	}{
		{"machine:\n  sysctls: {a: b} # a comment", copied, copied},
		{kubelet + "plugin: {authorization: {mode: Webhook}}", copied, copied},
		{kubelet + "automountServiceAccountToken: false", copied, copied},
		{kubelet + "tolerations: [{key: a,b}, {key:c}]", copied, copied},
		{file + "password: $PASSWORD", copied, copied},
		{registry + `""`, copied, copied},
		{"machine:\n  sysctls: {a: b}\n  # token: " + secret, inPlace, copied},
		{file + "password: [" + secret, inPlace, warned},
		{file + "# password: " + secret, inPlace, warned},
		{kubelet + "password: [" + secret + "]", inPlace, refused},
		{kubelet + "password: 20261229", inPlace, refused},
		{registry + "!" + secret, inPlace, refused},
	} {
		if o := renderWith(t, fromFile, c.patch); fateOf(o) != c.asFile {
			t.Errorf("as a file, this is %s, want %s:\n%s\n%s", fateOf(o), c.asFile, c.patch, o.printed)
		}
		o := renderWith(t, inline(c.patch), "")
		if fateOf(o) != c.inSpec || c.inSpec == copied && strings.Contains(o.module, secret) {
			t.Errorf("in the spec, this is %s, want %s without a secret:\n%s\n%s", fateOf(o), c.inSpec, c.patch, o.printed)
		}
	}
}
