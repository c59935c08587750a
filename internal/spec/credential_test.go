package spec

import "testing"

func TestPasswordInText(t *testing.T) {
	for text, want := range map[string]bool{
		"postgres://u:hunter22@db/x":           true,
		"postgres://u:a/hunter22@db/x":         true,
		"postgres://u[1]:hunter22@db/x":        true,
		"postgres://u@db:5432/x":               false,
		"oci://mirror:5000/chart@sha256:ab":    false,
		"oci://[fd00::1]:5000/chart@sha256:ab": false,
	} {
		if got := passwordInText.MatchString(text); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}
