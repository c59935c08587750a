package versions

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

// WithHop gives a spec's text with the version that a hop changes. All else stays as it is, but that UTF-16 becomes UTF-8.
func WithHop(text []byte, from Pair, hop Hop) ([]byte, error) {
	setting, was, is := "talos_version", from.Talos, hop.Talos
	if was == is {
		setting, was, is = "kubernetes_version", from.Kubernetes, hop.Kubernetes
	}
	for _, text := range [][]byte{text, spec.PlainText(text)} {
		if start, end, found := find(text, setting, was); found {
			return slices.Concat(text[:start], []byte(is.String()), text[end:]), nil
		}
	}
	return nil, fmt.Errorf("%s is worked out by an expression, so make it %s yourself", setting, is)
}

// find gives the place of a version in a setting, or in the local that the setting names.
func find(text []byte, setting string, version talos.Version) (start, end int, found bool) {
	assignment := func(name string) string { return `(?m)^[^#/\n]*?\b` + name + `\s*=\s*` }
	if local := regexp.MustCompile(assignment(setting) + `local\.([\w-]+)`).FindSubmatch(text); local != nil {
		setting = string(local[1])
	}
	places := regexp.MustCompile(assignment(setting)+`"\s*[vV]?((?i:`+regexp.QuoteMeta(version.String())+`))\s*"`).FindAllSubmatchIndex(text, -1)
	if len(places) != 1 {
		return 0, 0, false
	}
	return places[0][2], places[0][3], true
}
