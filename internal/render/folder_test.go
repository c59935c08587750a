package render

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func moduleOf(contents map[string]string) Files {
	files := Files{}
	for name, content := range contents {
		files.add(name, []byte(content))
	}
	return files
}

var (
	before = moduleOf(map[string]string{tfvarsFile: "1", "boot.tf": "1", "same.tf": "1", "gone.tf": "1", "patches/a.yaml": "1", "patches/user/gone.yaml": "1"})
	after  = moduleOf(map[string]string{tfvarsFile: "2", "boot.tf": "2", "same.tf": "1", "added.tf": "2", "patches/a.yaml": "2", "manifests/added.yaml": "2"})
)

func write(t *testing.T, dir string, files Files) {
	t.Helper()
	folder, err := Open(dir)
	check(t, err)
	defer folder.Close()
	edits, err := Compare(dir, files)
	check(t, errors.Join(err, folder.Apply(edits)))
}

// read gives a folder as tofu sees it, and counts the links and empty files that it sees past.
func read(t *testing.T, dir string) (files Files, traces int) {
	t.Helper()
	files = Files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == WorkDir {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if len(content) > 0 {
			files[name] = content
		}
		if len(content) == 0 || !entry.Type().IsRegular() {
			traces++
		}
		return err
	}))
	return files, traces
}

func TestAKillLeavesTheOldModuleOrTheNew(t *testing.T) {
	state := Files{"terraform.tfstate": []byte("the state")}
	withState := func(files Files) Files {
		all := maps.Clone(files)
		maps.Copy(all, state)
		return all
	}
	for done, ended := 0, false; !ended; done++ {
		dir, lock := t.TempDir(), filepath.Join(t.TempDir(), "lock")
		write(t, dir, withState(before))
		edits, err := Compare(dir, after)
		check(t, err)
		steps := (&swap{dir: dir}).steps(append(edits, Edit{Path: lock, New: []byte("new"), Precious: true}))
		for _, step := range steps[:done] {
			check(t, step())
		}
		ended = done == len(steps)

		left, traces := read(t, dir)
		_, noLock := os.Stat(lock)
		if isOld, isNew := cmp.Equal(withState(before), left), cmp.Equal(withState(after), left); isNew && noLock != nil || !isNew && (!isOld || ended) {
			t.Fatalf("after %d steps the lock has %v, and the module %q", done, noLock, left)
		}
		if _, err := Compare(dir, after); traces > 0 && err == nil {
			t.Errorf("after %d steps, a check would pass the links", done)
		}
		folder, err := Open(dir)
		check(t, err)
		check(t, folder.Close())
		if tidied, traces := read(t, dir); !cmp.Equal(left, tidied) || traces > 0 {
			t.Errorf("after %d steps, the next run makes it %q with %d links", done, tidied, traces)
		}
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, before)
	folder, err := Open(dir)
	check(t, err)
	defer folder.Close()
	edits, err := Compare(dir, after)
	check(t, err)
	err = folder.Apply(append(edits, Edit{Path: filepath.Join(dir, "same.tf", "lock"), New: []byte("new"), Precious: true}))
	if left, traces := read(t, dir); err == nil || traces > 0 || !cmp.Equal(before, left) {
		t.Errorf("error %v, %d links, files %q", err, traces, left)
	}
}

func TestALinkToTheModuleStays(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "tofu")
	check(t, os.Symlink(dir, link))
	write(t, link, before)
	write(t, link, after)
	if left, traces := read(t, link); traces > 0 || !cmp.Equal(after, left) {
		t.Errorf("%d links, files %q", traces, left)
	}
}

func TestALinkedFolderWithinIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Symlink(t.TempDir(), filepath.Join(dir, "patches")))
	if _, err := Compare(dir, before); err == nil || !strings.Contains(err.Error(), "remove the link") {
		t.Errorf("got %v", err)
	}
}

func TestWhatAKillLeftIsRemoved(t *testing.T) {
	dir, beside := t.TempDir(), t.TempDir()
	write(t, dir, before)
	edits, err := Compare(dir, after)
	check(t, err)
	for _, step := range (&swap{dir: dir}).steps(edits)[:1+len(edits)] {
		check(t, step())
	}
	check(t, os.RemoveAll(filepath.Join(dir, WorkDir))) // as "git clean" does
	write(t, dir, before)
	if left, traces := read(t, dir); traces > 0 || !cmp.Equal(before, left) {
		t.Errorf("%d links, files %q", traces, left)
	}

	check(t, os.WriteFile(filepath.Join(beside, ".tmp-lock123"), nil, 0o666))
	check(t, os.WriteFile(filepath.Join(beside, ".tmp-locket"), []byte("mine"), 0o666))
	check(t, writeLock(Edit{Path: filepath.Join(beside, "lock"), New: []byte("new")}))
	if left, traces := read(t, beside); traces > 0 || len(left) != 2 {
		t.Errorf("%d empty files, and %q", traces, left)
	}
}

func TestOneProcessAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(dir)
	check(t, err)
	defer first.Close()
	if _, err := Open(dir); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v, want ErrBusy", err)
	}
}
