package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/talosgen/talosgen/internal/talos"
)

// stepError is a sentence without its full stop, for a diagnostic or a refusal.
type stepError string

func (e stepError) Error() string { return string(e) }

func stepErrorf(format string, args ...any) error { return stepError(fmt.Sprintf(format, args...)) }

// between lists the lines strictly between two, in the direction of travel.
func between(from, to talos.Minor) []string {
	var lines []string
	for minor := min(from.Minor, to.Minor) + 1; minor < max(from.Minor, to.Minor); minor++ {
		lines = append(lines, talos.Minor{Major: from.Major, Minor: minor}.String())
	}
	if to.Before(from) {
		slices.Reverse(lines)
	}
	return lines
}

// CheckTalosStep says why nodes that run kubernetes cannot go from one Talos to another at once.
func CheckTalosStep(from, to, kubernetes talos.Version) error {
	if skipped := between(from.Line(), to.Line()); len(skipped) > 0 && from.Line().Before(to.Line()) {
		return skips("Talos", from, to, talos.Pair{Talos: from, Kubernetes: kubernetes}, talos.Pair{Talos: to, Kubernetes: kubernetes})
	} else if len(skipped) > 0 {
		return stepErrorf("Talos moves one minor version at a time, and %s to %s skips some. Go through the last release of %s, and apply each before the next", from, to, strings.Join(skipped, ", then "))
	}
	// Talos is rolled first, so the new one must run the old Kubernetes.
	oldest, newest, known := talos.KubernetesRange(to.Line())
	if known && !kubernetes.Line().Within(oldest, newest) {
		return stepErrorf("Talos %s cannot run Kubernetes %s, which the nodes would still have when they get it. Apply the Kubernetes version first, and Talos afterwards", to, kubernetes)
	}
	return nil
}

// CheckKubernetesStep says why a cluster cannot go from one Kubernetes to another at once.
func CheckKubernetesStep(from, to talos.Version) error {
	if to.Line().Before(from.Line()) {
		return stepErrorf("Kubernetes cannot go back a minor version, from %s to %s. Stay on %s, or build a new cluster", from, to, from.Line())
	}
	if len(between(from.Line(), to.Line())) > 0 {
		return skips("Kubernetes", from, to, talos.Pair{Talos: talos.Newest, Kubernetes: from}, talos.Pair{Talos: talos.Newest, Kubernetes: to})
	}
	return nil
}

func skips(what string, from, to talos.Version, start, end talos.Pair) error {
	path := talos.Changes(start, talos.Path(start, end, talos.KnownTalos))
	return stepErrorf(`%s moves one minor version at a time, and %s to %s skips some. Go through %s, and apply each before the next. From the old versions, "talosgen versions --next" writes each hop`,
		what, from, to, strings.Join(path, ", then "))
}
