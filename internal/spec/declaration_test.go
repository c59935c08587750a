package spec

import (
	"reflect"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

// TestDeclarations finds a field that was added without all that a setting needs.
func TestDeclarations(t *testing.T) {
	var check func(block reflect.Type)
	check = func(block reflect.Type) {
		for _, f := range fieldsOf(block) {
			name := block.Name() + "." + f.Name
			if !strings.HasSuffix(f.Doc, ".") {
				t.Errorf("%s: the doc tag must be a sentence", name)
			}
			if f.Body != nil {
				check(f.Body)
				continue
			}
			s := f.in(reflect.New(block).Elem())
			if typeName := s.typeName(); typeName == "" || strings.HasSuffix(typeName, " of s") {
				t.Errorf("%s: its type is not in typeNames", name)
			}
			if f.Default == "" {
				continue
			}
			if s.setDefault(f); s.String() != f.Default {
				t.Errorf("%s: the default %q reads as %q", name, f.Default, s)
			}
		}
	}
	check(reflect.TypeFor[Spec]())
}

func spelled[T any](text string) string {
	v := Value[T]{Source: Source{state: stated}}
	if parseScalar(&v.Val, cty.StringVal(text), new(field)) != nil {
		return "error"
	}
	return v.String()
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		read  func(string) string
		want  string
		texts []string
	}{
		{spelled[Size], "8GiB", []string{"8GiB", "8192 MiB", "8G", "8gb", " 8 gb ", "8Gi", "8\u00a0GB", "8.0G", "8388608KiB"}},
		{spelled[Size], "1536MiB", []string{"1.5GiB"}},
		{spelled[Size], "error", []string{"8", "8,5G", "-8G", "8 giga", "G", "0.0001G", "1e3G", "999999999999999999999T"}},
		{spelled[int], "4", []string{"4", " 4 ", "04", "+4"}},
		{spelled[bool], "true", []string{"true", "True", "YES"}},
		{spelled[Subnet], "192.168.1.0/24", []string{"192.168.1.1/24", " 192.168.1.0 / 24"}},
		{spelled[IPv4], "error", []string{"192.168.001.010", "192.168.1", "::1", "0.0.0.0", "192.168.1.1/24"}},
		{spelled[MAC], "bc:24:11:2e:c8:01", []string{"BC:24:11:2E:C8:01", "bc-24-11-2e-c8-01", "bc24.112e.c801"}},
		{spelled[CPUType], "x86-64-v2-AES", []string{"X86-64-V2-aes"}},
		{spelled[Taint], "a=b:NoSchedule", []string{"a = b : noschedule"}},
		{spelled[APIEndpoint], "https://k8s.example.net:6443", []string{"k8s.example.net", "HTTPS://K8s.Example.net/", "k8s.example.net.:6443"}},
		{spelled[APIEndpoint], "https://[fd00::1]:6443", []string{"fd00::1", "[fd00::1]:6443"}},
		{spelled[APIEndpoint], "error", []string{"", "https://", "a b", "k8s:0", "k8s:99999", "k8s/api", "192.168.1.300"}},
		{spelled[ProxmoxEndpoint], "https://pve:8006", []string{"pve", "pve:8006", "https://pve", "https://pve:8006/api2/json/", "https://pve:8006/#v1:0:18:4:::::::"}},
		{spelled[FactoryURL], "https://factory.talos.dev", []string{"factory.talos.dev", "https://Factory.talos.dev/"}},
	} {
		for _, text := range c.texts {
			if got := c.read(text); got != c.want {
				t.Errorf("%q reads as %s, want %s", text, got, c.want)
			}
		}
	}
}
