// Package git reads files as a revision has them, through the git program.
package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Revision is a commit, seen from a folder of its repository.
type Revision struct {
	dir    string
	prefix string // of dir, from the repository's top
	commit string // empty before the first commit
}

// Open finds a revision in the repository that holds dir.
func Open(dir, revision string) (*Revision, error) {
	r := &Revision{dir: dir}
	// The prefix is printed before the revision is looked up, so it tells a repository from none.
	out, err := r.git("", "rev-parse", "--show-prefix", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	prefix, commit, inRepository := strings.Cut(string(out), "\n")
	switch r.prefix, r.commit = prefix, strings.TrimSpace(commit); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not installed, and the earlier spec comes from it: install git")
	case !inRepository:
		abs, _ := filepath.Abs(dir)
		return nil, fmt.Errorf("%s is not in a git repository, so there is no earlier spec: commit the spec and its lock first (%w)", abs, err)
	case err != nil && revision != "HEAD":
		return nil, fmt.Errorf("unknown revision %q: name a branch, tag or commit, and in a shallow clone fetch it first", revision)
	}
	return r, nil
}

// Read gives a file by its path from the folder, as a checkout would: through links and through
// filters such as git-crypt. A file that git ignores is in no revision, and is read from disk.
func (r *Revision) Read(name string) ([]byte, error) {
	inRepository := path.Join(r.prefix, name)
	if r.commit != "" && fs.ValidPath(inRepository) {
		out, err := r.git(r.commit+":"+inRepository+"\n", "cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks")
		if err != nil {
			return nil, err
		}
		if object, ok := strings.CutPrefix(strings.TrimSpace(string(out)), "blob "); ok {
			return r.git("", "cat-file", "--filters", "--path="+inRepository, object)
		}
	}
	if fs.ValidPath(inRepository) {
		if _, err := r.git("", "check-ignore", "--quiet", "--", name); err != nil {
			return nil, fs.ErrNotExist
		}
	}
	return os.ReadFile(filepath.Join(r.dir, filepath.FromSlash(name)))
}

func (r *Revision) git(input string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"-C", r.dir}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	// A hook is given these for the repository's top, and they would override the folder.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_INDEX_FILE" || name == "GIT_WORK_TREE"
	})
	out, err := cmd.Output()
	if message, _, _ := strings.Cut(stderr.String(), "\n"); err != nil && message != "" {
		err = fmt.Errorf("git: %s", message)
	}
	return out, err
}
