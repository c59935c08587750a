package helm

import "testing"

func TestNoValueStaysInAnError(t *testing.T) {
	const values = "key: s3cr3t-text\nshort: ab\nport: 4\nlarge: 1.234567e+06\non: true\nlist: [\"it's\", {deep: \"line one\\nline two\"}]\n"
	for text, want := range map[string]string{
		`at '/key': 's3cr3t-text' does not match pattern`: `at '/key': '(value)' does not match pattern`,
		`Invalid value: "prefix-s3cr3t-text2"`:            `Invalid value: "prefix-(value)2"`,
		`data: czNjcjN0LXRleHQ=`:                          `data: (value)`,
		`unable to use "ab" in a table`:                   `unable to use "(value)" in a table`,
		`a.yaml:4:14: got 4, want 1.4`:                    `a.yaml:4:14: got (value), want 1.4`,
		`got 1,234,567 or 1234567`:                        `got (value) or (value)`,
		`'it\'s' and "line one\nline two" and line two`:   `'(value)' and "(value)" and (value)`,
		`the key must be true`:                            `the key must be true`,
	} {
		if got := withoutValues(text, []byte(values)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnErrorIsOnlyHelmsLastWords(t *testing.T) {
	if got := errorOf("level=WARN msg=x\nError: it failed\nbadly\n\nUse --debug flag to render out invalid YAML\n"); got != "it failed\nbadly" {
		t.Errorf("got %q", got)
	}
}
