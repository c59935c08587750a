package project

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/spec"
)

const chartBlock = "chart \"app\" {\nrepository = \"https://charts.example.net\"\nversion = \"1.0.0\"\n# chart\n}\n"

func chartWith(lines string) string {
	return diffSpec + strings.Replace(chartBlock, "# chart", lines, 1)
}

func TestDiffGivesAChartOneLine(t *testing.T) {
	for want, c := range map[string][2]string{
		"chart app: none → 1.0.0 (installed in app)":             {diffSpec, chartWith("")},
		"chart app: removed from app; its CRDs and volumes stay": {chartWith(""), diffSpec},
		"chart app: 1.0.0 → 2.0.0":                               {chartWith(""), strings.Replace(chartWith(""), `"1.0.0"`, `"2.0.0"`, 1)},
		`chart app: 1.0.0 (a.b: 1 → 2, c: none → ["x"])`:         {chartWith("values = { a = { b = 1, same = 1 } }"), chartWith(`values = { a = { b = 2, same = 1 }, c = ["x"] }`)},
		"chart app: 1.0.0 (db.secret)":                           {chartWith(""), chartWith(`values = { db = { secret = "maybe" } }`)},
		"chart app: no longer kept up to date, and stays":        {chartWith(""), chartWith(`manage = "never"`)},
		"addon metrics-server: 3.13.1 (replicas: none → 2)":      {diffSpec + `addon "metrics-server" {}`, diffSpec + `addon "metrics-server" { values = { replicas = 2 } }`},
	} {
		report, _ := diffOf(t, c[0], c[1])
		if got := fmt.Sprint(report.Other); got != "["+want+"]" || len(report.Nodes) > 0 || (report.Worst() == spec.Destroy) != strings.Contains(want, "removed") {
			t.Errorf("got %s with %d nodes and the effect %s, want %s", got, len(report.Nodes), report.Worst(), want)
		}
	}
}

func TestValuesFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "a: {b: 1, c: é}\nenabled: yes\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, text := range []string{plain, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", "  \r\n"), utf16, "---\n# first\n---\na: {b: 1}\n---\na: {c: é}\nenabled: yes"} {
		f := folder{"cluster.hcl": chartWith("values_files = [\"one.yaml\", \"two.yaml\"]\nvalues = { last = 2 }"), "one.yaml": "a: {b: 0}\nlast: 1", "two.yaml": text}
		_, files, problems := f.render()
		if got := string(files["charts/values/app.yaml"]); !strings.HasSuffix(got, "\na:\n  b: 1\n  c: é\nenabled: true\nlast: 2\n") {
			t.Errorf("%q gives:\n%s%s", text, got, problems)
		}
	}
	for text, want := range map[string]string{
		"a:\n\tb: hunter2": "line 2 is not valid YAML", "- hunter2": "not a map",
		"db: {password: hunter2}": "hold a secret at db.password", "env: [{name: DB_PASSWORD, value: hunter2}]": "at env.value", "apiToken: hunter2": "at apiToken",
	} {
		f := folder{"cluster.hcl": chartWith(`values_files = ["v.yaml"]`), "v.yaml": text}
		if _, _, problems := f.render(); !strings.Contains(strings.Join(strings.Fields(problems), " "), want) || strings.Contains(problems, "hunter2") {
			t.Errorf("%q gives:\n%s", text, problems)
		}
	}
}

func TestAPlaceholderIsNoSecret(t *testing.T) {
	f := folder{"cluster.hcl": chartWith(`values_files = ["v.yaml"]`), "v.yaml": "a: {password: '${DB_PASSWORD}'}\nenv: [{name: PASSWORD, value: $(OTHER)}]"}
	if p, _, problems := f.render(); p == nil {
		t.Error(problems)
	}
}

func TestTheOrderOfReleases(t *testing.T) {
	text := chartWith(`after = ["zoo", "flux"]`) + strings.Replace(chartBlock, "app", "zoo", 1) + "addon \"flux\" {}\naddon \"metrics-server\" {}"
	p, _, problems := folder{"cluster.hcl": text}.render()
	if p == nil {
		t.Fatal(problems)
	}
	var owners []string
	for _, r := range p.Configs.Addons.Releases {
		owners = append(owners, r.Owner)
	}
	if got := strings.Join(owners, " "); got != "zoo flux app metrics-server" {
		t.Errorf("got %s", got)
	}
}

func TestTheLockKeepsDigestsAndInlineAddons(t *testing.T) {
	f := folder{"cluster.hcl": chartWith("") + "addon \"metrics-server\" {}\n"}
	lockOf := func(isInline bool) string {
		t.Helper()
		p, files, problems := f.render()
		if p == nil {
			t.Fatal(problems)
		}
		if strings.Contains(string(files["terraform.tfvars"]), "metrics-server") != isInline || strings.Contains(string(files["charts/releases.tf"]), "metrics-server") == isInline {
			t.Errorf("with this lock, want inline = %t:\n%s", isInline, f["cluster.lock.hcl"])
		}
		return string(p.Cluster.Lock())
	}
	fresh := lockOf(false)
	pin := "\nchart \"app\" {\n  source  = \"https://charts.example.net/app\"\n  version = \"0.9.0\"\n  digest  = \"sha256:" + strings.Repeat("a", 64) + "\"\n}\n"
	first := strings.Replace(fresh, "format          = 2", "format          = 1", 1)
	listed := strings.Replace(fresh, "\n\nnode", "\ninline_addons   = [\"metrics-server\"]\n\nnode", 1) + pin
	for lock, isInline := range map[string]bool{fresh + pin: false, first: true, listed: true} {
		if f["cluster.lock.hcl"] = lock; lockOf(isInline) != lock {
			t.Errorf("a render changes:\n%s", lock)
		}
	}

	f["cluster.lock.hcl"] = first
	p, _, _ := f.render()
	if files, err := p.MoveAddons(); err != nil || string(p.Cluster.Lock()) != fresh || files["charts/values/metrics-server.yaml"] == nil {
		t.Errorf("after the move: %v\n%s", err, p.Cluster.Lock())
	}

	f["cluster.hcl"], f["cluster.lock.hcl"] = strings.Replace(f["cluster.hcl"], `chart "app"`, `chart "other"`, 1), fresh+pin
	if lockOf(false) != fresh {
		t.Error("the digest of a chart that is gone is kept")
	}
}

func TestWhatCiliumGets(t *testing.T) {
	const crd = `manifest "crd" { content = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: g.io, names: {kind: K}, versions: [{name: v1, served: true}]}}" }`
	for version, api := range map[string]string{"1.17.9": "cilium.io/v2alpha1", "1.18.0": "cilium.io/v2"} {
		_, files, problems := folder{"cluster.hcl": diffSpec + crd + fmt.Sprintf("\naddon \"cilium\" {\nversion = %q\nload_balancer_ips = [\"10.0.0.240/28\"]\napi_versions = [\"x.io/v1\"]\n}", version)}.render()
		if got := string(files["manifests/talosgen-4-cilium.yaml"]); !strings.Contains(got, api+"\nkind: CiliumLoadBalancerIPPool") {
			t.Errorf("%s gets:\n%s%s", version, got, problems)
		}
		if got := strings.Join(strings.Fields(string(files["terraform.tfvars"])), " "); !strings.Contains(got, `api_versions = [ "g.io/v1", "g.io/v1/K", "x.io/v1", ]`) {
			t.Errorf("its APIs are not in:\n%s", got)
		}
	}
}
