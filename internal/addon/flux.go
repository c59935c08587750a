package addon

import (
	"cmp"
	"regexp"
	"strings"
)

func (b *builder) flux() {
	a := &b.cluster.Addons.Flux
	if !a.Exists() {
		return
	}
	const name = "flux-system"
	note(b, "addon flux", "", a)
	r := pinned{Chart: Chart{Owner: "flux", Namespace: name, Source: Source{Repository: "https://fluxcd-community.github.io/helm-charts", Chart: "flux2", Version: "2.18.3"}}}
	r.values = tree{"clusterDomain": b.cluster.DNSDomain.String()}
	if b.follows(a) {
		revision := cmp.Or(a.Revision.String(), "main")
		source := tree{"interval": "1m", "url": a.Source.String(), "ref": tree{kindOfRevision(revision): revision}}
		if s := b.credentials(a, name); s != nil {
			source["secretRef"] = tree{"name": s.Name}
		}
		metadata := tree{"name": name, "namespace": name}
		r.objects = []tree{
			object("source.toolkit.fluxcd.io/v1", "GitRepository", metadata, source),
			object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", metadata,
				tree{"interval": "10m", "path": a.Path.String(), "prune": true, "sourceRef": tree{"kind": "GitRepository", "name": name}}),
		}
	}
	b.install(r, a.Chart)
}

var (
	commitSyntax = regexp.MustCompile(`^[0-9a-f]{40}$`)
	tagSyntax    = regexp.MustCompile(`^v?\d+\.\d+\.\d+`)
)

// kindOfRevision names the field that Flux takes a revision in.
func kindOfRevision(revision string) string {
	switch {
	case commitSyntax.MatchString(revision):
		return "commit"
	case strings.HasPrefix(revision, "refs/"):
		return "name"
	case tagSyntax.MatchString(revision):
		return "tag"
	}
	return "branch"
}
