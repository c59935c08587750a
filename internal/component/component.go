// Package component knows which flags and other names the programs of Kubernetes and etcd take, release by
// release. Each of them exits when it is given a name that it does not know.
package component

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/talosgen/talosgen/internal/talos"
)

// Program is one that Talos starts with a config's extraArgs.
type Program string

// The programs, by the names of their files.
const (
	Kubelet           Program = "kubelet"
	APIServer         Program = "kube-apiserver"
	ControllerManager Program = "kube-controller-manager"
	Scheduler         Program = "kube-scheduler"
	Proxy             Program = "kube-proxy"
	Etcd              Program = "etcd"
)

// Flags are the program's, without their dashes.
func (p Program) Flags() *Vocabulary { return flags[p] }

// Canonical spells a flag as the program's help does. Kubernetes takes underscores for hyphens.
func (p Program) Canonical(flag string) string {
	if p == Etcd {
		return flag
	}
	return strings.ReplaceAll(flag, "_", "-")
}

// Knows reports whether the tables cover a release line of the program.
func (p Program) Knows(line talos.Minor) bool {
	if p == Etcd {
		return line.Within(talos.Minor{Major: 3, Minor: 5}, talos.EtcdOf(talos.Newest.Line()))
	}
	oldest, _, _ := talos.KubernetesRange(talos.Oldest)
	_, newest, _ := talos.KubernetesRange(talos.Newest.Line())
	return line.Within(oldest, newest)
}

// Standing is what a release makes of a name.
type Standing int

// The standings.
const (
	Unknown Standing = iota
	Taken
	Removed
	NotYet
)

// group has the names that came with the minor release since, and that until is the first to lack. Zero is
// no bound. What went before the oldest release that Talos runs is listed under that one.
type group struct {
	since, until int
	names        string
}

// Vocabulary is all names of one kind.
type Vocabulary struct{ groups func() map[string]group }

func vocabulary(groups []group) *Vocabulary {
	return &Vocabulary{sync.OnceValue(func() map[string]group {
		byName := map[string]group{}
		for _, g := range groups {
			for name := range strings.FieldsSeq(g.names) {
				byName[name] = g
			}
		}
		return byName
	})}
}

// Standing judges a name in a release line. For Removed and NotYet, changed is the first line that differs.
func (v *Vocabulary) Standing(name string, line talos.Minor) (_ Standing, changed talos.Minor) {
	switch g, isKnown := v.groups()[name]; {
	case !isKnown:
		return Unknown, changed
	case g.until > 0 && line.Minor >= g.until:
		return Removed, talos.Minor{Major: line.Major, Minor: g.until}
	case line.Minor < g.since:
		return NotYet, talos.Minor{Major: line.Major, Minor: g.since}
	}
	return Taken, changed
}

// With lists the names that have a standing in a release line.
func (v *Vocabulary) With(want Standing, line talos.Minor) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.groups())), func(name string) bool {
		standing, _ := v.Standing(name, line)
		return standing != want
	})
}
