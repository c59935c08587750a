package kube

import (
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/talosgen/talosgen/internal/lab/tools"
)

// spawn runs a program in the server's folder until the context ends.
func (s *Server) spawn(ctx context.Context, name string, args ...string) error {
	path, err := tools.Find(name)
	if err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(s.dir, name+".log"))
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, output, output, dieWithParent()
	started := make(chan error)
	s.work.Go(func() {
		// To the kernel the parent is a thread, which must therefore outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		if err := cmd.Wait(); ctx.Err() == nil {
			log.Printf("lab: %s ended (%v): see %s", name, err, output.Name())
		}
	})
	return <-started
}
