package render

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
)

// WorkDir is talosgen's own folder within a module. The module's .gitignore has it.
const WorkDir = ".talosgen"

// Folder is a module's folder, held by this process alone.
type Folder struct {
	Dir  string
	lock *flock.Flock
}

// ErrBusy means that another talosgen holds the folder.
var ErrBusy = errors.New("another talosgen is working there: wait until it ends")

// Open makes the folder if need be, and takes it. The system lets go of it when the process dies.
func Open(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, WorkDir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, WorkDir, "lock"))
	if ok, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !ok {
		return nil, ErrBusy
	}
	return &Folder{dir, lock}, nil
}

// Close lets go of the folder.
func (f *Folder) Close() error { return f.lock.Close() }

// Apply carries out edits. It writes every new content beside its place before it moves any, so a
// full disk changes nothing, and a reader never sees half a file.
func Apply(edits []Edit) error {
	for _, e := range edits {
		if e.Foreign {
			return fmt.Errorf("%s is in the way and lacks talosgen's first line, so it may be yours: rename or delete it, or choose another folder with -o", e.Path)
		}
	}
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for _, e := range edits {
		writers.Go(e.stage)
	}
	if err := writers.Wait(); err != nil {
		discard(edits)
		return err
	}
	for i, e := range edits {
		if err := e.commit(); err != nil {
			discard(edits[i:])
			return err
		}
	}
	return nil
}

// WritePrivate replaces a file at one stroke with one that only its owner can read. A link stays a link.
func WritePrivate(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Apply([]Edit{{Path: path, New: append([]byte{}, content...), Precious: true, private: true}})
}

// Undo gives the edits that take back edits which have been applied.
func Undo(edits []Edit) []Edit {
	undo := make([]Edit, len(edits))
	for i, e := range edits {
		undo[len(edits)-1-i] = Edit{Path: e.Path, Old: e.New, New: e.raw}
	}
	return undo
}

// staged is hidden from tofu by its dot, and from git by the module's .gitignore. The name is
// fixed, so the next render reuses what a killed one left.
func (e Edit) staged() string {
	return filepath.Join(filepath.Dir(e.Path), "."+filepath.Base(e.Path)+".new")
}

func (e Edit) stage() error {
	if e.New == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(e.Path), 0o777); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if e.private {
		mode = 0o600
	}
	file, err := os.OpenFile(e.staged(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(e.New); err == nil && e.Precious {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (e Edit) commit() error {
	if e.New != nil {
		return os.Rename(e.staged(), e.Path)
	}
	if err := os.Remove(e.Path); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(e.Path)) // only an empty folder goes
	return nil
}

func discard(edits []Edit) {
	for _, e := range edits {
		_ = os.Remove(e.staged())
	}
}
