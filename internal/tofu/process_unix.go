//go:build unix

package tofu

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

func restrictUmask() (restore func()) {
	old := syscall.Umask(0o077)
	return func() { syscall.Umask(old) }
}

// StopOrphans kills the providers that a killed talosgen left running in this module. They would
// go on creating VMs beside this run. Only the holder of the module's folder may call it, before
// it runs tofu. It finds them where there is a /proc, which is also where tofu dies with talosgen.
func (m *Module) StopOrphans() {
	names, _ := filepath.Glob("/proc/[0-9]*/comm")
	for _, path := range names {
		if name, _ := os.ReadFile(path); !bytes.HasPrefix(name, []byte("terraform-provi")) {
			continue
		}
		dir := filepath.Dir(path)
		env, _ := os.ReadFile(filepath.Join(dir, "environ"))
		ours := slices.ContainsFunc(bytes.Split(env, []byte{0}), func(pair []byte) bool { return string(pair) == runMarker+"="+m.Dir })
		if pid, err := strconv.Atoi(filepath.Base(dir)); ours && err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
