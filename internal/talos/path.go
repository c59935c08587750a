package talos

import "slices"

// Pair is what a cluster runs.
type Pair struct{ Talos, Kubernetes Version }

// Known are the last releases of each line that talosgen knows, oldest first.
var (
	KnownTalos      = []Version{{1, 9, 6, ""}, {1, 10, 9, ""}, {1, 11, 6, ""}, {1, 12, 11, ""}, {1, 13, 9, ""}, Newest}
	KnownKubernetes = []Version{
		{1, 28, 15, ""}, {1, 29, 15, ""}, {1, 30, 14, ""}, {1, 31, 14, ""}, {1, 32, 13, ""},
		{1, 33, 13, ""}, {1, 34, 13, ""}, {1, 35, 12, ""}, {1, 36, 8, ""}, {1, 37, 4, ""},
	}
)

// LastOf gives the newest of some releases in a line, or else the line's first. A pre-release is never chosen.
func LastOf(releases []Version, line Minor) Version {
	last := Version{Major: line.Major, Minor: line.Minor}
	for _, v := range releases {
		if v.Line() == line && v.Pre == "" && v.Compare(last) > 0 {
			last = v
		}
	}
	return last
}

func (m Minor) next() Minor { return Minor{m.Major, m.Minor + 1} }

// NewestPair is the newest that talosgen knows how to run, and that the releases on offer lead to from a line of Talos.
func NewestPair(line Minor, offered []Version) Pair {
	if Newest.Line().Before(line) {
		line = Newest.Line()
	}
	for line.Before(Newest.Line()) && slices.ContainsFunc(offered, func(v Version) bool { return v.Line() == line.next() && v.Pre == "" }) {
		line = line.next()
	}
	_, newest, _ := KubernetesRange(line)
	return Pair{LastOf(offered, line), LastOf(KnownKubernetes, newest)}
}

// Path lists the pairs that lead upward from one to another. Each changes one of the two, by at most one
// minor version. Talos goes first wherever the next one runs the cluster's Kubernetes, and leaves a line
// only from its last release, as its makers advise.
func Path(from, to Pair, offered []Version) (hops []Pair) {
	toward := func(target Version, releases []Version, line Minor) Version {
		if line == target.Line() {
			return target
		}
		return LastOf(releases, line)
	}
	for at := from; ; hops = append(hops, at) {
		line, kubernetes := at.Talos.Line(), at.Kubernetes.Line()
		oldest, _, _ := KubernetesRange(line.next())
		switch last := toward(to.Talos, offered, line); {
		case at.Talos.Compare(last) < 0 && !to.Talos.Line().Before(line):
			at.Talos = last
		case line.Before(to.Talos.Line()) && !kubernetes.Before(oldest):
			at.Talos = toward(to.Talos, offered, line.next())
		case line.Before(to.Talos.Line()) || kubernetes.Before(to.Kubernetes.Line()):
			at.Kubernetes = toward(to.Kubernetes, KnownKubernetes, kubernetes.next())
		case at.Kubernetes.Compare(to.Kubernetes) < 0:
			at.Kubernetes = to.Kubernetes
		default:
			return hops
		}
	}
}

// Change names what differs from the pair before, as in "Talos 1.12.11".
func (p Pair) Change(before Pair) string {
	if p.Talos != before.Talos {
		return "Talos " + p.Talos.String()
	}
	return "Kubernetes " + p.Kubernetes.String()
}

// Changes names that for each pair of a path.
func Changes(from Pair, hops []Pair) (changes []string) {
	for _, hop := range hops {
		changes, from = append(changes, hop.Change(from)), hop
	}
	return changes
}
