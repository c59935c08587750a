package spec

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/diag"
)

func TestFormatKeepsHowAFileIsSaved(t *testing.T) {
	const (
		messy = "# é\nlocals   {\n\ta=1 // one\n      long= <<-EOT  \n     x =   y  \n   EOT\n}\n"
		tidy  = "# é\nlocals {\n  a    = 1 // one\n  long = <<-EOT\n     x =   y  \n   EOT\n}\n"
	)
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(s))
			return s
		}
	}
	check := func(name, text, want string) {
		t.Helper()
		if got, ok := Format("a.hcl", []byte(text), new(diag.List)); !ok || string(got) != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	for name, save := range map[string]func(string) string{
		"plain": strings.Clone, "CRLF": crlf, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"BOM":           func(s string) string { return "\ufeff" + s },
		"Latin-1":       func(s string) string { return strings.ReplaceAll(s, "é", "\xe9") },
		"no last break": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		check(name, save(messy), save(tidy))
		check(name+", formatted", save(tidy), save(tidy))
	}
	mixed := strings.Replace(tidy, "\n", "\r\n", 1)
	check("mixed, formatted", mixed, mixed)
	check("mixed", strings.Replace(messy, "\n", "\r\n", 1), tidy)
}
