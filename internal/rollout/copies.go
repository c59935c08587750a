package rollout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/adrg/xdg"

	"github.com/talosgen/talosgen/internal/archive"
	"github.com/talosgen/talosgen/internal/project"
	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/tofu"
)

// A kind of backup is known by the end of its files' names.
type kind struct {
	suffix string
	// kept is how many stay, beside those made before a destroy, which all do.
	kept int
	// Those younger than this stay too, or a few retries would push out the one from before the trouble.
	young time.Duration
}

var (
	stateCopies = kind{".tfstate", 20, 0}
	archives    = kind{beforeRollout + ".tar.gz", 3, 7 * 24 * time.Hour} // and not those of "talosgen backup"
)

const (
	beforeDestroy = "before-destroy"
	beforeRollout = "before-rollout"
	afterStep     = "after-step"
	stamp         = "20060102-150405.000-"
	sealedSuffix  = ".age"
)

// BackupDir is outside the repository, where neither a commit nor "git clean" reaches it. Its
// name tells apart modules whose clusters have one name.
func BackupDir(p *project.Project) string {
	dir, _ := filepath.Abs(p.Module) // as tofu.Open does, which reports the error
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(xdg.StateHome, "talosgen", "backups", fmt.Sprintf("%s-%x", p.Cluster.Name, sum[:4]))
}

func (r *run) backupDir() string { return BackupDir(r.project) }

// backups lists those of a kind, the oldest first.
func (r *run) backups(k kind) []string {
	entries, _ := os.ReadDir(r.backupDir()) // none, if there is no folder
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name(), sealedSuffix), k.suffix) {
			paths = append(paths, filepath.Join(r.backupDir(), entry.Name()))
		}
	}
	return paths
}

// backUp copies the state. A copy of an encrypted state is encrypted too.
func (r *run) backUp(reason string) (string, error) {
	local := r.module.LocalState()
	if local == "" || r.module.Converting {
		return r.keep(stateCopies, reason, r.state.Plain, r.module.Encrypted)
	}
	content, err := os.ReadFile(local)
	if err != nil {
		return "", fmt.Errorf("cannot back up the state: %w", err)
	}
	return r.keep(stateCopies, reason, content, false)
}

// backUpStep keeps what a step has done, for the case that the next is killed while it saves a local state.
func (r *run) backUpStep() (err error) {
	if r.module.LocalState() != "" {
		_, err = r.backUp(afterStep)
	}
	return err
}

// keep writes a backup, and deletes those that it outdates.
func (r *run) keep(k kind, reason string, content []byte, seal bool) (path string, err error) {
	path = filepath.Join(r.backupDir(), time.Now().UTC().Format(stamp)+reason+k.suffix)
	if seal {
		path += sealedSuffix
		content, err = sealed(content)
	}
	if err == nil {
		err = os.MkdirAll(r.backupDir(), 0o700)
	}
	if err == nil {
		err = render.WritePrivate(path, content)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write a backup: %w; XDG_STATE_HOME chooses another place", err)
	}
	kept := 0
	for _, old := range slices.Backward(r.backups(k)) {
		name := filepath.Base(old)
		made, _ := time.Parse(stamp, name[:min(len(stamp), len(name))])
		switch {
		case strings.Contains(name, beforeDestroy):
		case kept >= k.kept && time.Since(made) >= k.young, old != path && strings.Contains(name, afterStep):
			_ = os.Remove(old)
		default:
			kept++
		}
	}
	return path, nil
}

// backUpAnew reads the state again, and backs it up.
func (r *run) backUpAnew(ctx context.Context, reason string) (string, error) {
	if err := r.readState(ctx); err != nil {
		return "", err
	}
	return r.backUp(reason)
}

// sealed encrypts with the state's passphrase.
func sealed(plain []byte) ([]byte, error) {
	recipient, err := age.NewScryptRecipient(os.Getenv(tofu.PassphraseVariable))
	if err != nil {
		return nil, err
	}
	return archive.Encrypt(plain, recipient)
}

// restoreEmptyState mends the empty file that tofu leaves when it is killed while saving.
func (r *run) restoreEmptyState() error {
	path, backups := r.module.LocalState(), r.backups(stateCopies)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && len(backups) > 0 && strings.HasSuffix(backups[len(backups)-1], ".tfstate") {
		latest := backups[len(backups)-1]
		content, err := os.ReadFile(latest)
		if err != nil {
			return err
		}
		r.ui.Notef("The state's file is empty, as a killed tofu leaves it. Restoring %s.", latest)
		return render.WritePrivate(path, content)
	}
	return nil
}

// restoreAdvice says how to get a lost state back.
func (r *run) restoreAdvice() string {
	if backups := r.backups(stateCopies); len(backups) > 0 {
		return fmt.Sprintf(`Check the backend and -o. "talosgen restore" brings back the latest backup, %s.`, backups[len(backups)-1])
	}
	return fmt.Sprintf(`Check the backend and -o, or run "talosgen restore FILE" on a backup: those of other folders are under %s.`, filepath.Dir(r.backupDir()))
}

// recoveryAdvice says how to get a lost etcd back.
func (r *run) recoveryAdvice() string {
	advice := `"talosgen restore --etcd FILE" rebuilds the control plane from an archive of "talosgen backup"`
	if backups := r.backups(archives); len(backups) > 0 {
		advice += ", or from the one made before the last rollout, " + backups[len(backups)-1]
	}
	return advice + "."
}
