package sops

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b.c:\n  - NOTE\n  - ENC\nsops: {mac: ENC}\n---\nd: plain\nsops: {mac: ENC}\n": `yaml a.b.c.0  d ["d"]`,
		`{"a": "ENC", "sops": {"mac": "ENC"}}`:                                               `json a ["a"]`,
		"#ENC\nA=ENC\nsops_mac=ENC\n":                                                        `dotenv A ["A"]`,
		"a: ENC\n":                                                                           "",
		"sops: {mac: plain}\n":                                                               "",
		"[ENC":                                                                               "",
	} {
		var got []string
		if f := Parse([]byte(strings.NewReplacer("{mac: ENC}", `{mac: "ENC[AES256_GCM,data:a,type:str]"}`, "ENC", "ENC[AES256_GCM,data:a,type:str]", "NOTE", "ENC[AES256_GCM,data:a,type:comment]").Replace(text))); f != nil {
			got = append(got, f.format)
			for _, entry := range Entries(f.Documents) {
				got = append(got, entry.Key, entry.Extract)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
