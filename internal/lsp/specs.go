package lsp

import (
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/spec"
)

// specsOf yields each open document that may be a spec, with the specs to check for it. A base is no whole
// spec, so it is checked as part of those that extend it.
func (c *checker) specsOf(open buffers) iter.Seq2[*document, []string] {
	var documents []*document
	extending := map[fileID][]string{}
	for _, id := range slices.Sorted(maps.Keys(open)) {
		d := open[id]
		if d.path == "" || !d.mayBeSpec() {
			continue
		}
		documents = append(documents, d)
		if _, isKnown := c.extending[d.path]; !isKnown {
			c.extending[d.path] = project.Extending(d.path)
		}
		extending[id] = append(extending[id], c.extending[d.path]...)
		// Its extends may not have been saved yet.
		for _, base := range spec.Bases(filepath.ToSlash(d.path), func(name string) ([]byte, error) { return open.read(d.beside(name)) }) {
			if base := idOf(d.beside(base)); base != id {
				extending[base] = append(extending[base], d.path)
			}
		}
	}
	isOnlyBase := func(path string) bool { return len(extending[idOf(path)]) > 0 && !hasLock(path) }
	return func(yield func(*document, []string) bool) {
		for _, d := range documents {
			specs := slices.DeleteFunc(slices.Clone(extending[idOf(d.path)]), isOnlyBase)
			// Files that extend each other in a circle are all bases, and must still get their error.
			if hasLock(d.path) || len(specs) == 0 && d.looksLikeSpec() {
				specs = append(specs, d.path)
			}
			slices.Sort(specs)
			if !yield(d, slices.Compact(specs)) {
				return
			}
		}
	}
}

func hasLock(specPath string) bool {
	_, err := os.Stat(project.Locate(specPath, "").Lock)
	return err == nil
}

// looksLikeSpec tells a spec from the HCL of other tools, which an editor sends too.
func (d *document) looksLikeSpec() bool {
	return strings.EqualFold(filepath.Base(d.path), project.DefaultSpec) || slices.ContainsFunc(outlineOf(d.text), func(w word) bool {
		return w.role == statementName && w.of.parent == nil && slices.Contains([]string{spec.ExtendsName, "cluster", "control_plane", "workers"}, w.text)
	})
}
