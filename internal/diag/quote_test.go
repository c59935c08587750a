package diag

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

// A key is hidden wherever in a large file it stands, and a long line is cut.
func TestQuotes(t *testing.T) {
	for lines := 0; lines < 3*margin/100; lines += 7 {
		text := strings.Repeat(strings.Repeat("#", 99)+"\n", lines) +
			"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("k", 63)+"\n", 50) + "-----END PRIVATE KEY-----\n" + strings.Repeat("é", 9000)
		var l List
		l.AddFile("f", &hcl.File{Bytes: []byte(text)})
		for _, line := range []int{2, 51, 53} {
			l.Errorf(LineOf("f", []byte(text), lines+line), "Wrong", "Mend it.")
		}
		var out strings.Builder
		if err := l.Print(&out, Style{Color: true}); err != nil || strings.Contains(out.String(), "kk") || strings.Count(out.String(), "*") != 2*63 || strings.Count(out.String(), "é") != longestQuote/2 {
			t.Fatalf("after %d lines: %v\n%s", lines, err, &out)
		}
	}
}
