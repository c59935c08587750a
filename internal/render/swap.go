package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A swap changes many files of a module at one stroke. The folder cannot be exchanged as a whole,
// since the state lives in it. So each file first becomes a link, through a pointer, to a copy of
// itself. One rename turns the pointer to the new contents, and these then take the links' places.
// An empty file stands for none, since tofu reads past it.
type swap struct {
	dir string
	// linked is false for a first render, and on a file system without links. The files are then
	// renamed one after another.
	linked bool
}

// A swap's own folder, and what it has there.
const (
	swapDir = "swap"
	oldSide = "old"
	newSide = "new"
	pointer = "now"
)

func (s *swap) path(parts ...string) string {
	return filepath.Join(s.dir, WorkDir, swapDir, filepath.Join(parts...))
}

// on gives a file's place on one side.
func (s *swap) on(side string, e Edit) string {
	name, _ := filepath.Rel(s.dir, e.Path) // Compare joined them
	return s.path(side, name)
}

func (s *swap) isLinked() bool {
	_, err := os.Lstat(s.path(pointer))
	return err == nil
}

// steps lists the work. Only those up to the lock's need space on the disk.
func (s *swap) steps(edits []Edit) (steps []func() error) {
	files := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Precious })
	each := func(edits []Edit, do func(Edit) error) {
		for _, e := range edits {
			steps = append(steps, func() error { return do(e) })
		}
	}
	steps = append(steps, func() error { return s.stage(files) })
	each(files, s.link)
	each(slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !e.Precious }), writeLock)
	steps = append(steps, s.turn)
	each(files, func(e Edit) error { return put(s.on(newSide, e), e.Path, e.New == nil) })
	return append(steps, func() error { return os.RemoveAll(s.path()) })
}

func (s *swap) stage(files []Edit) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.path(oldSide), 0o777); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(s.dir, tfvarsFile)); err == nil || KindOf(s.dir) == Child {
		s.linked = os.Symlink(oldSide, s.path(pointer)) == nil && os.Symlink(newSide, s.path("next")) == nil
	}
	write := func(path string, content []byte) error {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return os.WriteFile(path, content, 0o666)
	}
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for _, e := range files {
		writers.Go(func() error { return write(s.on(newSide, e), e.New) })
		if s.linked {
			writers.Go(func() error { return write(s.on(oldSide, e), e.raw) })
		}
	}
	return writers.Wait()
}

func (s *swap) link(e Edit) error {
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o777); err != nil || !s.linked {
		return err
	}
	target, err := filepath.Rel(filepath.Dir(e.Path), s.on(pointer, e))
	if err == nil {
		err = os.Symlink(target, s.path("link"))
	}
	if err != nil {
		return err
	}
	return os.Rename(s.path("link"), e.Path)
}

// writeLock first removes what a kill has left of an earlier try.
func writeLock(e Edit) error {
	dir, name := filepath.Split(e.Path)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		if strings.TrimRight(entry.Name(), "0123456789") == ".tmp-"+name {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return WriteFile(e.Path, e.New)
}

func (s *swap) turn() error {
	if !s.linked {
		return nil
	}
	return os.Rename(s.path("next"), s.path(pointer))
}

// put moves a file to its place in the module, or empties that place.
func put(from, to string, none bool) error {
	if !none {
		return os.Rename(from, to)
	}
	if err := os.Remove(to); err != nil {
		return err
	}
	if info, err := os.Lstat(filepath.Dir(to)); err == nil && info.IsDir() { // a link would go whatever it leads to
		_ = os.Remove(filepath.Dir(to)) // only an empty folder goes
	}
	return nil
}

// settle ends a swap that was cut short, on the side that the pointer shows.
func (s *swap) settle() error {
	if side, err := os.Readlink(s.path(pointer)); err == nil {
		err := fs.WalkDir(os.DirFS(s.path(side)), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			place := filepath.Join(s.dir, name)
			if target, _ := os.Readlink(place); !strings.HasSuffix(target, filepath.Join(pointer, name)) {
				return nil
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			return put(s.path(side, name), place, info.Size() == 0)
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(s.path())
}
