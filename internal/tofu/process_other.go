//go:build !unix

package tofu

// Files take their permissions from their folder here.
func restrictUmask() (restore func()) { return func() {} }

// StopOrphans has nothing to do here: tofu outlives a killed talosgen, and holds the state's lock
// until it and its providers end.
func (*Module) StopOrphans() {}
