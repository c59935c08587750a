package secret

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/talosgen/talosgen/internal/diag"
)

func refer(t *testing.T, r References, env string) string {
	t.Helper()
	mark, err := r.Refer(Source{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	return string(mark)
}

func TestAnyValueStaysText(t *testing.T) {
	r := References{}
	mark := refer(t, r, "A")
	values := []string{"true", "0123", "1e3", "null", "~", " a ", "a\nb: c", "a\r\n", `\`, `"`, "'", "a: b", "a #b", "ü\u2028", mark, "---", "<<"}
	for _, sign := range "!&*-?|>%@`#,[]{}:=$" {
		values = append(values, string(sign), string(sign)+"abc", string(sign)+" abc")
	}
	for _, written := range []string{"a: MARK", "a: 'MARK'", `a: "MARK"`, "{a: MARK}", "a: |-\n  MARK", "a: MARK # MARK", "a: !!int MARK", `{"a": "` + Escaped(mark) + `"}`} {
		quoted := QuoteWritten([]byte(strings.ReplaceAll(written, "MARK", mark)))
		for _, value := range values {
			filled, _ := r.Fill(string(quoted), Values{"env_A": value})
			var got map[string]yaml.Node
			if err := yaml.Unmarshal([]byte(filled), &got); err != nil || len(got) != 1 || got["a"].Value != value || got["a"].Tag != "!!str" {
				t.Errorf("%q in %q gives %q, %v", value, written, filled, err)
			}
		}
	}
}

func TestAnInlineManifestIsYAMLToo(t *testing.T) {
	r := References{}
	const value = "*a: \"b\"\n"
	filled, _ := r.Fill(string(Quote([]byte("contents: 'key: "+refer(t, r, "A")+"'"))), Values{"env_A": value})
	var outer struct{ Contents string }
	var inner struct{ Key string }
	if yaml.Unmarshal([]byte(filled), &outer) != nil || yaml.Unmarshal([]byte(outer.Contents), &inner) != nil || inner.Key != value {
		t.Errorf("got %s", filled)
	}
}

func TestFunctionsOfASecret(t *testing.T) {
	r := References{}
	mark := refer(t, r, "A")
	text := string(r.Derive(Base64Encode, "u:"+mark)+" "+r.Derive(URLEncode, mark)) + " secret~unknown~"
	if got, err := r.Fill(text, Values{"env_A": "a&b"}); got != "dTphJmI= a%26b secret~unknown~" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if sources := r.Sources(text); len(sources) != 1 || sources[0].Env != "A" {
		t.Errorf("the sources are %v", sources)
	}
	if _, err := r.Fill(string(r.Derive(Base64Decode, mark)), Values{"env_A": "a&b"}); err == nil || !strings.Contains(err.Error(), "from A, which is not the base64") {
		t.Errorf("got %v", err)
	}
}

func TestRead(t *testing.T) {
	t.Setenv("A", "pass word/1")
	t.Setenv("TF_VAR_env_B", "second")
	t.Setenv("C", "")
	values, err := Read(t.Context(), []Source{{Env: "A"}, {Env: "B"}, {Env: "C"}, {Env: "TALOSGEN_NO_SUCH"}})
	if values["env_A"] != "pass word/1" || values["env_B"] != "second" || err == nil || strings.Count(err.Error(), "which is not set") != 2 {
		t.Errorf("got %v, %v", values, err)
	}
	if got := diag.Scrub(`pass word/1, pass+word%2F1, cGFzcyB3b3JkLzE= and "second" for a second`); got != "***********, *************, **************** and ******** for a second" {
		t.Errorf("a message is %s", got)
	}
}
