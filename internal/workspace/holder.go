package workspace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/talosgen/talosgen/internal/render"
	"github.com/talosgen/talosgen/internal/snapshot"
)

// Holder names this run for the Lease. The workspace must be held.
func (w *Workspace) Holder(command string) (snapshot.Holder, error) {
	h := snapshot.Holder{Run: rand.Text(), Folder: w.Module.Dir, Command: command, User: cmp.Or(os.Getenv("USER"), "somebody")}
	if current, err := user.Current(); err == nil {
		h.User = current.Username
	}
	h.Machine, _ = os.Hostname() // the token tells without it

	// Two runners of one pipeline can have the same name and path, so the folder keeps a token too.
	path := filepath.Join(w.Module.Work, "checkout")
	token, _ := os.ReadFile(path)
	if len(token) == 0 {
		token = []byte(rand.Text())
		if err := render.WritePrivate(path, token); err != nil {
			return h, err
		}
	}
	h.Checkout = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", h.Machine, h.Folder, token)))
	return h, nil
}
