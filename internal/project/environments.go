package project

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/spec"
)

// Extending lists the specs that are laid over a file, in its git repository or, outside one, below its folder.
func Extending(base string) (specs []string) {
	wanted, _ := filepath.Abs(base) // it can only fail without a working folder, and then matches none
	found := survey(repositoryOf(filepath.Dir(base)))
	for _, name := range found.specs() {
		if slices.Contains(found.bases[name], wanted) {
			specs = append(specs, name)
		}
	}
	return specs
}

// Environments gives the specs that a file stands for: itself, unless it is only a base of others. For
// one that does not exist, it gives all below its folder.
func Environments(file string) (specs []string) {
	if _, err := os.Stat(file); err != nil {
		specs = survey(filepath.Dir(file)).specs()
	} else if !isLocked(file) {
		specs = Extending(file)
	}
	if len(specs) == 0 {
		return []string{file}
	}
	return specs
}

// family has the files below a folder that are specs or extend others, with the absolute paths of their bases.
type family struct {
	files []string
	bases map[string][]string
}

func survey(root string) family {
	found := family{bases: map[string][]string{}}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error { // what cannot be read has no spec for us
		switch {
		case entry == nil:
		case entry.IsDir() && name != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case strings.EqualFold(filepath.Ext(name), ".hcl") && !strings.HasSuffix(name, ".lock.hcl") && !entry.IsDir():
			found.add(name)
		}
		return nil
	})
	return found
}

func (f *family) add(name string) {
	if text, err := spec.ReadFile(name); err == nil && bytes.Contains(spec.PlainText(text), []byte(spec.ExtendsName)) {
		for _, base := range spec.Bases(filepath.ToSlash(name), Paths{Spec: name}.Disk) {
			abs, _ := filepath.Abs(filepath.Join(filepath.Dir(name), filepath.FromSlash(base)))
			f.bases[name] = append(f.bases[name], abs)
		}
	}
	if len(f.bases[name]) > 0 || isLocked(name) {
		f.files = append(f.files, name)
	}
}

// specs leaves out the files that others extend, unless a lock shows that they are clusters too.
func (f family) specs() []string {
	return slices.DeleteFunc(slices.Clone(f.files), func(name string) bool {
		abs, _ := filepath.Abs(name)
		return !isLocked(name) && slices.ContainsFunc(f.files, func(other string) bool { return slices.Contains(f.bases[other], abs) })
	})
}

func isLocked(file string) bool {
	_, err := os.Stat(Locate(file, "").Lock)
	return err == nil
}

// repositoryOf gives the top of the git repository that has a folder, or else that folder.
func repositoryOf(folder string) string {
	for dir := folder; ; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if abs, err := filepath.Abs(dir); err != nil || abs == filepath.Dir(abs) {
			return folder
		}
	}
}
