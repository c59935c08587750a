// Package talos holds what is true of Talos itself: its versions, extensions, images and limits.
// It imports no other package of talosgen.
package talos

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/compatibility"
)

var (
	// Oldest is the first release line that the module runs on.
	Oldest = Minor{1, 9}
	// Newest is the last release that talosgen knows.
	Newest = Version{Major: 1, Minor: 14, Patch: 1}
	// OldestContract is the first config contract whose secrets the provider generates.
	OldestContract = Minor{1, 3}
	// NewestContract is the last config contract that the pinned provider can generate.
	NewestContract = Minor{1, 13}
)

// Version is a release of Talos or Kubernetes.
type Version struct {
	Major, Minor, Patch int
	Pre                 string // "rc.1", or empty
}

var versionSyntax = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4})(?:-([a-z]+\.(?:0|[1-9]\d{0,3})))?)?$`)

// parseVersion also says whether text names a patch release.
func parseVersion(text []byte) (v Version, hasPatch, ok bool) {
	m := versionSyntax.FindStringSubmatch(strings.ToLower(string(text)))
	if m == nil {
		return v, false, false
	}
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	return Version{number(m[1]), number(m[2]), number(m[3]), m[4]}, m[3] != "", true
}

// UnmarshalText reads "1.13.9", with or without a leading v.
func (v *Version) UnmarshalText(text []byte) error {
	parsed, hasPatch, ok := parseVersion(text)
	if !ok || !hasPatch {
		return fmt.Errorf(`%q is not a full version: write all three numbers in quotes, as in "1.13.9"`, text)
	}
	*v = parsed
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (v Version) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%d.%d-%s", v.Major, v.Minor, v.Patch, v.Pre), "-")
}

// Tag is the version as images and URLs spell it.
func (v Version) Tag() string { return "v" + v.String() }

// Line is the minor release that v belongs to.
func (v Version) Line() Minor { return Minor{v.Major, v.Minor} }

// Compare orders versions as semantic versioning does.
func (v Version) Compare(other Version) int {
	return semver.MustParse(v.String()).Compare(semver.MustParse(other.String()))
}

// Minor is a release line such as 1.13. Config contracts are named by one.
type Minor struct{ Major, Minor int }

// UnmarshalText reads "1.13". A patch number is dropped, as Talos drops it from a contract.
func (m *Minor) UnmarshalText(text []byte) error {
	parsed, _, ok := parseVersion(text)
	if !ok {
		return fmt.Errorf(`%q is not a version: write two numbers in quotes, as in "1.13"`, text)
	}
	*m = parsed.Line()
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (m Minor) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

func (m Minor) String() string { return fmt.Sprintf("%d.%d", m.Major, m.Minor) }

// Before reports whether m is an older line than other.
func (m Minor) Before(other Minor) bool {
	return cmp.Or(cmp.Compare(m.Major, other.Major), cmp.Compare(m.Minor, other.Minor)) < 0
}

// Within reports whether m is oldest, newest, or a line between them.
func (m Minor) Within(oldest, newest Minor) bool { return !m.Before(oldest) && !newest.Before(m) }

// KubernetesRange gives the Kubernetes lines that a Talos line runs. ok is false for a Talos
// that talosgen does not know.
func KubernetesRange(line Minor) (oldest, newest Minor, ok bool) {
	// The linked machinery is that of 1.13, which the provider has too.
	if line == (Minor{1, 14}) {
		return Minor{1, 32}, Minor{1, 37}, true
	}
	known, found := kubernetesRanges.Load(line)
	if !found {
		var r kubernetesRange
		r.oldest, r.newest, r.ok = askForKubernetesRange(line)
		known, _ = kubernetesRanges.LoadOrStore(line, r)
	}
	r, _ := known.(kubernetesRange)
	return r.oldest, r.newest, r.ok
}

type kubernetesRange struct {
	oldest, newest Minor
	ok             bool
}

// kubernetesRanges has the answers by line. Each takes a hundred questions, and a plan asks for every node.
var kubernetesRanges sync.Map

func askForKubernetesRange(line Minor) (oldest, newest Minor, ok bool) {
	target, err := compatibility.ParseTalosVersion(&machine.VersionInfo{Tag: "v" + line.String() + ".0"})
	if err != nil {
		return oldest, newest, false
	}
	// Machinery answers only yes or no for one version, so ask about each.
	for minor := range 100 {
		k8s, err := compatibility.ParseKubernetesVersion(fmt.Sprintf("1.%d.0", minor))
		if err != nil || k8s.SupportedWith(target) != nil {
			continue
		}
		if newest = (Minor{1, minor}); !ok {
			oldest, ok = newest, true
		}
	}
	return oldest, newest, ok
}

// DefaultKubernetes is the Kubernetes that the last known release of a Talos line came with.
func DefaultKubernetes(line Minor) Version {
	patches := map[Minor]int{{1, 9}: 4, {1, 10}: 6, {1, 11}: 1, {1, 12}: 4, {1, 13}: 3, {1, 14}: 0}
	if _, ok := patches[line]; !ok {
		line = Newest.Line()
	}
	_, newest, _ := KubernetesRange(line)
	return Version{Major: newest.Major, Minor: newest.Minor, Patch: patches[line]}
}
