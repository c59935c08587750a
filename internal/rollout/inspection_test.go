package rollout

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/talos"
)

func TestReadInspection(t *testing.T) {
	version := talos.Version{Major: 1, Minor: 13}
	s := snapshot.New(snapshot.Spec{Name: "homelab", TalosVersion: version, KubernetesVersion: version})
	s.LookedAt = time.Now()
	s.State = snapshot.Answer(s, snapshot.State{Serial: 7})
	text, err := Inspection{decide.Options{Only: []string{"cp"}}, s}.Marshal("v1")
	if err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	edited := bytes.Replace(text, []byte(`"Serial": 7`), []byte(`"Serial": 8`), 1)
	for name, c := range map[string]struct {
		file          []byte
		release, want string
	}{
		"as written":                    {text, "v1", ""},
		"with a BOM and CRLF":           {append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...), "v1", ""},
		"in UTF-16":                     {wide, "v1", ""},
		"of a release with this layout": {text, "v2", ""},
		"of another release":            {edited, "v2", `written by talosgen "v1"`},
		"edited":                        {edited, "v1", "damaged"},
		"cut short":                     {text[:len(text)/2], "v1", "cut short"},
		"empty":                         {nil, "v1", "damaged"},
		"other JSON":                    {[]byte(`{"version": 4}`), "v1", "not a file of"},
		"a list":                        {[]byte(`[1]`), "v1", "not a file of"},
	} {
		got, err := ReadInspection(c.file, c.release)
		if c.want == "" && (err != nil || got.Snapshot.State.Value.Serial != 7 || got.Choices.Only[0] != "cp" || !IsInspection(c.file)) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		} else if c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
